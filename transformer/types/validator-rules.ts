// What class-validator's decorators mean in a schema. Where a format has no exact counterpart, the schema is the
// stricter: it takes the usual spellings, and not every one that class-validator does.

import type { Format } from '../../runtime/schema/schema.js';
import type { Constraints } from './tags.js';

export type ValueKind = 'string' | 'number' | 'boolean' | 'array' | 'Date' | 'object' | 'unknown';

/** The kinds of value that a decorator lets pass, each with the keywords that then hold. */
export type Passes = Partial<Record<ValueKind, Constraints>>;

export interface ValidatorRule {
  /** How many arguments come before its `ValidationOptions`. */
  readonly arity: number;
  /** Gives a list where only those values pass, and nothing for arguments that no schema can express. */
  readonly read: (...args: unknown[]) => Passes | readonly unknown[] | undefined | false;
}

const fixed = (passes: Passes): ValidatorRule => ({ arity: 0, read: () => passes });

/** Its one argument is a locale or a set of options, and only their absence is understood. */
const byDefault = (string: Constraints): ValidatorRule => ({
  arity: 1,
  read: (options) => optionsAmong(options) && { string },
});

const numeric = (passes: (value: number) => Passes | false): ValidatorRule => ({
  arity: 1,
  read: (value) => typeof value === 'number' && Number.isFinite(value) && passes(value),
});

const isCount = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 0;

/** The options, if all that are given are among the known ones. */
function optionsAmong(given: unknown, ...known: string[]): Record<string, unknown> | undefined {
  const options = given ?? {};
  const isPlain = Object.getPrototypeOf(options) === Object.prototype;
  return isPlain && Object.keys(options).every((key) => known.includes(key))
    ? (options as Record<string, unknown>)
    : undefined;
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

const TOP_LEVEL = String.raw`\.(?:[A-Za-z]{2,}|xn--[a-z\d-]+)`;
const HOST = String.raw`(?:[A-Za-z\d](?:[A-Za-z\d.-]*[A-Za-z\d])?)`;
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d`;
const ISO_8601 = byDefault({
  pattern: String.raw`^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:T${CLOCK}(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-]${CLOCK})?)?$`,
});

function url(given: unknown): Passes | undefined {
  const options = optionsAmong(given, 'protocols', 'require_tld', 'require_protocol');
  const { protocols = ['http', 'https', 'ftp'], require_tld: needsTopLevel = true } = options ?? {};
  if (!options || !Array.isArray(protocols)) return undefined;
  const host = needsTopLevel ? String.raw`(?:${HOST}${TOP_LEVEL}|(?:${OCTET}\.){3}${OCTET})` : HOST;
  const schemes = protocols.map((one) => escaped(String(one))).join('|');
  const pattern = String.raw`^(?:${schemes})://${host}(?::\d{1,5})?(?:[/?#]|$)`;
  return { string: { format: 'uri', maxLength: 2084, pattern } };
}

function uuid(version: unknown = 'all'): Passes | undefined {
  if (version === 'loose') return { string: { format: 'uuid' } };
  const digits = version === 'all' ? ['1-8'] : [version].flat().map(String);
  if (version !== 'all' && !digits.every((one) => /^[1-8]$/.test(one))) return undefined;
  return { string: { format: 'uuid', pattern: `^.{14}[${digits.join('')}].{4}[89abAB]` } };
}

