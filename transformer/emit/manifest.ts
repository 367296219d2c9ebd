import type { Manifest, ManifestTool, ManifestToolset } from '../../runtime/manifest.js';
import type { ToolsetDeclaration } from '../declarations.js';
import { memoize } from '../memoize.js';

export function toolsetEntry(toolset: ToolsetDeclaration, tools: readonly string[]): ManifestToolset {
  const { id, name, prefix, description, tags, requireMarker, metadata, defaults, provider } = toolset;
  const preconditions = toolset.preconditions.map(({ rule, reads }) => ({
    rule,
    reads: [...new Set(reads.map(({ value }) => value))],
  }));
  return {
    id,
    name,
    prefix,
    description,
    tags,
    requireMarker,
    ...(Object.keys(metadata).length > 0 && { metadata }),
    ...(Object.keys(defaults).length > 0 && { defaults }),
    ...(preconditions.length > 0 && { preconditions }),
    ...(provider && { provider }),
    tools: tools.toSorted(),
  };
}

/** By code unit, as a locale would differ between machines. */
function byId(a: { readonly id: string }, b: { readonly id: string }): number {
  return a.id < b.id ? -1 : Number(a.id > b.id);
}

export function manifestOf(
  tools: readonly ManifestTool[],
  toolsets: readonly ManifestToolset[],
  bases?: Manifest['bases'],
): Manifest {
  return {
    version: 1,
    tools: tools.toSorted(byId),
    toolsets: toolsets.toSorted(byId),
    ...(bases && { bases: { tools: bases.tools.toSorted(byId), toolsets: bases.toolsets.toSorted(byId) } }),
  };
}

/** Wrapping an entry in two arrays gives it the indentation that it has in the file. The slice removes their brackets. */
const textOf = memoize((entry: object) => JSON.stringify([[entry]], null, 2).slice(6, -6));

/** The text of the file. A rebuild writes only the entries that changed. */
export function manifestText({ version, tools, toolsets, bases }: Manifest): string {
  const list = (entries: readonly object[]): string =>
    entries.length === 0 ? '[]' : `[\n${entries.map((entry) => textOf(entry)).join(',\n')}\n  ]`;
  const rest = bases ? `,${JSON.stringify({ bases }, null, 2).slice(1, -2)}` : '';
  return `{\n  "version": ${version},\n  "tools": ${list(tools)},\n  "toolsets": ${list(toolsets)}${rest}\n}\n`;
}
