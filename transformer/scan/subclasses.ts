// A subclass has the tools of its base, with their permissions and with its own bodies. Whoever wrote the base has
// vouched for none of those bodies.

import { type ClassLikeDeclaration, isDecorator, type Node, SyntaxKind } from 'typescript/ast';
import type { ManifestTool } from '../../runtime/manifest.js';
import { checkEffects } from '../check/effects.js';
import type { Behaviour, Site, ToolDeclaration } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Hook, Tool } from '../effects/index.js';
import { type Ask, each } from '../project/requests.js';
import { hasModifier, listed, modifiersOf, nameOf } from '../project/syntax.js';
import type { Location } from '../source.js';
import { scanClass } from './classes.js';
import type { Scan } from './context.js';
import { className, lineageOf } from './lineage.js';
import { decoratorsOf, isToolify } from './markers.js';
import { behaviourOf, prebuiltToolset } from './prebuilt.js';
import { prebuiltTool } from './references.js';
import { checksOf, defaultsOf, readToolset } from './toolsets.js';

type Inherited = Tool & Pick<ToolDeclaration, 'name' | 'method' | 'permissions' | 'behaviour'>;

interface Subclass {
  readonly node: ClassLikeDeclaration;
  /** It has `@toolset`, so its tools are also read as its own. */
  readonly isToolset: boolean;
  /** The default that its `@toolset` gives. */
  readonly permissions: readonly string[] | undefined;
  /** The nearest of its bases that has tools. */
  readonly base: ClassLikeDeclaration;
  /** Its own members and those of the classes between it and `base`, the nearest first. */
  readonly added: readonly Node[];
  readonly inherited: readonly Node[];
  /** The names of the members, other than tools, with which it replaces a library's. */
  readonly helpers: readonly string[];
  /** Of the preconditions that it adds. */
  readonly checks: readonly Hook[];
}

const isInLibrary = (node: Node): boolean => node.getSourceFile().isDeclarationFile;

const onlyReads = (permissions: readonly string[]): boolean => permissions.join() === 'read';

const membersOf = (classes: readonly ClassLikeDeclaration[]): Node[] =>
  classes
    .flatMap(({ members }) => listed<Node>(members))
    .filter((member) => nameOf(member) && !hasModifier(member, SyntaxKind.StaticKeyword));

/** Holds each inherited tool to what it declares. All are read again, since an override may be of a helper. */
export function* checkSubclass(scan: Scan, node: ClassLikeDeclaration): Ask<Site[]> {
  const markers = yield* decoratorsOf(scan, node);
  if (hasModifier(node, SyntaxKind.AbstractKeyword) || markers.some(isToolify)) return [];
  const isToolset = markers.some(({ role }) => role === 'toolset');
  const lineage = yield* lineageOf(scan, node);
  const classes = lineage.map(({ declaration }) => declaration);
  for (const [at, base] of classes.entries()) {
    const hasMarkedMethods = isToolset && membersOf([base]).some((one) => modifiersOf(one).some(isDecorator));
    if (at === 0 || !(hasMarkedMethods || (yield* hasTools(scan, base)))) continue;
    const tools = yield* toolsOf(scan, base);
    const [added, inherited] = [membersOf(classes.slice(0, at)), membersOf(classes.slice(at))];
    const ofLibrary = new Set(inherited.filter(isInLibrary).map(nameOf));
    for (const { method } of tools) ofLibrary.delete(method?.name ?? 'run');
    const helpers = added.flatMap((one) =>
      !isInLibrary(one) && ofLibrary.has(nameOf(one)) ? nameOf(one)! : [],
    );
    const permissions = (yield* defaultsOf({ ...scan, report: () => {} }, lineage.slice(0, 1)))[0]
      ?.permissions;
    const checks = yield* checksOf(scan, classes.slice(0, at));
    const subclass: Subclass = { node, isToolset, permissions, base, added, inherited, helpers, checks };
    yield* each(tools, (tool) => checkInherited(scan, subclass, tool));
    break;
  }
  return [];
}

function* hasTools(scan: Scan, node: ClassLikeDeclaration): Ask<boolean> {
  if (node.getSourceFile().isDeclarationFile)
    return (prebuiltToolset(scan, node) ?? prebuiltTool(scan, node, '')) !== undefined;
  return (yield* decoratorsOf(scan, node)).some((use) => use.role === 'toolset' || isToolify(use));
}

