// A server's JSON Schema as TypeScript. What a type cannot say is left to the server, which checks it anyway.

import { type Fields, isObject } from '../../../runtime/schema/kinds.js';

const BOUNDS: Readonly<Record<string, readonly string[]>> = {
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'],
  integer: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'],
  string: ['minLength', 'maxLength'],
  array: ['minItems', 'maxItems'],
};

/** Declares the types of one file. */
export class TypeWriter {
  readonly declarations: string[] = [];
  readonly #names = new Set<string>();

  constructor(reserved: readonly string[]) {
    for (const name of reserved) this.#names.add(name);
  }

  /** Declares `root` and all that it refers to, and gives its name. */
  declare(wanted: string, root: Fields): string {
    const references = new Map<string, string>();
    const named = (pointer: string, wish: string): string => {
      const known = references.get(pointer);
      if (known) return known;
      const name = this.#unique(wish);
      references.set(pointer, name);
      const target = resolve(root, pointer);
      // An alias may not be just itself.
      const isLoop = isObject(target) && references.has(String(target.$ref));
      this.declarations.push(`export type ${name} = ${isLoop ? 'unknown' : typeOf(target, '', refer)};`);
      return name;
    };
    const refer = (pointer: string): string =>
      pointer.startsWith('#') ? named(pointer, `${wanted} ${pointer.split('/').at(-1)}`) : 'unknown';
    return named('#', wanted);
  }

  #unique(words: string): string {
    const base = identifierOf(
      words.replace(/(?:^|[^a-z\d]+)([a-z\d]?)/gi, (_, first: string) => first.toUpperCase()),
    );
    return uniqueIn(this.#names, base);
  }
}

export function identifierOf(name: string): string {
  return name.replace(/\W/g, '_').replace(/^(?=\d|$)/, '_');
}

export function uniqueIn(taken: Set<string>, base: string): string {
  let name = base;
  for (let count = 2; taken.has(name); count++) name = base + count;
  taken.add(name);
  return name;
}

function resolve(root: Fields, pointer: string): unknown {
  const steps = pointer.split('/').slice(1);
  return steps.reduce<unknown>(
    (outer, step) => (outer as Fields | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

function typeOf(schema: unknown, indent: string, refer: (pointer: string) => string): string {
  if (!isObject(schema)) return 'unknown';
  const inner = (one: unknown, depth = indent): string => typeOf(one, depth, refer);
  if (typeof schema.$ref === 'string') return refer(schema.$ref);
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values) && values.length > 0 && values.every((value) => Object(value) !== value))
    return values.map((value) => JSON.stringify(value)).join(' | ');

  if (isObject(schema.properties) && Object.keys(schema.properties).length > 0) {
    const required = [schema.required].flat();
    const deeper = `${indent}  `;
    const lines = Object.entries(schema.properties).map(([name, property]) => {
      const key = /^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name);
      return `${commentOf(property, deeper)}${deeper}${key}${required.includes(name) ? '' : '?'}: ${inner(property, deeper)};`;
    });
    if (schema.additionalProperties) lines.push(`${deeper}[key: string]: unknown;`);
    return `{\n${lines.join('\n')}\n${indent}}${[schema.type].flat().includes('null') ? ' | null' : ''}`;
  }
  const members = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(members) && members.length > 0)
    return [...new Set(members.map((one) => inner(one)))].join(' | ');
  if (Array.isArray(schema.allOf) && schema.allOf.length > 0)
    return schema.allOf.map((one) => `(${inner(one)})`).join(' & ');

  const kinds = [schema.type].flat().map((type) => {
    if (type === 'array') return `Array<${schema.prefixItems ? 'unknown' : inner(schema.items)}>`;
    if (type === 'object') return `{ [key: string]: ${inner(schema.additionalProperties)} }`;
    if (type === 'integer') return 'number';
    return ['string', 'number', 'boolean', 'null'].includes(type as string) ? type : 'unknown';
  });
  return kinds.join(' | ') || 'unknown';
}

/** The server's words stay words: they can neither end the comment nor begin a tag. */
function commentOf(schema: unknown, indent: string): string {
  if (!isObject(schema)) return '';
  const { description, type } = schema;
  const prose =
    typeof description === 'string' ? description.replaceAll('*/', '*\\/').replace(/(?<!\w)@/g, '\\@') : '';
  const isOpen =
    typeof type === 'string' &&
    !schema.enum &&
    !schema.$ref &&
    !('const' in schema) &&
    !(schema.anyOf ?? schema.oneOf ?? schema.allOf);
  const bounds = isOpen && Object.hasOwn(BOUNDS, type) ? BOUNDS[type]! : [];
  const lines = [
    ...(prose ? prose.split(/\r\n|[\n\r\u2028\u2029]/) : []),
    ...(isOpen && type === 'integer' ? ['@integer'] : []),
    ...bounds.flatMap((bound) =>
      Number.isFinite(schema[bound]) ? `@${bound} ${schema[bound] as number}` : [],
    ),
  ];
  if (lines.length < 2) return lines[0] ? `${indent}/** ${lines[0]} */\n` : '';
  return `${indent}/**\n${lines.map((line) => `${indent} * ${line}\n`).join('')}${indent} */\n`;
}
