// A script that is stopped from outside gives no report. So it notes each of its writes in its caller's journal as it
// goes, and whoever tells a model of the script reads them from there.

import { INNER } from './call-status.js';
import type { Session } from './session.js';

/**
 * Sets the line that tells of a script's nth write, and says whether it has changed. An empty line tells nothing, and
 * `null` ends the list there.
 */
export function noteWrite(caller: Session, script: number, nth: number, line: string | null): boolean {
  const key = `wrote:${script}:${nth}`;
  if (caller.noted(key) === line) return false;
  // A write may end after its run was let go, and a journal takes records only while it is held.
  if (caller[INNER].users === 0) {
    caller.hold(() => noteWrite(caller, script, nth, line)).catch(() => undefined);
    return false;
  }
  caller.note(key, line);
  caller.note('wrote', writesNoted(caller) + 1);
  return true;
}

/** Grows with every change to what `writesOf` gives for any call of the session. */
export function writesNoted(caller: Session): number {
  return (caller.noted('wrote') ?? 0) as number;
}

/** Text to add to what a model is told of a call. It is empty unless the call is a script that has written. */
export function writesOf(caller: Session, script: number): string {
  let text = '';
  for (let nth = 0, line; (line = caller.noted(`wrote:${script}:${nth}`)) != null; nth++)
    text += line as string;
  return text && `\nIts writes so far, which must not be repeated:${text}`;
}
