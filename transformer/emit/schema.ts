import { explain } from '../../runtime/schema/walk.js';
import type { Json, JsonSchema } from '../../runtime/schema/schema.js';
import { memoize } from '../memoize.js';
import type { DocTag, TypeModel } from '../types/model.js';
import { tagValues } from '../types/tags.js';
import { Shapes, type Side } from './schema-shapes.js';
import type { Shape, Use, Writer } from './shape.js';

export interface Schemas {
  /** Standard JSON Schema, with descriptions. */
  readonly published: JsonSchema;
  /** What the runtime enforces: without prose, and with the keywords that only it knows. */
  readonly exact: JsonSchema;
  /** Whether `published` would not do in place of `exact`. */
  readonly differ: boolean;
}

export function schemasOf(type: TypeModel, side?: Side): Schemas {
  const shapes = new Shapes(side);
  const root = shapes.use(type);
  const names = definitionNames(shapes, root);
  return {
    published: write(root, names, false),
    exact: write(root, names, true),
    differ: shapes.hasUnpublished,
  };
}

export function exactSchemaOf(type: TypeModel): JsonSchema {
  const shapes = new Shapes();
  const root = shapes.use(type);
  return write(root, definitionNames(shapes, root), true);
}

/** What the text of a `@default` or an `@example` means, if that is a value of the type. */
export const fittingValue: (tag: DocTag, type: TypeModel) => Json | undefined = memoize(
  (tag: DocTag, type: TypeModel) => {
    const schema = exactSchemaOf(type);
    return tagValues(tag).find((value) => explain(schema, value).length === 0);
  },
  (_tag, type) => [type],
);

/** Above this many nodes, repeated parts are shared too: written out, they would grow exponentially. */
const MAX_INLINED = 5000;
const MIN_SHARED = 4;

function definitionNames(shapes: Shapes, root: Use): Map<Shape, string> {
  const { shared } = shapes;
  const size = shared.reduce((sum, shape) => sum + (shape.isRecursive ? shape.size : 0), root.shape.size);
  const names = new Map<Shape, string>();
  const taken = new Set<string>();
  for (const shape of shared) {
    if (!shape.isRecursive && !(size > MAX_INLINED && shape.uses > 1 && shape.size >= MIN_SHARED)) continue;
    const base = shape.name?.replace(/[^\w$]|^_/g, '') || 'Type';
    let name = base;
    for (let count = 2; taken.has(name); count += 1) name = base + count;
    taken.add(name);
    names.set(shape, name);
  }
  return names;
}

function write(root: Use, names: ReadonlyMap<Shape, string>, isExact: boolean): JsonSchema {
  const referred = new Set<Shape>();
  const describe = (schema: JsonSchema, use: Use): JsonSchema =>
    isExact || (use.docs.length === 0 && !use.legend)
      ? schema
      : Object.assign({}, schema, annotationsOf(use));
  const writer: Writer = {
    isExact,
    write(use) {
      const name = names.get(use.shape);
      if (name !== undefined) referred.add(use.shape);
      return describe(name === undefined ? use.shape.body!.render(writer) : { $ref: `#/$defs/${name}` }, use);
    },
  };
  // The root is always written in place, as providers and MCP want to see its type.
  const schema = describe(root.shape.body!.render(writer), root);
  const definitions: [string, JsonSchema][] = [];
  for (const shape of referred) definitions.push([names.get(shape)!, shape.body!.render(writer)]);
  return definitions.length === 0 ? schema : { ...schema, $defs: Object.fromEntries(definitions) };
}

/** The outermost comment that says a thing wins. */
function annotationsOf({ docs, legend, type }: Use): JsonSchema {
  const prose = (more?: string | false): JsonSchema => {
    const parts = [docs.find((doc) => doc.description)?.description, legend, more].filter(Boolean);
    return parts.length > 0 ? { description: parts.join('\n') } : {};
  };
  if (docs.every(({ tags }) => tags.length === 0)) return prose();
  const tagsNamed = (...names: string[]): DocTag[] =>
    docs.flatMap((doc) => doc.tags.filter((tag) => names.includes(tag.name)));
  const valuesOf = (...names: string[]): Json[] =>
    tagsNamed(...names)
      .map((tag) => fittingValue(tag, type))
      .filter((value) => value !== undefined);
  const [fallback] = valuesOf('default', 'defaultValue');
  const examples = valuesOf('example');
  // TSDoc lets `@defaultValue` be a sentence.
  const [sentence] = tagsNamed('defaultValue');
  return {
    ...prose(fallback === undefined && sentence && `Default: ${sentence.text}`),
    ...(fallback !== undefined && { default: fallback }),
    ...(examples.length > 0 && { examples }),
    ...(tagsNamed('deprecated').length > 0 && { deprecated: true }),
  };
}
