// JSON Schema as compact TypeScript. Somebody else may have written the schema, so nothing about it is assumed.

import { ensure } from '../../maps.js';
import { type Fields, isObject } from '../../schema/kinds.js';

/** What a type cannot say, and a caller should know. */
const NOTED = (
  'format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems ' +
  'maxItems uniqueItems default examples deprecated'
).split(' ');

const PRIMITIVES = ['string', 'number', 'boolean', 'null'];

export function comment(text: string): string {
  return `/** ${text.trim().replaceAll('*/', '*\\/')} */`;
}

export function keyOf(name: string): string {
  return /^[a-z_$][\w$]*$/i.test(name) && name !== 'new' ? name : JSON.stringify(name);
}

/** One schema that is being printed. */
interface Scope {
  readonly root: unknown;
  /** In an outline, how many more levels are shown. An outline has no comments and no aliases. */
  readonly depth?: number;
  /** The alias of each reference. */
  readonly names: Map<string, string>;
}

/** Prints the schemas of several tools, which share the aliases for the parts that they have in common. */
export class TypePrinter {
  readonly aliases: string[] = [];
  readonly #byContent = new Map<string, string>();
  readonly #taken = new Set(['Promise', 'Record']);

  print(root: unknown): string {
    return this.#type(root, { root, names: new Map() });
  }

  /** The fields of the outermost objects, with `any` for what lies deeper. */
  outline(root: unknown): string {
    let text = 'any';
    for (let depth = 2; depth <= 8; depth++) {
      const deeper = this.#type(root, { root, depth, names: new Map() });
      if (deeper.length > 4000 && depth > 2) break;
      text = deeper;
    }
    return text;
  }

  #type(schema: unknown, outer: Scope): string {
    if (!isObject(schema)) return schema === false ? 'never' : 'unknown';
    if ('const' in schema) return JSON.stringify(schema.const);
    if (Array.isArray(schema.enum)) return union(schema.enum.map((value) => JSON.stringify(value)));
    const scope = outer.depth === undefined ? outer : { ...outer, depth: outer.depth - 1 };
    const { $ref, anyOf, oneOf, allOf, not, type = schema.properties && 'object' } = schema;
    if (outer.depth === 0) return PRIMITIVES.includes(type as string) ? (type as string) : 'any';
    if (isObject(not) && Object.keys(not).length === 0) return 'never';

    const each = (list: unknown): string[] => listOf(list).map((one) => this.#type(one, scope));
    const kinds = type ? [type].flat().map((kind) => this.#ofKind(kind, schema, scope)) : [];
    const parts = [
      ...(typeof $ref === 'string' ? [this.#reference($ref, scope)] : []),
      ...[kinds, each(anyOf), each(oneOf)].filter((members) => members[0]).map(union),
      ...each(allOf),
    ].filter((part) => part !== 'unknown');
    const whole = parts.length > 1 ? parts.map(grouped).join(' & ') : (parts[0] ?? 'unknown');
    return schema.nullable === true ? union([whole, 'null']) : whole;
  }

  #ofKind(kind: unknown, schema: Fields, scope: Scope): string {
    if (kind === 'object') return this.#object(schema, scope);
    if (kind === 'integer') return 'number';
    if (kind !== 'array') return PRIMITIVES.includes(kind as string) ? (kind as string) : 'unknown';

    const { items, prefixItems = items, minItems = 0 } = schema;
    const rest = Array.isArray(items) ? schema.additionalItems : items;
    const many = `${grouped(this.#type(rest, scope))}[]`;
    if (!Array.isArray(prefixItems))
      return this.#note(rest, scope) ? `(${this.#noted(rest, scope)})[]` : many;
    const fixed = prefixItems.map(
      (item, at) => `${grouped(this.#type(item, scope))}${at < Number(minItems) ? '' : '?'}`,
    );
    return `[${[...fixed, ...(rest === false ? [] : [`...${many}`])].join(', ')}]`;
  }

  #object(schema: Fields, scope: Scope): string {
    const { properties, required, patternProperties, additionalProperties: others } = schema;
    const fields = Object.entries(isObject(properties) ? properties : {}).map(([name, field]) => {
      const mark = listOf(required).includes(name) ? '' : '?';
      return `${this.#note(field, scope)}${keyOf(name)}${mark}: ${this.#type(field, scope)}`;
    });
    const values = Object.values(isObject(patternProperties) ? patternProperties : {});
    if (others || (others === undefined && !properties && !values[0])) values.push(others);
    if (values.length > 0) {
      const type = fields[0] ? 'unknown' : union(values.map((value) => this.#type(value, scope)));
      fields.push(`[key: string]: ${type}`);
    }
    return fields[0] ? `{ ${fields.join('; ')} }` : '{}';
  }

  #noted(schema: unknown, scope: Scope): string {
    return this.#note(schema, scope) + this.#type(schema, scope);
  }

  #note(schema: unknown, { depth }: Scope): string {
    if (!isObject(schema) || depth !== undefined) return '';
    const tags = NOTED.filter((name) => name in schema).map((name) => {
      const value = schema[name];
      return `@${name} ${name === 'format' || name === 'pattern' ? String(value) : JSON.stringify(value)}`;
    });
    const words = [schema.description, schema.type === 'integer' && '@integer', ...tags];
    const text = words.filter((word) => word && typeof word === 'string').join(' ');
    return text && `${comment(text)} `;
  }

  #reference(ref: string, scope: Scope): string {
    const target = resolve(ref, scope.root);
    if (target === undefined) return 'unknown';
    if (scope.depth !== undefined) return this.#type(target, scope);
    const known = scope.names.get(ref);
    if (known) return known;

    const content = contentOf(ref, scope.root);
    const isNew = !this.#byContent.has(content);
    const name = ensure(this.#byContent, content, () => this.#freeName(ref));
    scope.names.set(ref, name);
    if (isNew) this.aliases.push(`${this.#note(target, scope)}type ${name} = ${this.#type(target, scope)};`);
    return name;
  }

  #freeName(ref: string): string {
    const last = ref.slice(ref.lastIndexOf('/') + 1).replace(/\W+/g, '_');
    const base = last.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/^(?![A-Z])/, 'T');
    let name = base;
    for (let count = 2; this.#taken.has(name); count++) name = base + count;
    this.#taken.add(name);
    return name;
  }
}

function resolve(ref: string, root: unknown): unknown {
  const [start, ...steps] = ref.split('/');
  let found = start === '#' ? root : undefined;
  for (const step of steps) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    found = found && Object.hasOwn(found, key) ? (found as Fields)[key] : undefined;
  }
  return found;
}

/** Equal for two references only if all that they lead to is equal too. */
function contentOf(first: string, root: unknown): string {
  const refs = new Set([first]);
  let content = '';
  for (const ref of refs) {
    const text = JSON.stringify(resolve(ref, root) ?? null);
    for (const [, next] of text.matchAll(/"\$ref":("(?:[^"\\]|\\.)*")/g))
      refs.add(JSON.parse(next!) as string);
    content += ref + text;
  }
  return content;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function union(members: readonly string[]): string {
  return [...new Set(members)].join(' | ') || 'never';
}

function grouped(type: string): string {
  return / [|&] /.test(type) ? `(${type})` : type;
}
