// What is forgiven in arguments and in results alike.

import { type Fields, fitsKind, isError } from './kinds.js';
import type { Rule } from './rule.js';
import { type Trial, visitUnion, type Walk } from './walk.js';

/** What an instance becomes in JSON, unless the rule asks for its fields. */
export function jsonForm({ members }: Rule, value: Fields, kind: string): unknown {
  const hasForm = typeof value.toJSON === 'function';
  if (!hasForm && !isError(value)) return value;
  const isOpen = members.some(({ type, literals, schema }) => !(type ?? literals ?? schema.native));
  if (!hasForm) return isOpen ? { name: value.name, message: value.message, ...value } : value;
  const wantsFields =
    members.some(({ type }) => type === kind) && !members.some(({ schema }) => schema.serialized);
  return /Date|URL|Uint8/.test(kind) || (wantsFields && !isOpen)
    ? value
    : (value as { toJSON(): unknown }).toJSON();
}

export function isNeedlessNull(_walk: Walk, { members }: Rule, value: unknown): boolean {
  return (
    value === null &&
    !members.some(({ schema, literals }) => fitsKind(schema, 'null') && (literals?.includes(null) ?? true))
  );
}

/** Tries a safe integer as a `bigint`. */
export function asBigint(walk: Walk, rule: Rule, value: unknown, best?: Trial): Trial | undefined {
  if (!Number.isSafeInteger(value) || !rule.members.some(({ schema }) => schema.native === 'bigint'))
    return undefined;
  return respelled(walk, rule, BigInt(value as number), best);
}

/** Tries another spelling of a value. A structure's faults say more than those of the text that held it. */
export function respelled(walk: Walk, rule: Rule, value: unknown, best?: Trial): Trial | undefined {
  const next = walk.attempt(() => {
    walk.repairs += 1;
    return visitUnion(walk, rule, value);
  });
  return !best || next.issues.length === 0 || (value && typeof value === 'object') ? next : undefined;
}
