import { ensure } from '../maps.js';
import { attempt, fitsKind, kindOf } from './kinds.js';
import type { Checked } from './issues.js';
import { asBigint, isNeedlessNull, jsonForm, respelled } from './leniency.js';
import type { Rule } from './rule.js';
import type { Json } from './schema.js';
import { check, type Mode, type Trial, visit, type Walk } from './walk.js';

const ARGUMENTS: Mode = {
  decodes: true,
  mayBeRounded: true,
  convert: jsonForm,
  meansAbsent,
  literalOf,
  repair,
};

/** How JSON other than a string begins. Asking first spares ordinary words the cost of a thrown error. */
const MAY_BE_JSON = /^\s*([[{\d-]|true|false|null)/;

/**
 * Repairs, validates and decodes a call's arguments, given as a value or as JSON text, into a copy.
 * Nesting beyond `maxDepth` gives an issue that is marked `tooDeep`.
 */
export function readArguments(rule: Rule, value: unknown, maxDepth = 200): Checked {
  if (typeof value === 'string') {
    const parsed = value.trim() === '' ? null : parseJson(value);
    if (parsed !== undefined) value = parsed;
  }
  return check(ARGUMENTS, rule, value ?? {}, maxDepth);
}

function meansAbsent(walk: Walk, rule: Rule, value: unknown): boolean {
  if (value !== '' && value !== 'null') return isNeedlessNull(walk, rule, value);
  return walk.attempt(() => visit(walk, rule, value)).issues.length > 0;
}

/** The literal that the text spells in another case or in quotes, if only one does. */
function literalOf(literals: readonly Json[], text: string): Json | undefined {
  let found: Json | undefined;
  const lower = text.toLowerCase();
  for (const one of literals) {
    if (typeof one === 'string' ? one.toLowerCase() !== lower : JSON.stringify(one) !== text) continue;
    if (found !== undefined && found !== one) return undefined;
    found = one;
  }
  return found;
}

const everyLiteral = new WeakMap<Rule, Json[]>();

function repair(walk: Walk, rule: Rule, value: unknown, best?: Trial): Trial | undefined {
  if (typeof value !== 'string') return asBigint(walk, rule, value, best);
  const all = ensure(everyLiteral, rule, () => rule.members.flatMap(({ literals }) => literals ?? []));
  const literal = literalOf(all, value);
  if (literal !== undefined && literal !== value) return respelled(walk, rule, literal, best);
  const start = MAY_BE_JSON.exec(value)?.[1];
  if (!start) return undefined;

  const known = (walk.parsed ??= new Map());
  if (!known.has(value)) known.set(value, parseJson(value));
  const parsed: unknown = known.get(value);
  const kind = typeof parsed === 'bigint' ? 'number' : kindOf(parsed);
  if (parsed !== undefined && rule.members.some(({ schema }) => fitsKind(schema, kind)))
    return respelled(walk, rule, parsed, best);
  const meant = start === '[' ? 'array' : start === '{' && 'object';
  if (best || !rule.members.some(({ type }) => type === meant)) return undefined;
  return walk.attempt(() => walk.mismatch(rule, value, ', got a string that is not valid JSON'));
}

/** As `JSON.parse`, except that an integer which a number would round becomes a `bigint`. */
export function parseExactly(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const mark = `${Math.random()}:`;
  let isInString = false;
  // A longer integer is `Infinity`, which nothing takes.
  const marked = text.replace(/\\.|"|(?<![\w.+-])-?\d{16,309}(?![\w.])/g, (token) => {
    if (token === '"') isInString = !isInString;
    const isKept =
      isInString || token === '"' || (Number.isFinite(+token) && BigInt(+token) === BigInt(token));
    return isKept ? token : `"${mark}${token}"`;
  });
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_, one: unknown) =>
    typeof one === 'string' && one.startsWith(mark) ? BigInt(one.slice(mark.length)) : one,
  );
}

/** `undefined` when the text is not JSON. The parser's own message would quote a piece of it. */
function parseJson(text: string): unknown {
  return attempt(() => parseExactly(text));
}
