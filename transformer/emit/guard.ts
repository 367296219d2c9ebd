// Writes the code that answers "valid as it stands?" for a schema. It names no global, and every piece of
// the user's text in it is a string or regular expression literal. Each of its functions is one
// expression, because a program scans every guard when it starts.

import { nameOf } from '../../runtime/schema/dialects/rules.js';
import { literalsOf } from '../../runtime/schema/kinds.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import { hasOverlappingRecursion } from './guard-overlap.js';

/** The source of a function from `GuardHelpers` to a `Guard`. */
export function guardOf(schema: JsonSchema): string {
  return new GuardWriter(schema).write();
}

const literal: (value: unknown) => string = JSON.stringify;

const regex = (pattern: string): string => String(new RegExp(pattern, 'u'));

/** A chain of operators is as deep as it is long, and the tools that read it next may recurse. */
const MAX_CHAIN = 100;

// Past either limit a structure gets its own function, as its path would be repeated in every test inside it.
const MAX_PATH = 24;
const MAX_NESTING = 8;

function chain(terms: readonly string[], operator: string): string {
  if (terms.length <= MAX_CHAIN) return terms.join(operator);
  const half = terms.length >> 1;
  return `(${chain(terms.slice(0, half), operator)})${operator}(${chain(terms.slice(half), operator)})`;
}

const anyOf = (tests: readonly string[]): string => `(${chain(tests, '||')})`;

const isNested = (schema: JsonSchema): boolean =>
  schema.$ref !== undefined ||
  schema.type === 'object' ||
  schema.type === 'array' ||
  (schema.anyOf?.some(isNested) ?? false);

/** Every test that it writes gives a boolean, and `false` for `undefined`. */
class GuardWriter {
  readonly #root: JsonSchema;
  readonly #functions = new Map<JsonSchema, string>();
  #nesting = 0;

  constructor(root: JsonSchema) {
    this.#root = root;
  }

