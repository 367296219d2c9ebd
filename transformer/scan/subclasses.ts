// A subclass without a marker of its own has the tools of its base, with their permissions and with its own bodies.

import { type ClassLikeDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import { checkEffects } from '../check/effects.js';
import type { Site, ToolDeclaration } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each } from '../project/requests.js';
import { hasModifier, listed, nameOf } from '../project/syntax.js';
import { scanClass } from './classes.js';
import type { Scan } from './context.js';
import { className, type Level, lineageOf } from './lineage.js';
import { decoratorsOf, isToolify } from './markers.js';
import { prebuiltToolset } from './prebuilt.js';
import { readToolset } from './toolsets.js';

/** Holds each inherited tool to what it declares. All are read again, since an override may be of a helper. */
export function* checkSubclass(scan: Scan, node: ClassLikeDeclaration): Ask<Site[]> {
  if (hasModifier(node, SyntaxKind.AbstractKeyword) || (yield* hasTools(scan, node))) return [];
  const lineage = yield* lineageOf(scan, node);
  for (const { declaration } of lineage.slice(1)) {
    if (!(yield* hasTools(scan, declaration))) continue;
    yield* each(yield* toolsOf(scan, declaration), (tool) => checkInherited(scan, lineage, tool));
    break;
  }
  return [];
}

function* hasTools(scan: Scan, node: ClassLikeDeclaration): Ask<boolean> {
  if (node.getSourceFile().isDeclarationFile) return prebuiltToolset(scan, node) !== undefined;
  return (yield* decoratorsOf(scan, node)).some((use) => use.role === 'toolset' || isToolify(use));
}

/** What is wrong with the base is reported where the base is scanned. */
function* toolsOf(scan: Scan, base: ClassLikeDeclaration): Ask<readonly ToolDeclaration[]> {
  const quiet = { ...scan, report: () => {} };
  if (!base.getSourceFile().isDeclarationFile) {
    const [site] = yield* scanClass(quiet, base);
    return site?.tool ? [site.tool.declaration] : (site?.toolset?.tools ?? []);
  }
  const { prefix } = prebuiltToolset(scan, base)!;
  return (yield* readToolset(quiet, base, undefined, new Map())).tools.map((tool) => ({
    ...tool,
    name: { ...tool.name, value: [prefix, tool.method!.shortName].filter(Boolean).join('_') },
  }));
}

function* checkInherited(scan: Scan, lineage: readonly Level[], tool: ToolDeclaration): Ask<void> {
  const owner = lineage[0]!.declaration;
  const method = tool.method?.name ?? 'run';
  const member = lineage
    .flatMap(({ declaration }) => listed<Node>(declaration.members))
    .find((one) => nameOf(one) === method);
  if (!member || member.getSourceFile().isDeclarationFile) return;
  const behaviour = yield* scan.bodies.read({ owner, method }, tool);
  const place = member.parent === owner ? (member as Node & { name: Node }).name : (owner.name ?? owner);
  const name = { value: tool.name.value, location: scan.symbols.locate(place) };
  const ofBase = new Set(checkEffects(tool).map(({ code }) => code));
  const subclass = className(owner) ?? 'the subclass';
  const markers = tool.method ? `@toolset to ${subclass}, and to its ${method}` : `to ${subclass}`;
  const fix = `Add ${markers} \`@toolify({ permissions: ['write'] })\`, or \`['read']\` if the call is harmless. Or declare the permissions in the base class.`;
  for (const found of checkEffects({ ...tool, name, behaviour, optionSlot: undefined })) {
    if (!ofBase.has(found.code)) scan.report(found.code === 'undeclared_effect' ? { ...found, fix } : found);
  }
  if (behaviour.ignoresDryRun && !tool.behaviour.ignoresDryRun)
    scan.report(diagnostic('dry_run_ignored', name.location, { tool: name.value }));
}
