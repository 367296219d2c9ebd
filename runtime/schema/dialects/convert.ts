import { isAny, literalsOf } from '../kinds.js';
import type { JsonSchema, JsonType } from '../schema.js';
import { foreignDialect } from './foreign.js';
import { type Aliases, keyFor } from './names.js';
import { allowsNull, type Excess, excessesOf, refusalOf } from './refusals.js';
import { childrenOf, CONSTRAINTS, cyclesOf, enforces, nameOf, type Target } from './rules.js';

export interface DialectNote {
  /** `lost`: described to the model, and validated here. `refused`: the tool cannot be strict. */
  readonly kind: 'refused' | 'lost' | 'renamed';
  /** As in `order.items[].price`; empty for the whole input. */
  readonly path: string;
  /** The words that describe what is lost, a `Refusal`, or the alias. */
  readonly message: string;
  readonly excess?: Excess;
}

export interface Dialect {
  readonly schema: JsonSchema;
  readonly strict: boolean;
  readonly notes: readonly DialectNote[];
  readonly aliases: Aliases;
}

type Draft = { -readonly [Keyword in keyof JsonSchema]: JsonSchema[Keyword] };

/** A tool's input schema as a provider takes it. The result shares nothing with `schema`. */
export function toDialect(schema: JsonSchema, target: Target, isForeign?: boolean): Dialect {
  return (isForeign ? foreignDialect : compiledDialect)(schema, target);
}

/** As `toDialect`, for a schema that the compiler wrote. */
export function compiledDialect(schema: JsonSchema, target: Target): Dialect {
  const first = new Converter(schema, target, target === 'openai').convert();
  if (first.strict || target !== 'openai') return first;
  // Outside strict mode an optional property can simply be optional.
  return { ...first, schema: new Converter(schema, target, false).convert().schema };
}

const requiredChildrenOf = (schema: JsonSchema): JsonSchema[] =>
  schema.type === 'object'
    ? (schema.required ?? []).map((key) => schema.properties![key]!)
    : childrenOf(schema);

class Converter {
  readonly #root: JsonSchema;
  readonly #target: Target;
  readonly #requiresAll: boolean;
  /** The definitions whose recursion the provider refuses. */
  readonly #cycles: ReadonlySet<string>;
  readonly #definitions = new Map<string, JsonSchema>();
  readonly #notes = new Map<string, DialectNote>();
  readonly #aliases = new Map<string, string>();

  constructor(root: JsonSchema, target: Target, requiresAll: boolean) {
    this.#root = root;
    this.#target = target;
    this.#requiresAll = requiresAll;
    this.#cycles =
      target === 'openai' ? new Set() : cyclesOf(root, target === 'gemini' ? requiredChildrenOf : childrenOf);
  }

