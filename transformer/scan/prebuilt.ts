// A toolset may extend one from a library, whose declaration file has no decorators. Its manifest has the same facts.

import {
  type ClassLikeDeclaration,
  isMethodDeclaration,
  type MethodDeclaration,
  type Node,
} from 'typescript/ast';
import { COMPILED } from '../../runtime/compiled.js';
import type { Dependency, Manifest, ManifestTool, ManifestToolset } from '../../runtime/manifest.js';
import type { Json } from '../../runtime/schema/schema.js';
import { isWrite } from '../check/effects.js';
import type { Behaviour, Edge, Located, Target } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { listed, nameOf } from '../project/syntax.js';
import type { Location } from '../source.js';
import { anchorOf, type Scan } from './context.js';
import type { Level } from './lineage.js';
import type { Markers } from './markers.js';
import { entryOf, prebuiltTool } from './references.js';
import { ownTraits } from './traits.js';

export function prebuiltMarkers(
  scan: Scan,
  owner: ClassLikeDeclaration,
  method: MethodDeclaration,
  location: Location,
): Markers | undefined {
  const entry = prebuiltTool(scan, owner, `.${nameOf(method)}`);
  const manifest = scan.packages.manifestFor(owner.getSourceFile().fileName);
  const toolset = manifest?.toolsets.find(({ id }) => id === entry?.toolset);
  if (!entry || !manifest || !toolset) return undefined;
  const effects = entry.effects ?? ['unknown'];
  const own = Object.entries(entry.metadata ?? {}).filter(
    ([key, value]) => JSON.stringify(toolset.metadata?.[key]) !== JSON.stringify(value),
  );
  return {
    name: { value: entry.name.slice(toolset.prefix ? toolset.prefix.length + 1 : 0), location },
    description: entry.description,
    settings: {
      permissions: entry.permissions,
      // Older manifests lack `declaredReadOnly`, but a read-only tool that writes was only built if it was declared.
      declaresPermissions:
        entry.declaredReadOnly ?? (entry.permissions.join() !== 'read' || effects.some(isWrite)),
      destructive: entry.nonDestructive ? false : entry.destructive || undefined,
      title: entry.title,
      traits: ownTraits(entry, toolset.defaults ?? {}),
      alwaysExecute: entry.alwaysExecute ?? false,
      finalTool: entry.finalTool ?? false,
      tags: entry.tags.filter((tag) => !toolset.tags.includes(tag)),
      metadata: Object.fromEntries(own),
      mcpMeta: entry.mcpMeta,
    },
    edges: entry.dependencies.map((dependency) =>
      edgeOf(dependency, location, (id) => targetOf(manifest, entry, owner, id, location)),
    ),
    preconditions: (entry.preconditions ?? []).map((rule) => ({ rule, reads: [] })),
    dryRunCapable: entry.dryRunCapable ? location : undefined,
    output: entry.outputUnchecked && { schema: entry.outputSchema as Record<string, Json> },
    // The methods of a generic base have the types that the subclass gives them, and its entry may have no schema.
    published: owner.typeParameters || !entry.inputSchema.type ? undefined : entry,
    behaviour: behaviourOf(entry),
    live: { hooks: new Map(), handlers: new Map(), agents: new Map() },
  };
}

export function behaviourOf({ effects = ['unknown'], returnsFetchedText }: ManifestTool): Behaviour {
  return {
    effects: new Map(effects.map((effect) => [effect, []])),
    logged: new Map(),
    returnsFetched: returnsFetchedText ?? false,
    ignoresDryRun: false,
  };
}

/** The entry of a library's toolset. */
export function prebuiltToolset(scan: Scan, owner: Node): ManifestToolset | undefined {
  const toolsets = scan.packages.manifestFor(owner.getSourceFile().fileName)?.toolsets;
  return entryOf(toolsets ?? [], owner, '');
}

/** Warns of a compiled base that no manifest describes. `found` are the methods that became tools. */
export function checkBasesAreKnown(scan: Scan, lineage: readonly Level[], found: ReadonlySet<string>): void {
  const self = lineage[0]!.declaration;
  for (const { declaration } of lineage) {
    const { isDeclarationFile, fileName } = declaration.getSourceFile();
    if (!isDeclarationFile || prebuiltToolset(scan, declaration)) continue;
    const base = nameOf(declaration) ?? 'default';
    const isMissed = (member: Node): boolean => isMethodDeclaration(member) && !found.has(nameOf(member)!);
    if (!listed(declaration.members).some(isMissed)) continue;
    const hasManifest = scan.packages.manifestFor(fileName) !== undefined;
    if (scan.packages.codeFor(fileName).some((code) => hasMarkedMethods(code, base) ?? !hasManifest))
      scan.report(diagnostic('base_without_manifest', scan.symbols.locate(self.name ?? self), { base }));
  }
}

/** Whether the compiled class of that name has marked methods. Gives nothing if it cannot be found, as after minifying. */
function hasMarkedMethods(code: string, name: string): boolean | undefined {
  const isMarked = (text: string): boolean => text.includes(COMPILED) && /\bmarked:\s*\{/.test(text);
  if (!isMarked(code)) return false;
  const heads = [...code.matchAll(/(?:\b([\w$]+) ?= ?)?\bclass\b ?([\w$]*)[^{};\n]*\{/g)];
  const at = heads.findIndex(([, variable, own]) => variable === name || own === name);
  return at < 0 ? undefined : isMarked(code.slice(heads[at]!.index, heads[at + 1]?.index));
}

function targetOf(
  manifest: Manifest,
  consumer: ManifestTool,
  owner: ClassLikeDeclaration,
  id: string,
  location: Location,
): Target {
  const entry = manifest.tools.find((tool) => tool.id === id);
  // A method of an abstract class, which the subclass is to mark.
  if (!entry && id.startsWith(`${consumer.toolset}.`))
    return { kind: 'declared', anchors: [anchorOf(owner) + id.slice(consumer.toolset!.length)], location };
  if (!entry) return id ? { kind: 'name', name: id, location } : { kind: 'declared', anchors: [], location };
  const isSibling = entry.toolset === consumer.toolset;
  return {
    kind: 'prebuilt',
    entry,
    location,
    anchors: isSibling ? [anchorOf(owner) + id.slice(entry.toolset!.length)] : [],
  };
}

function edgeOf(dependency: Dependency, location: Location, target: (id: string) => Target): Edge {
  const at = <T>(value: T): Located<T> => ({ value, location });
  switch (dependency.kind) {
    case 'tool':
      return { ...dependency, arg: at(dependency.arg), target: target(dependency.tool) };
    case 'agent':
    case 'privateData':
      return { ...dependency, arg: at(dependency.arg) };
    case 'interrupt':
      return {
        ...dependency,
        arg: at(dependency.arg),
        inputType: at(dependency.inputType),
        choices: dependency.choices && at(dependency.choices),
      };
    case 'producerReference':
      return {
        ...dependency,
        path: at(dependency.path),
        target: target(dependency.tool),
        from: dependency.from === undefined ? undefined : at(dependency.from),
      };
    default:
      return { ...dependency, target: target(dependency.tool) };
  }
}
