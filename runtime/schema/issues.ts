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
  { readonly ok: true; readonly value: unknown } | { readonly ok: false; readonly issues: readonly Issue[] };

export const MAX_ISSUES = 10;

const MAX_BYTES = 1700;

// In UTF-16 units, of three bytes at most: the longest path and the longest list still fit in MAX_BYTES.
const MAX_KEY = 70;
const MAX_PATH = 150;
const MAX_LIST = 300;

function segmentOf(key: string | number): string {
  if (typeof key === 'number') return `[${key}]`;
  if (key.length < MAX_KEY && /^[a-z_$][\w$]*$/i.test(key)) return `.${key}`;
  const quoted = JSON.stringify(key);
  return `[${quoted.length < MAX_KEY ? quoted : 'a long key'}]`;
}

/** A path that is too long loses its start. */
export function pathOf(keys: readonly (string | number)[]): string {
  let path = '';
  for (let index = keys.length - 1; index >= 0; index -= 1) {
    if (path.length > MAX_PATH) return `…${path}`;
    path = segmentOf(keys[index]!) + path;
  }
  return path[0] === '.' ? path.slice(1) : path;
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