/** What is wrong with the base is reported where the base is scanned. */
function* toolsOf(scan: Scan, base: ClassLikeDeclaration): Ask<readonly Inherited[]> {
  const quiet = { ...scan, report: () => {} };
  if (!base.getSourceFile().isDeclarationFile) {
    const [site] = yield* scanClass(quiet, base);
    return site?.tool ? [site.tool.declaration] : ((site?.toolset ?? site?.base)?.tools ?? []);
  }
  const entry = prebuiltTool(scan, base, '');
  if (entry) return [classToolOf(entry, scan.symbols.locate(base))];
  const { prefix } = prebuiltToolset(scan, base)!;
  return (yield* readToolset(quiet, base, undefined, new Map())).tools.map((tool) => ({
    ...tool,
    name: { ...tool.name, value: [prefix, tool.method!.shortName].filter(Boolean).join('_') },
  }));
}

function classToolOf(entry: ManifestTool, location: Location): Inherited {
  return {
    name: { value: entry.name, location },
    permissions: entry.permissions,
    declaresPermissions: true,
    behaviour: behaviourOf(entry),
    parameters: [],
    arguments: [],
    edges: [],
    traits: {},
    dryRunCapable: undefined,
  };
}

function* checkInherited(scan: Scan, subclass: Subclass, tool: Inherited): Ask<void> {
  const { node: owner, isToolset, base, added, inherited } = subclass;
  const method = tool.method?.name ?? 'run';
  const isMethod = (one: Node): boolean => nameOf(one) === method;
  const member = added.find(isMethod) ?? inherited.find(isMethod);
  if (!member || (isToolset && (yield* declaresAgain(scan, subclass, tool, added.filter(isMethod))))) return;

  const asks = onlyReads(tool.permissions);
  const undeclared = { ...tool, declaresPermissions: !asks, optionSlot: undefined };
  const isReadAsOwn = isToolset && !(asks && tool.declaresPermissions);
  const readsMethod = !isInLibrary(member) && !isReadAsOwn;
  // The code of a library cannot be read, so any of its tools may call a helper that is replaced.
  const helpers = asks && inherited.filter(isMethod).some(isInLibrary) ? subclass.helpers : [];
  const place = member.parent === owner ? (member as Node & { name: Node }).name : (owner.name ?? owner);
  const name = { value: tool.name.value, location: scan.symbols.locate(place) };
  const found = yield* each(helpers, function* (helper) {
    const behaviour = yield* scan.bodies.read({ owner, method: helper }, { ...undeclared, edges: [] });
    return checkEffects({ ...undeclared, name, behaviour });
  });
  if (asks && subclass.checks.length > 0 && (isInLibrary(member) || !isReadAsOwn)) {
    const behaviour = yield* scan.bodies.read({ owner, method: undefined }, undeclared, subclass.checks);
    found.push(checkEffects({ ...undeclared, name, behaviour }));
  }
  if (readsMethod) {
    let behaviour = yield* scan.bodies.read({ owner, method }, undeclared);
    if (asks && !added.includes(member))
      behaviour = beyond(behaviour, yield* scan.bodies.read({ owner: base, method }, undeclared));
    const logged = new Map(
      [...behaviour.logged].filter(([arg]) => !isToolset && !tool.behaviour.logged.has(arg)),
    );
    found.unshift(checkEffects({ ...undeclared, name, behaviour: { ...behaviour, logged } }));
    if (!isToolset && behaviour.ignoresDryRun && !tool.behaviour.ignoresDryRun)
      scan.report(diagnostic('dry_run_ignored', name.location, { tool: name.value }));
  }
  const write = found.flat().find(({ code }) => code === 'undeclared_effect');
  if (write) scan.report({ ...write, fix: fixFor(subclass, tool) });
  for (const other of found.flat()) if (other.code !== 'undeclared_effect') scan.report(other);
}

/** Whether a toolset gives an inherited tool its permissions anew, by a default or on one of the `overrides`. */
function* declaresAgain(
  scan: Scan,
  { permissions }: Subclass,
  tool: Inherited,
  overrides: readonly Node[],
): Ask<boolean> {
  if (permissions && (!tool.declaresPermissions || onlyReads(permissions))) return true;
  return (yield* each(overrides, (one) => decoratorsOf(scan, one))).flat().some(isToolify);
}

/** The effects that the base does not have. Its own are declared, or are reported where it is scanned. */
function beyond(behaviour: Behaviour, base: Behaviour): Behaviour {
  const effects = new Map([...behaviour.effects].filter(([effect]) => !base.effects.has(effect)));
  return { ...behaviour, effects, mayWrite: base.mayWrite ? undefined : behaviour.mayWrite };
}

function fixFor({ node, isToolset }: Subclass, { method }: Inherited): string {
  const subclass = className(node) ?? 'the subclass';
  const place = !method
    ? `to ${subclass}`
    : isToolset
      ? `to ${subclass}'s override of ${method.name}`
      : `@toolset to ${subclass}, and to its override of ${method.name}`;
  return `Add ${place} \`@toolify({ permissions: ['write'] })\`, or \`['read']\` if the call is harmless.`;
}
