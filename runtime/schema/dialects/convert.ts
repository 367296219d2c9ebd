import { isAny, literalsOf } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import { excessesOf, refusalOf } from './refusals.js';
import { childrenOf, CONSTRAINTS, cyclesOf, enforces, nameOf, type Target } from './rules.js';

export interface DialectNote {
  /** `lost`: only described to the model, and validated here. `refused`: the tool cannot be strict. */
  readonly kind: 'refused' | 'lost';
  /** As in `order.items[].price`; empty for the whole input. */
  readonly path: string;
  readonly message: string;
}

export interface Dialect {
  readonly schema: JsonSchema;
  readonly strict: boolean;
  readonly notes: readonly DialectNote[];
}

type Draft = { -readonly [Keyword in keyof JsonSchema]: JsonSchema[Keyword] };

/** A tool's input schema as a provider takes it. The result shares nothing with `schema`. */
export function toDialect(schema: JsonSchema, target: Target, isForeign?: boolean): Dialect {
  // Only the compiler's keywords can be converted, and only its tools undo what strict mode does to arguments.
  if (isForeign) return { schema: structuredClone(schema), strict: false, notes: [] };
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

  constructor(root: JsonSchema, target: Target, requiresAll: boolean) {
    this.#root = root;
    this.#target = target;
    this.#requiresAll = requiresAll;
    this.#cycles =
      target === 'openai' ? new Set() : cyclesOf(root, target === 'gemini' ? requiredChildrenOf : childrenOf);
  }

  convert(): Dialect {
    const schema = this.#schema(this.#root, '');
    if (schema.type !== 'object') this.#note('refused', '', 'the input must be one object');
    if (this.#definitions.size > 0) schema.$defs = Object.fromEntries(this.#definitions);
    if (this.#target !== 'gemini')
      for (const excess of excessesOf(schema, this.#target)) this.#note('refused', '', excess);
    const notes = [...this.#notes.values()];
    return { schema, strict: notes.every(({ kind }) => kind !== 'refused'), notes };
  }

  #note(kind: DialectNote['kind'], path: string, message: string): void {
    this.#notes.set(`${path} ${message}`, { kind, path, message });
  }

  #schema(source: JsonSchema, path: string): Draft {
    const target = this.#target;
    const remarks: string[] = [];
    const lose = (what: string): void => {
      remarks.push(what);
      this.#note('lost', path, what);
    };
    const refusal = target !== 'gemini' && refusalOf(source);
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
      if (enforces(target, keyword, source)) Object.assign(draft, { [keyword]: value });
      else lose(`${keyword}: ${value}`);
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
      const message = isGemini ? 'recursion through required properties' : 'recursion in strict mode';
      if (this.#definitions.get(name) === IN_PROGRESS) {
        this.#note('refused', path, `${message} is not supported`);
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
    const types = [...new Set(literals.map((one) => (one === null ? 'null' : (typeof one as 'string'))))];
    const isListable = (type: string): boolean =>
      this.#target !== 'gemini' || type === 'string' || type === 'number';
    const members = types.map((type): JsonSchema => {
      const values = literals.filter((one) => one !== null && typeof one === type);
      if (type === 'null') return { type };
      if (isListable(type)) return { type, enum: values };
      if (values.length === 1) lose(`must be ${JSON.stringify(values[0])}`);
      return { type };
    });
    if (members.length > 1) draft.anyOf = members;
    else Object.assign(draft, members[0], source.type && { type: source.type });
  }

  #object(source: JsonSchema, path: string, draft: Draft, lose: (what: string) => void): void {
    const { properties = {}, required = [], patternProperties = {}, additionalProperties = {} } = source;
    draft.properties = Object.fromEntries(
      Object.entries(properties).map(([key, type]) => {
        const converted = this.#schema(type, path ? `${path}.${key}` : key);
        return [key, this.#requiresAll && !required.includes(key) ? nullable(converted) : converted];
      }),
    );
    draft.required = this.#requiresAll ? Object.keys(properties) : [...required];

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
  }

  #array(source: JsonSchema, path: string, draft: Draft, lose: (what: string) => void): void {
    const { prefixItems = [], suffixItems = [], items = {} } = source;
    const rest = [...(items ? [items] : []), ...suffixItems];
    const keepsPrefix = this.#target === 'gemini' && prefixItems.length > 0;
    if (keepsPrefix)
      draft.prefixItems = prefixItems.map((one, index) => this.#schema(one, `${path}[${index}]`));
    const elements = keepsPrefix ? rest : [...prefixItems, ...rest];
    // An array that must be empty still needs a type for its items.
    if (elements.length > 0 || !keepsPrefix)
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

function labelOf(schema: JsonSchema): string {
  if (schema.$ref) return nameOf(schema.$ref);
  const options = schema.anyOf?.map(labelOf) ?? literalsOf(schema)?.map((one) => JSON.stringify(one));
  return options?.join(' | ') ?? schema.format ?? schema.type ?? 'any';
}

/** The model sends `null` to leave the property out, and `readArguments` takes it so. */
function nullable({ description, ...schema }: JsonSchema): JsonSchema {
  const members = schema.anyOf ?? [schema];
  const anyOf = members.some(({ type }) => type === 'null')
    ? members
    : [...members, { type: 'null' as const }];
  return description ? { anyOf, description } : { anyOf };
}
