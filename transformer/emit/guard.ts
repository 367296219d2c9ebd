// Writes the code that answers "valid as it stands?" for a schema. It names no global, and every piece of
// the user's text in it is a string or regular expression literal.

import type { JsonSchema } from '../../runtime/schema/schema.js';
import { hasOverlappingRecursion } from './guard-overlap.js';

/** The source of a function from `GuardHelpers` to a `Guard`. */
export function guardOf(schema: JsonSchema): string {
  const writer = new GuardWriter(schema);
  const root = writer.functionFor(schema);
  return `(h)=>{const ${writer.finish().join(',')};return ${root}}`;
}

const INHERITED: ReadonlySet<string> = new Set(Object.getOwnPropertyNames(Object.prototype));

const literal = (value: unknown): string => JSON.stringify(value);

const regex = (pattern: string): string => String(new RegExp(pattern, 'u'));

const unless = (test: string): string => (test === 'true' ? '' : `if(!(${test}))return false;`);

const isNested = (schema: JsonSchema): boolean =>
  schema.$ref !== undefined ||
  schema.type === 'object' ||
  schema.type === 'array' ||
  (schema.anyOf?.some(isNested) ?? false);

class GuardWriter {
  readonly #definitions: Readonly<Record<string, JsonSchema>>;
  readonly #names = new Map<JsonSchema, string>();
  readonly #memoized: ReadonlySet<JsonSchema>;

  constructor(root: JsonSchema) {
    this.#definitions = root.$defs ?? {};
    this.#memoized = new Set(hasOverlappingRecursion(root) ? Object.values(this.#definitions) : []);
  }

  functionFor(schema: JsonSchema): string {
    if (!this.#names.has(schema)) this.#names.set(schema, `f${this.#names.size}`);
    return this.#names.get(schema)!;
  }

  /** Writing one function may ask for more, which the loop then reaches. */
  finish(): string[] {
    const functions: string[] = [];
    for (const [schema, name] of this.#names) {
      const body =
        schema.type === 'object'
          ? this.#object(schema)
          : schema.type === 'array'
            ? this.#array(schema)
            : undefined;
      const code = `(v)=>${body === undefined ? this.#test(schema, 'v') : `{${body}return true}`}`;
      functions.push(`${name}=${this.#memoized.has(schema) ? `h.memoize(${code})` : code}`);
    }
    return functions;
  }

  /** An expression. `value` is a variable's name. */
  #test(schema: JsonSchema | false, value: string): string {
    if (schema === false) return 'false';
    if (schema.$ref)
      return `${this.functionFor(this.#definitions[schema.$ref.slice('#/$defs/'.length)]!)}(${value})`;
    if (schema.anyOf) return `(${schema.anyOf.map((member) => this.#test(member, value)).join('||')})`;
    if (schema.not) return schema.not.type ? `${value}!=null` : 'false';
    if (schema.type === 'object' || schema.type === 'array') return `${this.functionFor(schema)}(${value})`;
    const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
    const tests = values ? [`(${values.map((one) => `${value}===${literal(one)}`).join('||')})`] : [];
    if (schema.type === 'null') tests.push(`${value}===null`);
    else if (schema.type && !values)
      tests.push(`typeof ${value}=="${schema.type === 'integer' ? 'number' : schema.type}"`);
    if (schema.type === 'integer') tests.push(`${value}%1===0`);
    else if (schema.type === 'number' && !values) tests.push(`${value}-${value}===0`);
    if (schema.minimum !== undefined) tests.push(`${value}>=${schema.minimum}`);
    if (schema.maximum !== undefined) tests.push(`${value}<=${schema.maximum}`);
    if (schema.exclusiveMinimum !== undefined) tests.push(`${value}>${schema.exclusiveMinimum}`);
    if (schema.exclusiveMaximum !== undefined) tests.push(`${schema.exclusiveMaximum}>${value}`);
    if (schema.multipleOf) tests.push(`h.isMultiple(${value},${schema.multipleOf})`);
    // A string has at most as many code points as UTF-16 units, and at least half as many.
    const { minLength, maxLength } = schema;
    if (minLength) tests.push(`(${value}.length>=${2 * minLength - 1}||h.lengthOf(${value})>=${minLength})`);
    if (maxLength !== undefined)
      tests.push(`(${value}.length<=${maxLength}||h.lengthOf(${value})<=${maxLength})`);
    if (schema.format && schema.format !== 'password') tests.push(`h.isFormat("${schema.format}",${value})`);
    if (schema.pattern !== undefined) tests.push(`${regex(schema.pattern)}.test(${value})`);
    return tests.length === 0 ? `${value}!==void 0` : tests.join('&&');
  }

  #object(schema: JsonSchema): string {
    const { properties = {} } = schema;
    const required = new Set(schema.required);
    const optional: string[] = [];
    let [reads, cheap, nested, index] = ['', '', '', 0];
    for (const name in properties) {
      const [type, key, value] = [properties[name]!, literal(name), `p${index++}`];
      // Every object inherits `constructor` and the like.
      reads += `const ${value}=${INHERITED.has(name) ? `h.hasOwn(v,${key})?v[${key}]:void 0` : `v[${key}]`};`;
      if (!required.has(name)) optional.push(value);
      const check = unless((required.has(name) ? '' : `${value}===void 0||`) + this.#test(type, value));
      if (isNested(type)) nested += check;
      else cheap += check;
    }
    // The cheap tests come first, so that the wrong member of a union fails before it descends.
    return `if(typeof v!="object"||v===null||h.isArray(v))return false;${reads}${cheap}${this.#keys(schema, optional)}${nested}`;
  }

  #keys(schema: JsonSchema, optional: readonly string[]): string {
    const patterns = Object.entries(schema.patternProperties ?? {});
    const others = schema.additionalProperties ?? {};
    if (patterns.length === 0 && others === false) {
      const expected = [schema.required?.length ?? 0, ...optional.map((value) => `(${value}===void 0?0:1)`)];
      return `let n=0;for(const k in v)n++;if(n!==${expected.join('+')})return false;`;
    }
    const declared = Object.keys(schema.properties ?? {}).map((name) => `k===${literal(name)}`);
    const matched = patterns.map(
      ([pattern, type]) => `if(${regex(pattern)}.test(k)){${unless(this.#test(type, 'x'))}m=true}`,
    );
    return `for(const k in v){const x=v[k];let m=${declared.join('||') || 'false'};${matched.join('')}${unless(`m||${this.#test(others, 'x')}`)}}`;
  }

  #array(schema: JsonSchema): string {
    const { prefixItems = [], suffixItems = [], items = {}, minItems = 0, maxItems } = schema;
    const lines = ['if(!h.isArray(v))return false;const n=v.length;let x;'];
    if (minItems > 0) lines.push(unless(`n>=${minItems}`));
    if (maxItems !== undefined) lines.push(unless(`n<=${maxItems}`));
    prefixItems.forEach((type, index) => {
      lines.push(
        `x=v[${index}];${unless(index < minItems ? this.#test(type, 'x') : `n<=${index}||${this.#test(type, 'x')}`)}`,
      );
    });
    suffixItems.forEach((type, index) =>
      lines.push(`x=v[n-${suffixItems.length - index}];${unless(this.#test(type, 'x'))}`),
    );
    const end = suffixItems.length > 0 ? `n-${suffixItems.length}` : 'n';
    lines.push(`for(let i=${prefixItems.length};i<${end};i++){x=v[i];${unless(this.#test(items, 'x'))}}`);
    if (schema.uniqueItems) lines.push(unless('h.isUnique(v)'));
    return lines.join('');
  }
}
