import { clip } from './errors.js';

/** How many characters of a call's values the prompt of an approval shows. */
export const MAX_SHOWN = 500;

/** Each value has a share of the room, so that a long one cannot push the others out. */
export function shownValues(fields: readonly (readonly [string, unknown])[]): string[] {
  const share = Math.max(40, MAX_SHOWN / fields.length);
  return fields.map(([name, value]) => `${clip(name, 40)}: ${clip(JSON.stringify(value), share)}`);
}
