// The schemas of what has no parts.

import type { JsonSchema } from '../../runtime/schema/schema.js';
import { type Alternative, constraintsKey } from '../types/alternatives.js';
import { BASE64, DIGITS } from '../types/formats.js';
import type { NativeName, SingleModel } from '../types/model.js';
import { allPatterns, type Constraints, constraintsOf, familyOf } from '../types/tags.js';

export const NOTHING: JsonSchema = { not: {} };

const NATIVES: Readonly<Record<NativeName, JsonSchema>> = {
  Date: { type: 'string', format: 'date-time' },
  URL: { type: 'string', format: 'uri' },
  bigint: { type: 'string', pattern: DIGITS },
  Uint8Array: { type: 'string', pattern: BASE64 },
  // What stands for a Blob in JSON is up to whoever sends the result on.
  Blob: {},
};

/** What a schema alone does not tell a model about these members: the names of an enum, or an encoding. */
export function legendOf(members: readonly Alternative[]): string {
  const lines = members.flatMap(({ type }) => {
    if (type.kind === 'literal' && type.meaning) return `${JSON.stringify(type.value)}: ${type.meaning}`;
    return type.kind === 'native' && type.name === 'Uint8Array' ? 'Bytes, in base64.' : [];
  });
  return lines.join('\n');
}

export function isNull({ type }: Alternative): boolean {
  return type.kind === 'literal' && type.value === null;
}

/** Neighbouring literals become one `enum`, and `true` with `false` a boolean. */
export function runsOf(members: readonly Alternative[]): Alternative[][] {
  const booleans = members.filter(({ type }) => type.kind === 'literal' && typeof type.value === 'boolean');
  const keyOf = (one: Alternative): string | undefined =>
    one.type.kind === 'literal' && !isNull(one) ? constraintsKey(one) : undefined;
  const runs: Alternative[][] = [];
  let open: string | undefined;
  for (const member of members) {
    const isPair = booleans.length === 2 && booleans.includes(member);
    const key = isPair ? undefined : keyOf(member);
    if (isPair && member !== booleans[0]) continue;
    if (key !== undefined && key === open) runs.at(-1)!.push(member);
    else runs.push(isPair ? booleans : [member]);
    open = key;
  }
  return runs;
}

export function literals(run: readonly Alternative[]): JsonSchema {
  const values = run.map(({ type }) => (type as SingleModel & { kind: 'literal' }).value);
  const kinds = new Set(values.map((value) => typeof value as 'string' | 'number' | 'boolean'));
  const [type] = kinds;
  if (kinds.size > 1) return { enum: values, ...constraintsOf(run[0]!.docs, familyOf(run[0]!.type)) };
  return type === 'boolean' ? { type } : { type: type!, enum: values, ...constraintsOf(run[0]!.docs, type) };
}

export function primitive(type: SingleModel, constraints: Constraints, isExact: boolean): JsonSchema {
  switch (type.kind) {
    case 'literal':
      return type.value === null
        ? { type: 'null' }
        : { type: typeof type.value as 'string', const: type.value, ...constraints };
    case 'number':
      return { type: 'number', ...constraints };
    case 'string': {
      const patterns = [
        ...(type.patterns ?? []),
        ...(constraints.pattern === undefined ? [] : [constraints.pattern]),
      ];
      return {
        type: 'string',
        ...constraints,
        ...(patterns.length > 0 && { pattern: allPatterns(patterns) }),
      };
    }
    case 'native':
      return { ...NATIVES[type.name], ...constraints, ...(isExact && { native: type.name }) };
    case 'nonNull':
      return { not: { type: 'null' } };
    case 'any':
    case 'unknown':
      return {};
    default:
      return NOTHING;
  }
}
