import { withoutLinks } from './doc-comment.js';
import { type Doc, type DocTag, UNREAD } from './model.js';
import { CONSTRAINTS } from './tags.js';

/** By what follows `@param`: a name, or a path such as `options.limit`. */
export type ParameterDocs = ReadonlyMap<string, Doc>;

const PARAM =
  /^(?:\{(?:[^{}]|\{[^{}]*\})*\}\s*)?\[?((?:\[\]|[^\s\]=:])+)(?:=[^\]]*)?\]?:?\s*(?:-\s+)?([^]*)$/;

/** The path and the prose of a `@param`. */
export function partsOf({ text }: DocTag): [path: string, prose: string] {
  const [, path = '', prose = ''] = PARAM.exec(text) ?? [];
  return [path, prose];
}

/** What the `@param` tags of a comment say. A constraint belongs to the `@param` before it, or else is a stray. */
export function byParameter(doc: Doc | undefined): { docs: ParameterDocs; strays: DocTag[] } {
  const docs = new Map<string, { description: string; tags: DocTag[] }>();
  const strays: DocTag[] = [];
  let tags = strays;
  for (const tag of doc?.tags ?? []) {
    if (tag.name === 'param') {
      const [path, prose] = partsOf(tag);
      const known = docs.get(path);
      tags = known?.tags ?? [];
      docs.set(path, { description: known?.description || withoutLinks(prose), tags });
    } else if (tag.name === UNREAD || CONSTRAINTS.has(tag.name)) {
      tags.push(tag);
    } else if (!/^(default|example)/.test(tag.name)) {
      // A default or an example between two constraints does not end their `@param`.
      tags = strays;
    }
  }
  return { docs, strays };
}
