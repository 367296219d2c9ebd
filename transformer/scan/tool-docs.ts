// What a tool's own comment says of the tool and of its inputs.

import { unreadTag } from '../check/tags.js';
import type { Argument } from '../declarations.js';
import { isInstalled } from '../project/locate.js';
import { withoutLinks } from '../types/doc-comment.js';
import { documentedAt, idle } from '../types/field-docs.js';
import type { Doc, DocTag } from '../types/model.js';
import { byParameter, type ParameterDocs } from '../types/parameter-docs.js';
import type { Scan } from './context.js';

/** Providers take no schema of a result, so what `@returns` says goes into the description. */
export function descriptionOf(doc: Doc | undefined): string {
  const returns = doc?.tags.find(({ name }) => name === 'returns')?.text;
  const prose = returns?.replace(/^\{(?!@)(?:[^{}]|\{[^{}]*\})*\}\s*/, '').replace(/^-\s+/, '');
  return [doc?.description, prose && `Returns: ${withoutLinks(prose)}`].filter(Boolean).join('\n\n');
}

/** A constraint in a tool's comment that follows no `@param` is reported. */
export function parameterDocs(scan: Scan, doc: Doc | undefined): ParameterDocs {
  const { docs, strays } = byParameter(doc);
  for (const tag of strays) report(scan, tag, "the tool's own comment");
  return docs;
}

/** `@param options.limit` speaks of the input `limit` only if `options` is destructured, and so has no name. */
export function byInputName(docs: ParameterDocs, isNamed: (name: string) => boolean): ParameterDocs {
  if (docs.size === 0) return docs;
  const inputs = new Map(docs);
  for (const [path, doc] of docs) {
    const [, root, rest, key] = /^([^.[]+)\.(([^.[]+).*)$/.exec(path) ?? [];
    if (rest === undefined || isNamed(root!) || docs.has(rest) || isNamed(key!)) continue;
    inputs.delete(path);
    inputs.set(rest, doc);
  }
  return inputs;
}

/** Gives the fields inside the inputs their `@param`. A constraint that names no input is reported. */
export function withFieldDocs(scan: Scan, docs: ParameterDocs, inputs: readonly Argument[]): Argument[] {
  const result = [...inputs];
  for (const [path, doc] of docs) {
    if (inputs.some(({ name }) => name === path)) continue;
    const [root, ...steps] = path.match(/\[\]|[^.[\]]+/g) ?? [];
    const index = inputs.findIndex(({ name }) => name === root);
    const input = result[index];
    if (input) result[index] = { ...input, type: documentedAt(input.type, steps, doc) };
    else for (const tag of doc.tags) report(scan, tag, `@param ${path}`);
  }
  return result;
}

function report(scan: Scan, tag: DocTag, path: string): void {
  if (!isInstalled(tag.location.source.path)) scan.report(unreadTag(idle(tag), path));
}
