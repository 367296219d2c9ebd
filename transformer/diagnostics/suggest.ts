import { closest, distance } from 'fastest-levenshtein';

const MAX_LISTED = 12;

/** Advice for a name that is not among the known ones: the nearest, or else the list. */
export function suggest(name: string, known: readonly string[], otherwise: string): string {
  if (known.length === 0) return otherwise;
  const lower = known.map((one) => one.toLowerCase());
  const nearest = closest(name.toLowerCase(), lower);
  if (distance(name.toLowerCase(), nearest) <= Math.max(2, name.length / 3)) {
    return `Did you mean "${known[lower.indexOf(nearest)]}"?`;
  }
  const listed = known.slice(0, MAX_LISTED).map((one) => `"${one}"`);
  return `Use one of ${listed.join(', ')}${known.length > MAX_LISTED ? ', …' : ''}.`;
}
