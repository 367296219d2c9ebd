import { diagnostic } from '../diagnostics/diagnostic.js';
import { withoutLinks } from '../types/doc-comment.js';
import type { Doc, DocTag } from '../types/model.js';
import { CONSTRAINTS } from '../types/tags.js';
import type { Scan } from './context.js';

export type ParameterDocs = ReadonlyMap<string, Doc>;

export function descriptionOf(doc: Doc | undefined): string {
  return doc?.description || (doc?.tags.find(({ name }) => name === 'description')?.text ?? '');
}

/** What the `@param` tags of a tool's comment say. A constraint belongs to the `@param` before it. */
export function parameterDocs(scan: Scan, doc: Doc | undefined): ParameterDocs {
  const docs = new Map<string, Doc>();
  let tags: DocTag[] | undefined;
  for (const tag of doc?.tags ?? []) {
    if (tag.name === 'param') {
      const [, path = '', text = ''] =
        /^(?:\{[^}]*\}\s*)?\[?([^\s\]=]+)(?:=[^\]]*)?\]?\s*(?:-\s+)?([^]*)$/.exec(tag.text) ?? [];
      docs.set(path.split('.').at(-1)!, { description: withoutLinks(text), tags: (tags = []) });
    } else if (!CONSTRAINTS.has(tag.name)) {
      tags = undefined;
    } else if (tags) {
      tags.push(tag);
    } else {
      const advice = 'Move it to the doc comment of a parameter, a property or a type alias.';
      scan.report(
        diagnostic('invalid_tag', tag.location, {
          tag: tag.name,
          path: "the tool's own comment",
          problem: 'constrains nothing',
          advice,
        }),
      );
    }
  }
  return docs;
}
