import type { Argument } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { withoutLinks } from '../types/doc-comment.js';
import type { Doc, DocTag } from '../types/model.js';
import { CONSTRAINTS } from '../types/tags.js';
import type { Scan } from './context.js';

/** By what follows `@param`: a name, or a path such as `options.limit`. */
export type ParameterDocs = ReadonlyMap<string, Doc>;

/** What the `@param` tags of a tool's comment say. A constraint belongs to the `@param` before it. */
export function parameterDocs(scan: Scan, doc: Doc | undefined): ParameterDocs {
  const docs = new Map<string, Doc>();
  let tags: DocTag[] | undefined;
  for (const tag of doc?.tags ?? []) {
    if (tag.name === 'param') {
      const [, path = '', text = ''] =
        /^(?:\{[^}]*\}\s*)?\[?([^\s\]=]+)(?:=[^\]]*)?\]?\s*(?:-\s+)?([^]*)$/.exec(tag.text) ?? [];
      docs.set(path, { description: withoutLinks(text), tags: (tags = []) });
    } else if (!CONSTRAINTS.has(tag.name)) {
      tags = undefined;
    } else if (tags) {
      tags.push(tag);
    } else {
      reportIdle(scan, tag, "the tool's own comment");
    }
  }
  return docs;
}

/** `@param options.limit` speaks of the input `limit` only if `options` is destructured, and so has no name. */
export function byInputName(docs: ParameterDocs, isNamed: (name: string) => boolean): ParameterDocs {
  if (docs.size === 0) return docs;
  const inputs = new Map(docs);
  for (const [path, doc] of docs) {
    const [, root, key] = /^([^.]+)\.([^.]+)$/.exec(path) ?? [];
    if (key === undefined || isNamed(root!) || isNamed(key) || docs.has(key)) continue;
    inputs.delete(path);
    inputs.set(key, doc);
  }
  return inputs;
}

/** A constraint under a `@param` that names no input would be lost without a word. */
export function reportUnused(scan: Scan, docs: ParameterDocs, inputs: readonly Argument[]): void {
  for (const [path, { tags }] of docs) {
    if (!inputs.some(({ name }) => name === path))
      for (const tag of tags) reportIdle(scan, tag, `@param ${path}`);
  }
}

function reportIdle(scan: Scan, { name, location }: DocTag, path: string): void {
  const advice = 'Move it to the doc comment of a parameter, a property or a type alias.';
  scan.report(
    diagnostic('invalid_tag', location, { tag: name, path, problem: 'constrains nothing', advice }),
  );
}