  write(): string {
    const root = `v=>${this.#test(this.#root, 'v')}`;
    if (this.#functions.size === 0) return `h=>${root}`;
    const memoized = new Set(hasOverlappingRecursion(this.#root) ? Object.values(this.#root.$defs!) : []);
    const functions: string[] = [];
    // Writing one function may ask for more, which the loop then reaches.
    for (const [schema, name] of this.#functions) {
      const code = `v=>${this.#test(schema, 'v')}`;
      functions.push(`${name}=${memoized.has(schema) ? `h.memoize(${code})` : code}`);
    }
    return `h=>{const ${functions.join()};return ${root}}`;
  }

  #call(schema: JsonSchema, value: string): string {
    if (!this.#functions.has(schema)) this.#functions.set(schema, `f${this.#functions.size}`);
    return `${this.#functions.get(schema)}(${value})`;
  }

  /** `value` is an expression that may be repeated. */
  #test(schema: JsonSchema | false, value: string): string {
    if (schema === false) return 'false';
    const { type } = schema;
    if (type === 'object' || type === 'array') {
      if (value.length > MAX_PATH || this.#nesting === MAX_NESTING) return this.#call(schema, value);
      this.#nesting += 1;
      const test = type === 'object' ? this.#object(schema, value) : this.#array(schema, value);
      this.#nesting -= 1;
      return test;
    }
    if (schema.$ref) return this.#call(this.#root.$defs![nameOf(schema.$ref)]!, value);
    if (schema.anyOf) return anyOf(schema.anyOf.map((member) => this.#test(member, value)));
    if (schema.not) return schema.not.type ? `${value}!=null` : 'false';
    return kindTest(schema, value) + constraintTests(schema, value);
  }

  #object(schema: JsonSchema, value: string): string {
    const { properties, patternProperties, additionalProperties = {} } = schema;
    const isClosed = additionalProperties === false && !patternProperties;
    const required = new Set(schema.required);
    // The cheap tests come first, so that the wrong member of a union fails before it descends.
    const cheap = [`${value}!=null`];
    const nested: string[] = [];
    const size = [`${required.size}`];
    for (const name in properties) {
      const type = properties[name]!;
      const read = `${value}[${literal(name)}]`;
      const field = name in Object.prototype ? `(h.hasOwn(${value},${literal(name)})?${read}:void 0)` : read;
      const test = this.#test(type, field);
      const tests = isNested(type) ? nested : cheap;
      if (required.has(name)) tests.push(test);
      // An optional field is counted only if it is valid. An invalid one then fails the comparison with the number of
      // keys.
      else if (isClosed && tests === cheap) size.push(`(${test})`);
      else {
        tests.push(`(${field}===void 0||${test})`);
        size.push(`(${field}!==void 0)`);
      }
    }
    cheap.push(isClosed ? `h.sizeOf(${value})===${chain(size, '+')}` : this.#undeclared(schema, value));
    return chain([...cheap, ...nested], '&&');
  }

  #undeclared(schema: JsonSchema, value: string): string {
    const patterns = Object.entries(schema.patternProperties ?? {});
    const allowed = anyOf([
      ...Object.keys(schema.properties ?? {}).map((name) => `k===${literal(name)}`),
      ...patterns.map(([pattern]) => `${regex(pattern)}.test(k)`),
      this.#test(schema.additionalProperties ?? {}, 'v'),
    ]);
    const matched = patterns.map(
      ([pattern, type]) => `(!${regex(pattern)}.test(k)||${this.#test(type, 'v')})`,
    );
    return `h.everyField(${value},(v,k)=>${chain([...matched, allowed], '&&')})`;
  }

  #array(schema: JsonSchema, value: string): string {
    const { prefixItems = [], suffixItems = [], items = {}, minItems = 0, maxItems } = schema;
    const length = `${value}.length`;
    const tests = [`h.isArray(${value})`];
    if (minItems > 0) tests.push(`${length}>=${minItems}`);
    if (maxItems !== undefined) tests.push(`${length}<=${maxItems}`);
    prefixItems.forEach((type, index) => {
      const test = this.#test(type, `${value}[${index}]`);
      tests.push(index < minItems ? test : `(${length}<=${index}||${test})`);
    });
    suffixItems.forEach((type, index) =>
      tests.push(this.#test(type, `${value}[${length}-${suffixItems.length - index}]`)),
    );
    const isTuple = prefixItems.length + suffixItems.length > 0;
    const rest = isTuple ? `${value}.slice(${prefixItems.length},${length}-${suffixItems.length})` : value;
    tests.push(`${rest}.every(v=>${this.#test(items, 'v')})`);
    if (schema.uniqueItems) tests.push(`h.isUnique(${value})`);
    return chain(tests, '&&');
  }
}

function kindTest(schema: JsonSchema, value: string): string {
  const { type } = schema;
  const literals = literalsOf(schema);
  if (literals) return anyOf(literals.map((one) => `${value}===${literal(one)}`));
  if (type === 'number' || type === 'integer') return `h.isNumber(${value})`;
  if (type === 'null') return `${value}===null`;
  return type ? `typeof ${value}=="${type}"` : `${value}!==void 0`;
}

/** Each with `&&` before it. */
function constraintTests(schema: JsonSchema, value: string): string {
  const { minLength, maxLength, format, pattern } = schema;
  let tests = schema.type === 'integer' ? `&&${value}%1===0` : '';
  if (schema.minimum !== undefined) tests += `&&${value}>=${schema.minimum}`;
  if (schema.maximum !== undefined) tests += `&&${value}<=${schema.maximum}`;
  if (schema.exclusiveMinimum !== undefined) tests += `&&${value}>${schema.exclusiveMinimum}`;
  if (schema.exclusiveMaximum !== undefined) tests += `&&${schema.exclusiveMaximum}>${value}`;
  if (schema.multipleOf) tests += `&&h.isMultiple(${value},${schema.multipleOf})`;
  // A string has at most as many code points as UTF-16 units, and at least half as many.
  if (minLength) tests += `&&(${value}.length>=${2 * minLength - 1}||h.lengthOf(${value})>=${minLength})`;
  if (maxLength !== undefined)
    tests += `&&(${value}.length<=${maxLength}||h.lengthOf(${value})<=${maxLength})`;
  if (format && format !== 'password') tests += `&&h.isFormat("${format}",${value})`;
  return pattern === undefined ? tests : `${tests}&&${regex(pattern)}.test(${value})`;
}