function matching(expression: unknown, modifiers: unknown): Passes | undefined {
  const { source, flags } =
    expression instanceof RegExp ? expression : { source: expression, flags: modifiers ?? '' };
  if (typeof source !== 'string' || typeof flags !== 'string' || /[^gu]/.test(flags)) return undefined;
  // A schema's pattern is read with the u flag, which forbids needless escapes and gives `\p` and `\u{` a meaning.
  if (!flags.includes('u') && /\\(?:[pP]|u\{)/.test(source)) return undefined;
  const pattern = source.replace(/\\(.)/g, (all, one: string) =>
    /[ !"#%&',:;<=>@_`~]/.test(one) ? one : all,
  );
  try {
    RegExp(pattern, 'u');
    return { string: { pattern } };
  } catch {
    return undefined;
  }
}

function number(given: unknown): Passes | undefined | false {
  // JSON has neither NaN nor Infinity.
  const options = optionsAmong(given, 'allowNaN', 'allowInfinity', 'maxDecimalPlaces');
  const places = options?.maxDecimalPlaces;
  if (places === undefined) return options && { number: {} };
  return isCount(places) && { number: { multipleOf: Number(`1e-${places}`) } };
}

const PRESENT: Passes = { string: {}, number: {}, boolean: {}, array: {}, Date: {}, object: {} };

export const VALIDATOR_RULES: ReadonlyMap<string, ValidatorRule> = new Map<string, ValidatorRule>(
  Object.entries({
    IsDefined: fixed(PRESENT),
    IsNotEmpty: fixed({ ...PRESENT, string: { minLength: 1 } }),
    Equals: { arity: 1, read: (value) => [value] },
    IsIn: { arity: 1, read: (values) => Array.isArray(values) && values },
    IsEnum: { arity: 1, read: (entity) => entity instanceof Object && Object.values(entity) },

    IsString: fixed({ string: {} }),
    IsBoolean: fixed({ boolean: {} }),
    IsArray: fixed({ array: {} }),
    IsDate: fixed({ Date: {} }),
    IsObject: fixed({ object: {}, Date: {} }),
    IsNumber: { arity: 1, read: number },
    IsInt: fixed({ number: { type: 'integer' } }),

    Min: numeric((minimum) => ({ number: { minimum } })),
    Max: numeric((maximum) => ({ number: { maximum } })),
    IsPositive: fixed({ number: { exclusiveMinimum: 0 } }),
    IsNegative: fixed({ number: { exclusiveMaximum: 0 } }),
    // class-validator cuts the divisor down to an integer.
    IsDivisibleBy: numeric((by) => by >= 1 && { number: { multipleOf: Math.trunc(by) } }),
    IsLatitude: fixed({ number: { minimum: -90, maximum: 90 } }),
    IsLongitude: fixed({ number: { minimum: -180, maximum: 180 } }),

    MinLength: numeric((minLength) => isCount(minLength) && { string: { minLength } }),
    MaxLength: numeric((maxLength) => isCount(maxLength) && { string: { maxLength } }),
    Length: {
      arity: 2,
      read: (minLength, maxLength) =>
        isCount(minLength) &&
        (maxLength === undefined
          ? { string: { minLength } }
          : isCount(maxLength) && { string: { minLength, maxLength } }),
    },
    Matches: { arity: 2, read: matching },
    Contains: {
      arity: 1,
      read: (seed) => typeof seed === 'string' && { string: { pattern: escaped(seed) } },
    },
    IsEmail: byDefault({ format: 'email', maxLength: 254, pattern: `^[^@]{1,64}@[^@]+${TOP_LEVEL}$` }),
    IsUrl: { arity: 1, read: url },
    IsUUID: { arity: 1, read: uuid },
    IsFQDN: byDefault({ format: 'hostname', pattern: `${TOP_LEVEL}$` }),
    IsIP: {
      arity: 1,
      read: (version) =>
        /^[46]$/.test(String(version)) && { string: { format: `ipv${String(version)}` as Format } },
    },
    IsDateString: ISO_8601,
    IsISO8601: ISO_8601,
    IsAlpha: byDefault({ pattern: '^[A-Za-z]+$' }),
    IsAlphanumeric: byDefault({ pattern: '^[A-Za-z0-9]+$' }),
    IsNumberString: byDefault({ pattern: String.raw`^[+-]?(?:\d*\.)?\d+$` }),
    IsBooleanString: { arity: 0, read: () => ['true', 'false', '1', '0'] },
    IsAscii: fixed({ string: { pattern: String.raw`^[\x00-\x7F]+$` } }),
    IsMongoId: fixed({ string: { pattern: '^[0-9A-Fa-f]{24}$' } }),
    IsHexColor: fixed({ string: { pattern: '^#?(?:[0-9A-Fa-f]{3,4}|[0-9A-Fa-f]{6}|[0-9A-Fa-f]{8})$' } }),

    ArrayNotEmpty: fixed({ array: { minItems: 1 } }),
    ArrayMinSize: numeric((minItems) => isCount(minItems) && { array: { minItems } }),
    ArrayMaxSize: numeric((maxItems) => isCount(maxItems) && { array: { maxItems } }),
    ArrayUnique: {
      arity: 1,
      read: (identifier) => identifier === undefined && { array: { uniqueItems: true } },
    },
  } satisfies Record<string, ValidatorRule>),
);
