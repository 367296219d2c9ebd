import { type Key, listOf } from './issues.js';
import { describe, fieldOf, isAny, isClosed, literalsOf } from './kinds.js';
import type { Json, JsonSchema, JsonType } from './schema.js';

/** One declared property. */
interface Field {
  readonly key: string;
  readonly rule: Rule;
  readonly isRequired: boolean;
  /** Every object inherits a property of this name, such as `constructor`, so only an own property counts. */
  readonly isInherited: boolean;
}

const UNCONSTRAINING =
  /^(type|enum|const|description|default|examples|deprecated|properties|required|additionalProperties|items)$/;

export const ANY: JsonSchema = {};

/**
 * A schema as the walker reads it. Every rule has the same fields, which an engine reads faster than the many shapes of
 * raw schemas. A rule also caches what is derived from its schema, so reuse the rule of a schema that is used often.
 */
export class Rule {
  readonly schema: JsonSchema;
  readonly type: JsonType | undefined;
  readonly literals: readonly Json[] | undefined;
  readonly isAny: boolean;
  /** It has no keyword that bounds a value of its type. */
  readonly isPlain: boolean;
  /** It allows only the keys of its `fields`. */
  readonly isClosed: boolean;
  readonly #root: JsonSchema;
  readonly #known: Map<JsonSchema, Rule>;
  #members: readonly Rule[] | undefined;
  #fields: Field[] | undefined;
  #items: Rule | false | undefined;
  #expected: string | undefined;
  #allowed: string | undefined;

  constructor(schema: JsonSchema, root = schema, known = new Map<JsonSchema, Rule>()) {
    this.schema = schema;
    this.type = schema.type;
    this.literals = literalsOf(schema);
    this.isAny = isAny(schema);
    this.isPlain = Object.keys(schema).every((keyword) => UNCONSTRAINING.test(keyword));
    this.isClosed = isClosed(schema);
    this.#root = root;
    this.#known = known.set(schema, this);
  }

  /** The rule for another part of the same root schema. Each part has only one. */
  of(schema: JsonSchema): Rule {
    return this.#known.get(schema) ?? new Rule(schema, this.#root, this.#known);
  }

  /** Whether the value is a primitive that is seen to fit at a glance. */
  takes(value: unknown): boolean {
    if (!this.isPlain) return false;
    if (this.literals) return this.literals.includes(value as Json);
    if (this.type === 'string') return typeof value === 'string';
    return this.type === 'number'
      ? typeof value === 'number' && Math.abs(value) < 2 ** 53
      : this.type === 'boolean' && typeof value === 'boolean';
  }

  /** Its alternatives, with references followed and unions flattened. */
  get members(): readonly Rule[] {
    if (this.#members) return this.#members;
    const { $ref, anyOf } = this.schema;
    // Every reference to one definition gives the same array, which the walk uses as a key.
    if ($ref) return (this.#members = this.of(this.#root.$defs![$ref.slice('#/$defs/'.length)]!).members);
    return (this.#members = anyOf?.flatMap((schema) => this.of(schema).members) ?? [this]);
  }

  get fields(): readonly Field[] {
    if (this.#fields) return this.#fields;
    const required = new Set(this.schema.required);
    return (this.#fields = Object.entries(this.schema.properties ?? {}).map(([key, schema]) => ({
      key,
      rule: this.of(schema),
      isRequired: required.has(key),
      isInherited: key in Object.prototype,
    })));
  }

  get items(): Rule | false {
    return (this.#items ??= this.schema.items !== false && this.of(this.schema.items ?? ANY));
  }

  /** The words for what fits. */
  get expected(): string {
    return (this.#expected ??= `expected ${describe(this.members.map(({ schema }) => schema))}`);
  }

  /** The words for the keys that it allows. */
  get allowed(): string {
    if (this.#allowed) return this.#allowed;
    const { properties = {}, patternProperties = {} } = this.schema;
    const patterns = Object.keys(patternProperties).map((pattern) => `keys matching ${pattern}`);
    const keys = [...Object.keys(properties), ...patterns];
    return (this.#allowed = keys.length > 0 ? `allowed: ${listOf(keys)}` : 'none is allowed');
  }
}

/** The members of every type that these rules may give one property or element. */
export function rulesAt(rules: readonly Rule[], key: Key): Rule[] {
  const inner = rules.flatMap((rule) => {
    const { properties = {}, patternProperties = {}, additionalProperties = ANY } = rule.schema;
    const { prefixItems, suffixItems = [], items = ANY } = rule.schema;
    const [named, ...others] =
      rule.type === 'array'
        ? [prefixItems?.[+key], items, ...suffixItems]
        : (rule.type ?? 'object') === 'object'
          ? [
              fieldOf(properties, `${key}`) as JsonSchema,
              additionalProperties,
              ...Object.values(patternProperties),
            ]
          : [];
    return (named ? [named] : others).flatMap((schema) => (schema ? rule.of(schema).members : []));
  });
  return [...new Set(inner)];
}
