import { searchedForms, type SecretFinder } from '../secrets/finder.js';
import type { Vault } from '../secrets/vault.js';

/**
 * Redacts text that comes in pieces, holding back only what may be the start of a private value. Call the result with
 * each piece, and without one at the end.
 */
export function textRedactor(vault: Vault, show: (text: string) => void): (piece?: string) => void {
  let held = '';
  // Most places are ruled out by their first few characters, which spares copying the rest.
  const begins = (start: string): boolean =>
    vault.finders.some((finder) => beginsOne(start.toLowerCase(), sortedForms(finder)));
  const mayGoOn = (at: number): boolean => begins(held.slice(at, at + 8)) && begins(held.slice(at));
  return (piece) => {
    held += piece ?? '';
    let cut = 0;
    while (cut < held.length && (piece === undefined || !mayGoOn(cut))) cut++;
    const ready = vault.redactText(held.slice(0, cut));
    const rest = held.slice(cut);
    // The end of one value may look like the start of another, and the cut must not fall inside it.
    if (!ready || ready + vault.redactText(rest) !== vault.redactText(held)) return;
    held = rest;
    show(ready);
  };
}

const sortedByFinder = new WeakMap<SecretFinder, { size: number; sorted: string[] }>();

/** In lower case. A finder only grows, so its size tells whether the list is current. */
function sortedForms(finder: SecretFinder): string[] {
  const { size, secrets } = finder;
  if (sortedByFinder.get(finder)?.size !== size) {
    const sorted = [...secrets.values()].flatMap(searchedForms).map(({ text }) => text.toLowerCase());
    sortedByFinder.set(finder, { size, sorted: sorted.sort() });
  }
  return sortedByFinder.get(finder)!.sorted;
}

function beginsOne(start: string, sorted: readonly string[]): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! < start) low = middle + 1;
    else high = middle;
  }
  return !!sorted[low]?.startsWith(start);
}
