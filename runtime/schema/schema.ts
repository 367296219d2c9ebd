/** A value that JSON can carry. */
export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

export type JsonType = 'null' | 'boolean' | 'number' | 'integer' | 'string' | 'array' | 'object';

/** The values of the format tag. Each is enforced, except `password`, which only marks a secret. */
export const FORMATS = [
  'date-time',
  'date',
  'time',
  'duration',
  'email',
  'hostname',
  'ipv4',
  'ipv6',
  'uri',
  'uuid',
  'password',
] as const;

export type Format = (typeof FORMATS)[number];

/**
 * The part of JSON Schema 2020-12 that the compiler writes. `{}` is any JSON and `{ not: {} }` is nothing.
 * `$ref` is always `#/$defs/NAME`, and only annotations stand beside it or beside `anyOf`.
 */
export type JsonSchema = {
  readonly $ref?: string;
  readonly $defs?: Readonly<Record<string, JsonSchema>>;
  readonly anyOf?: readonly JsonSchema[];
  /** Only ever `{}` or `{ type: 'null' }`. */
  readonly not?: JsonSchema;

  readonly type?: JsonType;
  /** Always a primitive, as are the members of `enum`. */
  readonly const?: Json;
  readonly enum?: readonly Json[];

  readonly minimum?: number;
  readonly maximum?: number;
  readonly exclusiveMinimum?: number;
  readonly exclusiveMaximum?: number;
  readonly multipleOf?: number;

  readonly minLength?: number;
  readonly maxLength?: number;
  /** Read with the `u` flag. */
  readonly pattern?: string;
  readonly format?: Format;

  readonly prefixItems?: readonly JsonSchema[];
  readonly items?: JsonSchema | false;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly uniqueItems?: boolean;

  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
  readonly patternProperties?: Readonly<Record<string, JsonSchema>>;
  readonly additionalProperties?: JsonSchema | false;

  readonly description?: string;
  readonly default?: Json;
  readonly examples?: readonly Json[];
  readonly deprecated?: boolean;

  /** Never published: what the value is inside a tool. All but a `Blob` travel as a string. */
  readonly native?: 'Date' | 'URL' | 'bigint' | 'Uint8Array' | 'Blob';
  /** Never published: the schema describes what the `toJSON` of a result's value returns. */
  readonly serialized?: true;
  /** Never published: the last elements of a tuple whose rest element is not at the end. */
  readonly suffixItems?: readonly JsonSchema[];
};

/** What the runtime lends to generated guards, which then name no global that a user's module could shadow. */
export interface GuardHelpers {
  readonly isArray: (value: unknown) => boolean;
  /** Whether the value is a finite number. */
  readonly isNumber: (value: unknown) => boolean;
  /** How many keys an object has. For an array or a primitive it is -1. */
  readonly sizeOf: (value: unknown) => number;
  /** False for an array or a primitive. */
  readonly everyField: (object: unknown, test: (value: unknown, key: string) => boolean) => boolean;
  readonly hasOwn: (object: object, key: string) => boolean;
  readonly isFormat: (format: Format, text: string) => boolean;
  /** Length in code points, which is how JSON Schema counts. */
  readonly lengthOf: (text: string) => number;
  readonly isMultiple: (value: number, divisor: number) => boolean;
  readonly isUnique: (items: readonly unknown[]) => boolean;
  /** Makes a recursive guard judge each value once, until its outermost call returns. */
  readonly memoize: (guard: Guard) => Guard;
}

/** Whether a JSON value is valid as it stands. It never repairs, decodes or explains. */
export type Guard = (value: unknown) => boolean;
