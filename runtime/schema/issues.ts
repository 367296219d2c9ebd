// Messages are redacted after they are written, and a secret that was cut in two would not be found.
// So no received value is ever quoted, and a key is either shown whole or left out.

/** One way in which a value misses its schema. */
export interface Issue {
  /** Absent for the value itself. */
  readonly at?: Place;
  /** As in `expected a number, got a string`. */
  readonly expectation: string;
  /** The value is nested beyond the limit, whatever its schema allows. */
  readonly tooDeep?: true;
}

export type Checked = {
  /** The blobs in `value`, if it has any. */
  readonly blobs?: Iterable<Blob>;
} & (
  | { readonly ok: true; readonly value: unknown }
  | { readonly ok: false; readonly issues: readonly Issue[]; readonly value?: unknown }
);

export const MAX_ISSUES = 10;

const MAX_BYTES = 1700;

// In UTF-16 units, of three bytes at most: the longest path and the longest list still fit in MAX_BYTES.
const MAX_KEY = 70;
const MAX_PATH = 150;
const MAX_LIST = 300;

export type Key = string | number;

/** A path, from its end. Issues share what they have in common, so one costs the same at any depth. */
export interface Place {
  readonly key: Key;
  readonly outer: Place | undefined;
}

export function placeOf(keys: readonly Key[]): Place | undefined {
  return keys.reduce<Place | undefined>((outer, key) => ({ key, outer }), undefined);
}

export function keysOf(place: Place | undefined): Key[] {
  const keys: Key[] = [];
  for (; place; place = place.outer) keys.unshift(place.key);
  return keys;
}

/** As in `order.items[2].price`. A path that is too long loses its start. */
function pathOf(place: Place | undefined): string {
  let path = '';
  for (; place; place = place.outer) {
    if (path.length > MAX_PATH) return `…${path}`;
    path = stepOf(place.key) + path;
  }
  return path.replace(/^\./, '');
}

function stepOf(key: Key): string {
  if (typeof key === 'string' && key.length < MAX_KEY && /^[a-z_$][\w$]*$/i.test(key)) return `.${key}`;
  const quoted = JSON.stringify(key);
  return `[${quoted.length < MAX_KEY ? quoted : 'a long key'}]`;
}

/** As many of the values as fit, and a count of the rest. */
export function listOf(values: readonly unknown[]): string {
  let list = '';
  for (let index = 0; index < values.length; index += 1) {
    const separator = list && ', ';
    const longer = list + separator + JSON.stringify(values[index]);
    if (longer.length > MAX_LIST) return `${list}${separator}… (${values.length - index} more in the schema)`;
    list = longer;
  }
  return list;
}

/** One line for each issue, for as many as fit. */
export function formatIssues(issues: readonly Issue[]): string {
  let text = '';
  for (const { at, expectation } of issues.slice(0, MAX_ISSUES)) {
    const path = pathOf(at);
    const longer = `${text}${text && '\n'}${path}${path && ': '}${expectation}`;
    if (new TextEncoder().encode(longer).length <= MAX_BYTES) text = longer;
  }
  return text;
}
