// A compiled type as a Standard Schema and a Standard JSON Schema (https://standardschema.dev).

import { keysOf } from './issues.js';
import { Rule } from './rule.js';
import type { JsonSchema } from './schema.js';
import { check } from './walk.js';

/** What `schema<T>()` gives. */
export interface Schema<T = unknown> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: 'toolwright';
    /** Gives a copy of the value, in which a string that stands for a `Date` or the like is one. It repairs nothing. */
    readonly validate: (value: unknown) => Validated<T>;
    readonly jsonSchema: { readonly input: Converter; readonly output: Converter };
    /** For inference only. */
    readonly types?: { readonly input: T; readonly output: T };
  };
}

type Converter = (options: { readonly target: string }) => Record<string, unknown>;

type Validated<T> =
  | { readonly value: T; readonly issues?: undefined }
  | { readonly issues: readonly { readonly message: string; readonly path: readonly (string | number)[] }[] };

/** The JSON of a compiled schema's `data`. */
export interface SchemaData {
  readonly published: JsonSchema;
  /** The same in draft 7, where that differs. */
  readonly draft7?: Record<string, unknown>;
  /** Stands in for `published` when that needs unpublished keywords. */
  readonly exact?: JsonSchema;
  /** The type allows `undefined`. */
  readonly optional?: true;
}

/** `text` is a `SchemaData`, which is parsed on first use. */
export function standardSchema<T>(text: string): Schema<T> {
  let data: SchemaData | undefined;
  let rule: Rule | undefined;
  const validate = (value: unknown): Validated<T> => {
    data ??= JSON.parse(text) as SchemaData;
    rule ??= new Rule(data.exact ?? data.published);
    if (value === undefined && (data.optional ?? rule.isAny)) return { value: value as T };
    const checked = check({ decodes: true, mayBeRounded: true }, rule, value);
    if (checked.ok) return { value: checked.value as T };
    return {
      issues: checked.issues.map(({ at, expectation }) => ({ message: expectation, path: keysOf(at) })),
    };
  };
  // It is parsed for each caller, as some change the schema that they are given.
  const convert: Converter = ({ target }) => {
    const { published, draft7 = published } = JSON.parse(text) as SchemaData;
    if (target === 'draft-2020-12') return published;
    if (target === 'draft-07') return draft7;
    throw new TypeError(`A Toolwright schema is draft-2020-12 or draft-07, not ${target}.`);
  };
  return {
    '~standard': {
      version: 1,
      vendor: 'toolwright',
      validate,
      jsonSchema: { input: convert, output: convert },
    },
  };
}
