// A shape as TypeScript types, with its descriptions and constraints as doc comments.

import type { Shape } from './shape.js';
import { docComment, indented, LINE_WIDTH, pascalCase, type Style } from './style.js';

export interface TypeContext {
  readonly style: Style;
  readonly anyType: 'any' | 'unknown';
  /** The constant that a bound of this value came from. */
  readonly constantFor: (value: unknown) => string | undefined;
  /** Gives a name that the file does not use yet. */
  readonly unique: (wish: string) => string;
  /** Takes the comments that stood at this field of the schema. */
  readonly commentsAt: (path: readonly string[]) => string;
}

/** The declarations of the type `name`, after those of the aliases that it needs. */
export function typeDeclarations(name: string, root: Shape, context: TypeContext): string[] {
  const { style, unique, commentsAt } = context;
  const declarations: string[] = [];

  function declare(alias: string, shape: Shape, path: readonly string[]): string {
    const type = typeOf(shape, alias, path);
    declarations.push(
      `${docComment(docLines(shape, context))}type ${alias} =${spaced(type)}${style.semicolon}`,
    );
    return alias;
  }

  /** Only a property or an alias can carry a doc comment, so an item or a member that needs one gets an alias. */
  function partOf(shape: Shape, wish: string, path: readonly string[]): string {
    return docLines(shape, context)[0] ? declare(unique(wish), shape, path) : typeOf(shape, wish, path);
  }

  function typeOf(shape: Shape, wish: string, path: readonly string[]): string {
    const { kind, members, properties, prefix, rest } = shape;
    if (kind === 'literal') return style.literal(shape.value);
    if (members) {
      const written = members.map((member) =>
        member === nullableOf(shape) ? typeOf(member, wish, path) : partOf(member, `${wish}Option`, path),
      );
      const line = written.join(' | ');
      if (line.length <= LINE_WIDTH - 20 || nullableOf(shape)) return line;
      return written.map((one) => `\n${style.unit}| ${indented(one, `${style.unit}  `)}`).join('');
    }
    const others = rest && partOf(rest, `${wish}${kind === 'array' ? 'Item' : 'Value'}`, path);
    if (properties) return objectOf(shape, others, wish, path);
    if (kind !== 'array') return kind === 'any' ? context.anyType : kind;
    const list = others && (/^\w+$/.test(others) ? `${others}[]` : `Array<${others}>`);
    if (!prefix) return list!;
    const elements = prefix.map((element, at) => partOf(element, `${wish}${at + 1}`, path));
    return `[${[...elements, ...(list ? [`...${list}`] : [])].join(', ')}]`;
  }

  function objectOf(shape: Shape, others: string | undefined, wish: string, path: readonly string[]): string {
    if (shape.properties!.size === 0) return `Record<string, ${others ?? 'never'}>`;
    const lines = [...shape.properties!].map(([key, field]) => {
      const type = typeOf(field, wish.replace(/Input$/, '') + pascalCase(key), [...path, key]);
      const head = `${style.key(key)}${shape.required!.includes(key) ? '' : '?'}`;
      return `${commentsAt([...path, key])}${docComment(docLines(field, context))}${head}:${spaced(type)}`;
    });
    if (others) lines.push(`[key: string]:${spaced(others)}`);
    return `{\n${lines.map((line) => `${style.unit}${indented(line, style.unit)}${style.semicolon}\n`).join('')}}`;
  }

  declare(name, root, []);
  return declarations;
}

const spaced = (type: string): string => (type.startsWith('\n') ? type : ` ${type}`);

/** The `T` of `T | null`, whose tags can stand on the whole. */
function nullableOf({ members }: Shape): Shape | undefined {
  const present = members?.filter(({ value }) => value !== null);
  return present?.length === 1 ? present[0] : undefined;
}

function docLines(shape: Shape, { constantFor }: TypeContext): string[] {
  const tags = Object.entries({ ...nullableOf(shape)?.tags, ...shape.tags });
  const lines = [
    ...(shape.description?.split('\n') ?? []),
    ...tags.map(([name, value]) => {
      // TypeScript counts a link as a use of the constant.
      const constant = constantFor(value);
      return value === true ? `@${name}` : `@${name} ${constant ? `{@link ${constant}}` : value}`;
    }),
    ...('default' in shape ? [`@default ${JSON.stringify(shape.default)}`] : []),
  ];
  // This keeps the text inside the comment. If it changes the meaning, the comparison with zod finds that.
  return lines.map((line) => line.replaceAll('*/', '*\\/'));
}
