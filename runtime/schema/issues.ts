// Messages are redacted after they are written, and a secret that was cut in two would not be found.
// So no received value is ever quoted, and a key is either shown whole or left out.

/** One way in which a value misses its schema. */
export interface Issue {
  /** As in `order.items[2].price`; empty for the value itself. */
  readonly path: string;
  /** As in `expected a number, got a string`. */
  readonly expectation: string;
  /** The value is nested beyond the limit, whatever its schema allows. */
  readonly tooDeep?: true;
}

export type Checked =
  | { readonly ok: true; readonly value: unknown }
  | { readonly ok: false; readonly issues: readonly Issue[]; readonly value?: unknown };

export const MAX_ISSUES = 10;

const MAX_BYTES = 1700;

// In UTF-16 units, of three bytes at most: the longest path and the longest list still fit in MAX_BYTES.
const MAX_KEY = 70;
const MAX_PATH = 150;
const MAX_LIST = 300;

/** A name, an index, or a declared property, which knows its `stepOf`. */
export type Key = string | number | { readonly step: string };

/** A path, from its end. */
export interface Place {
  readonly key: Key | undefined;
  readonly outer: Place | undefined;
}

/** A key as it stands in a path, less the dot before a name. */
export function stepOf(key: Key): string {
  if (typeof key !== 'string') return typeof key === 'number' ? `[${key}]` : key.step;
  if (key.length < MAX_KEY && /^[a-z_$][\w$]*$/i.test(key)) return key;
  const quoted = JSON.stringify(key);
  return `[${quoted.length < MAX_KEY ? quoted : 'a long key'}]`;
}

/** A path that is too long loses its start. */
export function pathOf(place: Place | undefined): string {
  let [path, dot] = ['', ''];
  for (; place; place = place.outer) {
    if (place.key === undefined) continue;
    if (dot.length + path.length > MAX_PATH) return `…${dot}${path}`;
    const step = stepOf(place.key);
    path = step + dot + path;
    dot = step[0] === '[' ? '' : '.';
  }
  return path;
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
  const encoder = new TextEncoder();
  let text = '';
  for (const { path, expectation } of issues.slice(0, MAX_ISSUES)) {
    const longer = `${text}${text && '\n'}${path}${path && ': '}${expectation}`;
    if (longer.length * 3 <= MAX_BYTES || encoder.encode(longer).length <= MAX_BYTES) text = longer;
  }
  return text;
}
