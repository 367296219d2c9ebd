// Decides what to replace at each place of a value, given its declared type.

import type { JsonSchema } from '../schema/schema.js';
import { redact, type SecretFinder } from './finder.js';
import type { Part } from './sealed.js';
import type { Secret } from './secret.js';

export type Path = readonly (string | number)[];

export type Found = { readonly redacted: string; readonly parts: Part[] } | undefined;

export class Redactor {
  readonly #finders: readonly SecretFinder[];
  readonly #given: readonly Secret[];
  readonly #schema: JsonSchema | undefined;

  /**
   * `given` are the secrets that the value's call had. Without `schema` the value was redacted by its type once
   * already, so whatever could be a declared key, a literal or a short number is left alone.
   */
  constructor(finders: readonly SecretFinder[], given: readonly Secret[], schema?: JsonSchema) {
    this.#finders = finders;
    this.#given = given;
    this.#schema = schema;
  }

  text(text: string, path?: Path): Found {
    const mayBeLiteral = (secret: Secret): boolean => secret.isPlain && secret.text === text;
    const found = redact(this.#finders, text, path && !this.#schema ? mayBeLiteral : undefined);
    return found && path && this.#isLiteral(text, path) ? undefined : found;
  }

  key(name: string, path: Path): Found {
    const found = redact(this.#finders, name, this.#schema ? undefined : ({ isPlain }) => isPlain);
    return found && this.#schemasAt(path).some(({ properties = {} }) => Object.hasOwn(properties, name))
      ? undefined
      : found;
  }

  /** A number is redacted only if it is a secret as a whole. */
  number(value: number, path: Path): Found {
    const text = String(value);
    const secret = this.#finders.find((finder) => finder.get(text))?.get(text);
    if (!secret || this.#isLiteral(value, path)) return undefined;
    if (secret.isPlain && !this.#schemasAt(path).some(({ type, anyOf, $ref }) => !(type ?? anyOf ?? $ref))) {
      const field = path.findLast((step) => typeof step === 'string');
      if (!this.#given.some((one) => one.text === text && (one.name ?? field) === field)) return undefined;
    }
    return redact(this.#finders, text);
  }

  #isLiteral(value: string | number, path: Path): boolean {
    return this.#schemasAt(path).some((schema) => schema.const === value || schema.enum?.includes(value));
  }

  /** Every schema that may apply at `path`. Only asked once something has been found. */
  #schemasAt(path: Path): JsonSchema[] {
    const root = this.#schema;
    const spread = (schemas: readonly JsonSchema[]): JsonSchema[] => {
      const all = new Set(schemas);
      for (const { $ref, anyOf = [] } of all) {
        for (const member of anyOf) all.add(member);
        if ($ref) all.add(root!.$defs?.[$ref.replace('#/$defs/', '')] ?? {});
      }
      return [...all];
    };
    return path.reduce(
      (outer, step) => spread(outer.flatMap((schema) => inner(schema, step))),
      spread(root ? [root] : []),
    );
  }
}

function inner(schema: JsonSchema, step: string | number): JsonSchema[] {
  const {
    type,
    $ref,
    anyOf,
    properties = {},
    patternProperties = {},
    prefixItems,
    suffixItems = [],
  } = schema;
  if (!type) return ($ref ?? anyOf) ? [] : [{}];
  if (type !== (typeof step === 'number' ? 'array' : 'object')) return [];
  if (typeof step === 'number')
    return prefixItems?.[step] ? [prefixItems[step]] : [schema.items || {}, ...suffixItems];
  if (Object.hasOwn(properties, step)) return [properties[step]!];
  const { additionalProperties: others = {} } = schema;
  return [...Object.values(patternProperties), ...(others ? [others] : [])];
}
