import type { JsonSchema } from '../../runtime/schema/schema.js';
import { membersOf } from '../types/alternatives.js';
import { type ObjectModel, type TupleModel, type TypeModel, unionOf } from '../types/model.js';
import type { Constraints } from '../types/tags.js';
import type { ShapeBody, Use, Writer } from './shape.js';

type UseOf = (type: TypeModel) => Use;

const isEmpty = (type: TypeModel): boolean =>
  membersOf(type).every((member) => member.type.kind === 'undefined');

export function objectShape(object: ObjectModel, useOf: UseOf): ShapeBody {
  const indexes = object.indexes.filter(({ type, pattern }) => pattern !== undefined || !isEmpty(type));
  const properties: [string, Use][] = [];
  const required: string[] = [];
  const children: Use[] = [];
  for (const { name, type, optional } of object.properties) {
    const use = useOf(type);
    // A closed object already refuses a property that can hold nothing.
    if (indexes.length === 0 && use.isEmpty) continue;
    children.push(use);
    properties.push([name, use]);
    if (!optional && !use.optional) required.push(name);
  }
  const patterns = indexes
    .filter(({ pattern }) => pattern !== undefined)
    .map(({ pattern, type }): [string, Use] => [pattern!, useOf(type)]);
  const open = indexes.find(({ pattern }) => pattern === undefined);
  const others = open && useOf(open.type);
  for (const [, use] of patterns) children.push(use);
  if (others) children.push(others);
  return {
    children,
    render(writer) {
      const schema: Constraints =
        properties.length > 0 || indexes.length === 0
          ? { type: 'object', properties: written(writer, properties), required }
          : { type: 'object' };
      if (patterns.length > 0) schema.patternProperties = written(writer, patterns);
      schema.additionalProperties = others ? writer.write(others) : false;
      return schema;
    },
  };
}

function written(writer: Writer, uses: readonly [string, Use][]): Record<string, JsonSchema> {
  // Without a prototype, `__proto__` is an ordinary key, and the engine makes no class for each set of keys.
  const schemas = Object.create(null) as Record<string, JsonSchema>;
  for (const entry of uses) schemas[entry[0]] = writer.write(entry[1]);
  return schemas;
}

/** JSON Schema cannot speak of the last element, so the lengths with up to this many rest elements are spelled out. */
const SPELLED_OUT_REST = 8;

export function tupleShape(tuple: TupleModel, constraints: Constraints, useOf: UseOf): ShapeBody {
  const head = tuple.head.map(useOf);
  const tail = tuple.tail.map(useOf);
  const rest = tuple.rest && useOf(tuple.rest);
  const array = (writer: Writer, prefix: readonly Use[], min: number, items: Use | undefined): JsonSchema => {
    const minItems = Math.max(min, constraints.minItems ?? 0);
    const maxItems = Math.min(items ? Infinity : prefix.length, constraints.maxItems ?? Infinity);
    return {
      type: 'array',
      ...(prefix.length > 0 && { prefixItems: prefix.map((use) => writer.write(use)) }),
      items: items ? writer.write(items) : false,
      ...constraints,
      ...(minItems > 0 && { minItems }),
      ...(maxItems < Infinity && { maxItems }),
    };
  };
  if (!rest || tail.length === 0) {
    return {
      children: rest ? [...head, rest] : head,
      render: (writer) => array(writer, head, tuple.required, rest),
    };
  }

  const fixed = head.length + tail.length;
  const spelled = Array.from({ length: SPELLED_OUT_REST + 1 }, (_, count) => [
    ...head,
    ...Array.from({ length: count }, () => useOf(tuple.rest!)),
    ...tail,
  ]);
  const later = useOf(unionOf([tuple.rest!, ...tuple.tail]));
  const longer = [...head, ...Array.from({ length: SPELLED_OUT_REST + 1 }, () => rest)];
  return {
    children: [...spelled.flat(), ...longer, later],
    render: (writer) =>
      writer.isExact
        ? { ...array(writer, head, fixed, rest), suffixItems: tail.map((use) => writer.write(use)) }
        : {
            anyOf: [
              ...spelled.map((prefix) => array(writer, prefix, prefix.length, undefined)),
              array(writer, longer, longer.length + tail.length, later),
            ],
          },
  };
}
