// Another system's names for its tools, as names that every provider takes.

import { hashOf } from '../../schema/dialects/names.js';

const MAX_LENGTH = 64;

/**
 * Maps each of `names` to a distinct tool name. One that is too long, or that would be another's once it is cleaned, ends in a
 * hash, so the order of the list changes nothing. The names in `given` were handed out earlier, and stay.
 */
export function toolNames(
  names: readonly string[],
  prefix?: string,
  given: ReadonlyMap<string, string> = new Map(),
): Map<string, string> {
  const wholeOf = (name: string): string => (prefix ? `${prefix}_${name}` : name);
  const cleanOf = (name: string): string => wholeOf(name).replace(/[^\w-]/g, '_');
  const counts = new Map<string, number>();
  for (const clean of names.map(cleanOf)) counts.set(clean, (counts.get(clean) ?? 0) + 1);

  const chosen = new Map(given);
  const taken = new Set(given.values());
  for (const name of names.filter((one) => !given.has(one))) {
    const clean = cleanOf(name);
    const isDistinct = !taken.has(clean) && (counts.get(clean) === 1 || !/[^\w-]/.test(name));
    const suffix = `_${hashOf(name).toString(36)}`;
    const fits = clean.length > 0 && clean.length <= MAX_LENGTH;
    chosen.set(name, isDistinct && fits ? clean : clean.slice(0, MAX_LENGTH - suffix.length) + suffix);
  }
  return chosen;
}