  convert(): Dialect {
    const schema = this.#schema(this.#root, '');
    if (schema.type !== 'object') this.#note('refused', '', 'root');
    if (this.#definitions.size > 0) schema.$defs = Object.fromEntries(this.#definitions);
    if (this.#target !== 'gemini')
      for (const excess of excessesOf(schema, this.#target)) this.#note('refused', '', excess[0], excess);
    const notes = [...this.#notes.values()];
    return {
      schema,
      strict: notes.every(({ kind }) => kind !== 'refused'),
      notes,
      aliases: [...this.#aliases],
    };
  }

  #note(kind: DialectNote['kind'], path: string, message: string, excess?: Excess): void {
    this.#notes.set(`${path} ${message}`, { kind, path, message, excess });
  }

  #schema(source: JsonSchema, path: string, remarks: string[] = []): Draft {
    const target = this.#target;
    const lose = (what: string): void => {
      remarks.push(what);
      this.#note('lost', path, what);
    };
    const refusal = target !== 'gemini' && refusalOf(source, target);
    if (refusal) this.#note('refused', path, refusal);

    const draft: Draft = source.type ? { type: source.type } : {};
    if (source.$ref) this.#reference(source.$ref, path, draft, remarks);
    if (source.anyOf) draft.anyOf = source.anyOf.map((member) => this.#schema(member, path));
    if (source.not) lose(source.not.type ? 'not null' : 'must be left out');
    this.#literals(source, draft, lose);
    if (source.type === 'object') this.#object(source, path, draft, lose);
    if (source.type === 'array') this.#array(source, path, draft, lose);

    for (const keyword of CONSTRAINTS) {
      const value = source[keyword];
      if (value === undefined || value === false || (keyword === 'format' && value === 'password')) continue;
      const isKept = enforces(target, keyword, source);
      if (isKept) Object.assign(draft, { [keyword]: value });
      // Version 3 of Google's SDK drops every bound.
      if (!isKept || (target === 'gemini' && keyword !== 'format')) lose(`${keyword}: ${value}`);
    }
    if (source.default !== undefined) remarks.push(`default: ${JSON.stringify(source.default)}`);
    if (source.examples) remarks.push(`examples: ${JSON.stringify(source.examples)}`);
    if (source.deprecated) remarks.push('deprecated');

    const description = [source.description, remarks.length > 0 && `(${remarks.join('; ')})`]
      .filter(Boolean)
      .join(' ');
    if (!description) return draft;
    // OpenAI and Gemini allow nothing beside a reference.
    return draft.$ref && target !== 'anthropic' ? { anyOf: [draft], description } : { ...draft, description };
  }

  #reference(reference: string, path: string, draft: Draft, remarks: string[]): void {
    const name = nameOf(reference);
    const definition = this.#root.$defs![name]!;
    if (this.#cycles.has(name)) {
      const isGemini = this.#target === 'gemini';
      if (this.#definitions.get(name) === IN_PROGRESS) {
        this.#note('refused', path, 'cycle');
        // Gemini has no laxer mode, so the cycle is cut where it closes.
        if (isGemini) {
          if (definition.type) draft.type = definition.type;
          remarks.push(`a ${name}, of the same shape as the one that holds it`);
          return;
        }
      }
    }
    draft.$ref = reference;
    if (this.#definitions.has(name)) return;
    this.#definitions.set(name, IN_PROGRESS);
    this.#definitions.set(name, this.#schema(definition, path));
  }

  #literals(source: JsonSchema, draft: Draft, lose: (what: string) => void): void {
    const literals = literalsOf(source);
    if (!literals) return;
    const types = [...new Set(literals.map((one) => (one === null ? 'null' : (typeof one as JsonType))))];
    const members = types.map((type): JsonSchema => {
      const values = literals.filter((one) => one !== null && typeof one === type);
      if (type === 'null') return { type };
      if (this.#target !== 'gemini' || (type !== 'boolean' && !values.includes('')))
        return { type, enum: values };
      if (type !== 'boolean' || values.length === 1)
        lose(`must be ${values.map((one) => JSON.stringify(one)).join(' or ')}`);
      return { type };
    });
    if (members.length > 1) draft.anyOf = members;
    else Object.assign(draft, members[0], source.type && { type: source.type });
  }

  #object(source: JsonSchema, path: string, draft: Draft, lose: (what: string) => void): void {
    const { properties = {}, required = [], patternProperties = {}, additionalProperties = {} } = source;
    draft.properties = Object.fromEntries(
      Object.entries(properties).map(([key, type]) => {
        const at = path ? `${path}.${key}` : key;
        const alias = keyFor(key, this.#target);
        if (alias !== key) {
          this.#aliases.set(key, alias);
          this.#note('renamed', at, alias);
        }
        const converted = this.#schema(type, at, alias === key ? [] : [`stands for ${key}`]);
        if (!this.#requiresAll || required.includes(key)) return [alias, converted];
        if (allowsNull(type, this.#root)) this.#note('refused', at, 'null');
        return [alias, nullable(converted)];
      }),
    );
    draft.required = this.#requiresAll
      ? Object.keys(properties)
      : required.map((key) => keyFor(key, this.#target));

    const patterns = Object.keys(patternProperties);
    if (patterns.length > 0) {
      const subject = additionalProperties ? 'the type of keys that match' : 'other keys must match';
      lose(`${subject} ${patterns.join(' or ')}`);
    }
    const others = [
      ...Object.values(patternProperties),
      ...(additionalProperties ? [additionalProperties] : []),
    ];
    draft.additionalProperties = others.length > 0 && this.#either(others, `${path}[]`);
    if (this.#target !== 'gemini' || others.length === 0) return;
    // Version 3 of Google's SDK drops the type of other keys, and Gemini refuses the empty list that is left.
    if (Object.keys(properties).length === 0) delete draft.properties;
    lose(`values of other keys: ${others.map((one) => spelledOut(one, this.#root)).join(' or ')}`);
  }

  #array(source: JsonSchema, path: string, draft: Draft, lose: (what: string) => void): void {
    const { prefixItems = [], suffixItems = [], items = {} } = source;
    const elements = [...prefixItems, ...(items ? [items] : []), ...suffixItems];
    // An array that must be empty still needs a type for its items.
    draft.items = elements.length > 0 ? this.#either(elements, `${path}[]`) : { type: 'string' };
    if (new Set(elements.map((one) => JSON.stringify(one))).size > 1) {
      const order = [
        ...prefixItems.map(labelOf),
        ...(items ? [`...${labelOf(items)}`] : []),
        ...suffixItems.map(labelOf),
      ];
      lose(`items in the order [${order.join(', ')}]`);
    }
  }

  #either(sources: readonly JsonSchema[], path: string): JsonSchema {
    const distinct = [...new Map(sources.map((one) => [JSON.stringify(one), one])).values()];
    return this.#schema(
      distinct.find(isAny) ?? (distinct.length > 1 ? { anyOf: distinct } : distinct[0]!),
      path,
    );
  }
}

const IN_PROGRESS: JsonSchema = {};

/** The model sends `null` to leave the property out, and `readArguments` takes it so. */
function nullable({ description, ...schema }: JsonSchema): JsonSchema {
  const anyOf = [...(schema.anyOf ?? [schema]), { type: 'null' as const }];
  return description ? { anyOf, description } : { anyOf };
}

/** A type in words, for a description. */
function labelOf(schema: JsonSchema): string {
  if (schema.$ref) return nameOf(schema.$ref);
  const options = schema.anyOf?.map(labelOf) ?? literalsOf(schema)?.map((one) => JSON.stringify(one));
  return options?.join(' | ') ?? schema.format ?? schema.type ?? 'any';
}

/** As JSON that stands alone: each definition is written out where it is first used. */
function spelledOut(schema: JsonSchema, root: JsonSchema): string {
  const written = new Set<string>();
  return JSON.stringify(schema, (_, node: JsonSchema | null) => {
    const title = typeof node?.$ref === 'string' && nameOf(node.$ref);
    if (!title || written.has(title)) return node;
    written.add(title);
    return { title, ...root.$defs![title] };
  });
}
