/** An operation was not begun, since the history has no room for it. */
export class NoRoom extends Error {}

/** An operation may have been done, but its result did not reach the workflow. */
export class LostResult extends Error {}
