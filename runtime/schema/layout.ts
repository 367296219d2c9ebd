import { literalsOf } from './kinds.js';
import type { JsonSchema } from './schema.js';

/** What the walker needs of one declared property. */
export interface Field {
  readonly key: string;
  readonly type: JsonSchema;
  readonly isRequired: boolean;
  /** Every object has it, like `constructor`, so only an own one counts. */
  readonly isInherited: boolean;
  /** The `typeof` that is all it takes to fit, if the schema asks no more. */
  readonly plain: string | undefined;
  readonly literals: readonly unknown[] | undefined;
}

/** Schemas come in too many shapes for the engine to read quickly, so an object's is put into one, once. */
export interface Layout {
  readonly fields: readonly Field[];
  readonly isClosed: boolean;
  /** The words for what keys it allows, once they were needed. */
  allowed?: string;
}

export type Layouts = Map<JsonSchema, Layout>;

const SIMPLE = ['type', 'enum', 'const', 'description', 'default', 'examples', 'deprecated'];

export function layoutOf(schema: JsonSchema, known: Layouts): Layout {
  let layout = known.get(schema);
  if (!layout) {
    const fields = Object.entries(schema.properties ?? {}).map(([key, type]): Field => {
      const isSimple = Object.keys(type).every((keyword) => SIMPLE.includes(keyword));
      const literals = isSimple ? literalsOf(type) : undefined;
      return {
        key,
        type,
        isRequired: schema.required?.includes(key) ?? false,
        isInherited: key in Object.prototype,
        plain: isSimple && !literals && type.type !== 'object' ? type.type : undefined,
        literals,
      };
    });
    layout = { fields, isClosed: schema.additionalProperties === false && !schema.patternProperties };
    known.set(schema, layout);
  }
  return layout;
}
