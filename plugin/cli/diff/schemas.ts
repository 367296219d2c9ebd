// Finds where one schema allows a value that another does not. When unsure it reports, as a miss would reach production.

import { explain } from '../../../runtime/schema/walk.js';
import type { Json, JsonSchema } from '../../../runtime/schema/schema.js';

export interface Gap {
  readonly path: string;
  /** What `inner` allows there and `outer` does not, as in "a missing value". */
  readonly allows: string;
}

const LOWER_BOUNDS = ['minLength', 'minItems'] as const;
const UPPER_BOUNDS = ['maxLength', 'maxItems'] as const;

/** With `ignoresExtras`, as for results, a property that `outer` does not know is no gap. */
export function gapsBetween(
  inner: JsonSchema,
  outer: JsonSchema,
  root: string,
  ignoresExtras: boolean,
): Gap[] {
  const known = new Map<JsonSchema, Map<JsonSchema, Gap[]>>();
  const membersOf = (schema: JsonSchema | false | undefined, whole: JsonSchema): JsonSchema[] => {
    if (schema === false || (schema?.not && !schema.not.type)) return [];
    if (schema?.$ref) return membersOf(whole.$defs?.[schema.$ref.replace('#/$defs/', '')], whole);
    return schema?.anyOf ? schema.anyOf.flatMap((member) => membersOf(member, whole)) : [schema ?? {}];
  };

  function compare(
    from: JsonSchema | false | undefined,
    to: JsonSchema | false | undefined,
    path: string,
  ): Gap[] {
    const targets = membersOf(to, outer);
    return membersOf(from, inner).flatMap((member) => {
      const values = valuesOf(member);
      if (values) {
        const refused = values.filter((value) =>
          targets.every((target) => explain({ ...target, $defs: outer.$defs ?? {} }, value).length > 0),
        );
        return refused.map((value) => ({ path, allows: JSON.stringify(value) }));
      }
      const attempts = targets
        .filter((target) => isSameKind(member, target))
        .map((target) => once(member, target, path));
      return (
        attempts.toSorted((a, b) => a.length - b.length)[0] ?? [
          { path, allows: member.type ? `any ${member.type}` : 'any value' },
        ]
      );
    });
  }

  function once(from: JsonSchema, to: JsonSchema, path: string): Gap[] {
    if (!known.has(from)) known.set(from, new Map());
    const results = known.get(from)!;
    if (!results.has(to)) {
      const inside = (): Gap[] =>
        to.type === 'object' ? objects(from, to, path) : to.type === 'array' ? arrays(from, to, path) : [];
      results
        .set(to, [])
        .set(to, [...lostConstraints(from, to).map((allows) => ({ path, allows })), ...inside()]);
    }
    return results.get(to)!;
  }

  function objects(from: JsonSchema, to: JsonSchema, path: string): Gap[] {
    const at = (name: string): string => (path ? `${path}.${name}` : name);
    const gaps = (to.required ?? [])
      .filter((name) => !from.required?.includes(name))
      .map((name) => ({ path: at(name), allows: 'a missing value' }));
    for (const name of new Set([from, to].flatMap(({ properties }) => Object.keys(properties ?? {})))) {
      const [given, wanted] = [propertyOf(from, name), propertyOf(to, name)];
      if (wanted !== false) gaps.push(...compare(given, wanted, at(name)));
      else if (!ignoresExtras) gaps.push({ path: at(name), allows: 'this property' });
    }
    for (const [pattern, schema] of [
      ...Object.entries(from.patternProperties ?? {}),
      ['', from.additionalProperties] as const,
    ]) {
      const wanted = to.patternProperties?.[pattern] ?? to.additionalProperties;
      if (wanted !== false || !ignoresExtras) gaps.push(...compare(schema, wanted, `${path}[key]`));
    }
    return gaps;
  }

  function arrays(from: JsonSchema, to: JsonSchema, path: string): Gap[] {
    const length = Math.max(from.prefixItems?.length ?? 0, to.prefixItems?.length ?? 0);
    return Array.from({ length: length + 1 }, (_, index) =>
      compare(
        from.prefixItems?.[index] ?? from.items,
        to.prefixItems?.[index] ?? to.items,
        `${path}[${index < length ? index : ''}]`,
      ),
    ).flat();
  }

  return compare(inner, outer, root);
}

function valuesOf(schema: JsonSchema): readonly Json[] | undefined {
  if (schema.enum ?? schema.const !== undefined) return schema.enum ?? [schema.const!];
  return schema.type === 'null' ? [null] : schema.type === 'boolean' ? [true, false] : undefined;
}

function isSameKind(from: JsonSchema, to: JsonSchema): boolean {
  if (valuesOf(to)) return false;
  if (to.type === undefined) return !to.not || from.type !== undefined || from.not !== undefined;
  return from.type === to.type || (from.type === 'integer' && to.type === 'number');
}

function propertyOf(
  { properties = {}, patternProperties = {}, additionalProperties }: JsonSchema,
  name: string,
): JsonSchema | false | undefined {
  if (Object.hasOwn(properties, name)) return properties[name];
  return (
    Object.entries(patternProperties).find(([pattern]) => new RegExp(pattern, 'u').test(name))?.[1] ??
    additionalProperties
  );
}

function lostConstraints(from: JsonSchema, to: JsonSchema): string[] {
  const floor = Math.max(from.minimum ?? -Infinity, from.exclusiveMinimum ?? -Infinity);
  const ceiling = Math.min(from.maximum ?? Infinity, from.exclusiveMaximum ?? Infinity);
  const holds: [keyof JsonSchema, boolean][] = [
    ['minimum', floor >= to.minimum!],
    ['maximum', ceiling <= to.maximum!],
    ['exclusiveMinimum', floor > to.exclusiveMinimum! || from.exclusiveMinimum === to.exclusiveMinimum],
    ['exclusiveMaximum', ceiling < to.exclusiveMaximum! || from.exclusiveMaximum === to.exclusiveMaximum],
    ['multipleOf', (from.multipleOf ?? (from.type === 'integer' ? 1 : NaN)) % to.multipleOf! === 0],
    ...LOWER_BOUNDS.map((key): [keyof JsonSchema, boolean] => [key, (from[key] ?? 0) >= to[key]!]),
    ...UPPER_BOUNDS.map((key): [keyof JsonSchema, boolean] => [key, (from[key] ?? Infinity) <= to[key]!]),
    ['pattern', from.pattern === to.pattern],
    ['format', from.format === to.format || to.format === 'password'],
    ['uniqueItems', from.uniqueItems === true || !to.uniqueItems],
  ];
  return holds
    .filter(([key, held]) => to[key] !== undefined && !held)
    .map(([key]) => `values that break ${key} ${JSON.stringify(to[key])}`);
}
