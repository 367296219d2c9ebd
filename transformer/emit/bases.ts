// A class with marked methods and no `@toolset` has no tools of its own, but a subclass in another build inherits them.
// That build sees only declaration files, so the manifest has to say what the markers said.

import type { Manifest, ManifestTool } from '../../runtime/manifest.js';
import { type Link, Linker } from '../check/link.js';
import { checkTool } from '../check/tool.js';
import type { ClassSite, Target, ToolDeclaration, ToolsetDeclaration } from '../declarations.js';
import { isError } from '../diagnostics/diagnostic.js';
import { contractOf } from './contract.js';
import { toolDataOf } from './entry.js';
import { toolsetEntry } from './manifest.js';

/** `tools` are those of the project, which the bases' edges may lead to. */
export function basesOf(classes: readonly ClassSite[], tools: readonly ToolDeclaration[]): Manifest['bases'] {
  const bases = classes.flatMap(({ base }) => base ?? []);
  if (bases.length === 0) return undefined;
  const linker = new Linker([...tools, ...bases.flatMap((base) => base.tools)]);
  return {
    tools: bases.flatMap((base) => base.tools.map((method) => entryOf(base, method, linker))),
    toolsets: bases.map((base) =>
      toolsetEntry(
        base,
        base.tools.map((method) => linker.idOf(method)),
      ),
    ),
  };
}

function entryOf(base: ToolsetDeclaration, method: ToolDeclaration, linker: Linker): ManifestTool {
  const linkTo = (target: Target): Link | undefined => {
    // References by name, and those to this class's own methods, are left for the subclass's build to resolve.
    const anchor = target.kind === 'declared' ? target.anchors[0] : undefined;
    const own = anchor?.startsWith(`${base.anchor}.`)
      ? base.id + anchor.slice(base.anchor.length)
      : undefined;
    const id = target.kind === 'name' ? target.name : own;
    return id
      ? { kind: 'open', id, name: id, isByName: true, sibling: undefined }
      : linker.resolve(target, method);
  };
  const links = new Map(
    method.edges.filter((edge) => 'target' in edge).map((edge) => [edge, linkTo(edge.target)]),
  );
  const tool = checkTool(method);
  // With a type parameter, say, there is no schema yet. The subclass's build then makes it, and reports any fault.
  const contract = tool.diagnostics.some(isError)
    ? {
        input: { published: {}, exact: {}, differ: false },
        output: undefined,
        guard: '',
        data: { parameters: [] },
      }
    : contractOf(tool);
  const { entry } = toolDataOf(tool, contract, linker.idOf(method), links);
  return method.output.kind === 'schema' ? { ...entry, outputSchema: method.output.schema } : entry;
}
