import {
  type ClassLikeDeclaration,
  isMethodDeclaration,
  isNewExpression,
  isPropertyDeclaration,
  type MethodDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { ToolsetDefaults } from '../../runtime/manifest.js';
import type { Json } from '../../runtime/schema/schema.js';
import type { Precondition, ToolDeclaration, ToolsetDeclaration } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Hook } from '../effects/index.js';
import { groupBy } from '../group.js';
import { type Ask, each } from '../project/requests.js';
import { hasFixedName, hasModifier, listed, nameOf, unwrap } from '../project/syntax.js';
import { propertyOf, signatureOf } from '../types/find.js';
import { initializerOf } from './constants.js';
import { anchorOf, idOf, type Scan } from './context.js';
import { FLAG, RECORD, TEXT, TEXTS } from './kinds.js';
import { className, type Level, lineageOf } from './lineage.js';
import { decoratorsOf, isToolify, type Markers, misplaced, readMarkers, useList } from './markers.js';
import { constant, Options } from './options.js';
import type { Callable } from './parameters.js';
import { checkBasesAreKnown, prebuiltMarkers, prebuiltToolset } from './prebuilt.js';
import { type Preconditions, readPreconditions } from './preconditions.js';
import { declarationBehind, prebuiltTool } from './references.js';
import type { MarkerUse } from './roles.js';
import { callableTool, reportOverloads, snakeCase } from './tools.js';
import { readDefaults, TRAITS } from './traits.js';

export interface MarkedMethod {
  readonly uses: readonly MarkerUse[];
  readonly markers: Markers;
}

export function* markedMethod(scan: Scan, method: MethodDeclaration): Ask<MarkedMethod | undefined> {
  const uses = yield* decoratorsOf(scan, method);
  return uses.length === 0
    ? undefined
    : { uses, markers: yield* readMarkers(scan, uses.find(isToolify)?.args[0], uses) };
}

export function isInstanceMethod(member: Node): member is MethodDeclaration {
  return (
    isMethodDeclaration(member) && !hasModifier(member, SyntaxKind.StaticKeyword) && hasFixedName(member)
  );
}

interface Occurrence {
  readonly name: string;
  readonly level: Level;
  readonly method: MethodDeclaration;
}

const TOOLSET_OPTIONS = ['prefix', 'tags', 'requireMarker', 'metadata', 'permissions', 'use', ...TRAITS];

type Header = Omit<ToolsetDeclaration, 'tools'>;

/** `own` has the marked methods of the class itself. */
export function* readToolset(
  scan: Scan,
  node: ClassLikeDeclaration,
  optionsNode: Node | undefined,
  own: ReadonlyMap<Node, MarkedMethod>,
  preconditions: readonly Precondition[] = [],
): Ask<ToolsetDeclaration> {
  const options = yield* Options.read(scan, 'toolset', optionsNode, TOOLSET_OPTIONS);
  const lineage = yield* lineageOf(scan, node);
  const name = className(node) ?? 'default';
  const defaults = [yield* readDefaults(options), ...(yield* defaultsOf(scan, lineage.slice(1)))];
  const header: Header = {
    id: idOf(scan, node, name),
    anchor: anchorOf(node),
    bases: lineage.slice(1).map(({ declaration }) => anchorOf(declaration)),
    name,
    prefix: ((yield* options.value('prefix', TEXT)) ?? snakeCase(name)).toUpperCase(),
    description: scan.types.docs.of(node)?.description ?? '',
    tags: (yield* options.value('tags', TEXTS)) ?? [],
    requireMarker: (yield* options.value('requireMarker', FLAG)) ?? true,
    metadata: (yield* options.value('metadata', RECORD)) ?? {},
    // The defaults of a base hold in its subclasses, or extending a toolset would drop `untrusted`.
    defaults: Object.assign({}, ...defaults.toReversed()) as ToolsetDefaults,
    preconditions: [...(yield* preconditionsOfBases(scan, lineage)), ...preconditions],
    provider: yield* providerOf(scan, lineage),
  };
  if (!header.requireMarker) warnOfSkipped(scan, lineage, name);
  const byName = groupBy(
    lineage.flatMap((level) =>
      listed(level.declaration.members)
        .filter(isInstanceMethod)
        .map((method): Occurrence => ({ name: nameOf(method)!, level, method })),
    ),
    ({ name }) => name,
  );
  const checks =
    header.preconditions.length > 0
      ? yield* checksOf(
          scan,
          lineage.map((one) => one.declaration),
        )
      : [];
  const tools = yield* each([...byName.values()], (occurrences) =>
    methodTool(scan, header, lineage, defaults, occurrences, own, checks),
  );
  const found = tools.filter((tool) => tool !== undefined);
  checkBasesAreKnown(scan, lineage, new Set(found.map(({ method }) => method!.name)));
  return { ...header, tools: found };
}

/** A class that is no toolset. What is wrong with its methods is reported for each toolset that extends it. */
export function* readBase(
  scan: Scan,
  node: ClassLikeDeclaration,
  own: ReadonlyMap<Node, MarkedMethod>,
): Ask<ToolsetDeclaration> {
  const base = yield* readToolset({ ...scan, report: () => {} }, node, undefined, own);
  const names = new Set([...own.keys()].map(nameOf));
  const tools = base.tools
    .filter(({ method }) => names.has(method!.name))
    .map((tool) => ({ ...tool, name: { ...tool.name, value: tool.method!.shortName } }));
  return { ...base, prefix: '', tools };
}

/** The defaults that each of these classes gives itself. */
export function defaultsOf(scan: Scan, levels: readonly Level[]): Ask<(ToolsetDefaults | undefined)[]> {
  return each(levels, function* ({ declaration }) {
    if (declaration.getSourceFile().isDeclarationFile) return prebuiltToolset(scan, declaration)?.defaults;
    const use = (yield* decoratorsOf(scan, declaration)).find(({ role }) => role === 'toolset');
    return use && (yield* readDefaults(yield* Options.read(scan, 'toolset', use.args[0], TOOLSET_OPTIONS)));
  });
}

/** What a toolset gives to all its tools, by the decorators `onClass` or in its `use` list. */
export function* preconditionsOfClass(scan: Scan, onClass: readonly MarkerUse[]): Ask<Preconditions> {
  const optionsNode = onClass.find(({ role }) => role === 'toolset')?.args[0];
  // `readToolset` reports what is wrong with the options.
  const options = yield* Options.read({ ...scan, report: () => {} }, 'toolset', optionsNode, TOOLSET_OPTIONS);
  const inList = yield* useList(scan, options.node('use'));
  for (const use of inList) {
    if (use.role !== 'precondition')
      misplaced(scan, use, 'does not apply to a whole toolset', 'Move it to a method.');
  }
  return yield* readPreconditions(scan, [...onClass, ...inList]);
}

/** The checks of the preconditions that these classes give to all their tools. A library's cannot be read. */
export function* checksOf(scan: Scan, classes: readonly ClassLikeDeclaration[]): Ask<Hook[]> {
  const lists = yield* each(classes, function* (one) {
    return (yield* preconditionsOfClass({ ...scan, report: () => {} }, yield* decoratorsOf(scan, one)))
      .checks;
  });
  return lists.flat();
}

function* preconditionsOfBases(scan: Scan, [self, ...bases]: readonly Level[]): Ask<Precondition[]> {
  const lists = yield* each(bases.toReversed(), function* ({ declaration }): Ask<readonly Precondition[]> {
    if (!declaration.getSourceFile().isDeclarationFile)
      return (yield* preconditionsOfClass(scan, yield* decoratorsOf(scan, declaration))).declared;
    const location = scan.symbols.locate(self!.declaration.name ?? self!.declaration);
    return (prebuiltToolset(scan, declaration)?.preconditions ?? []).map(({ rule, reads }) => ({
      rule,
      reads: reads.map((value) => ({ value, location })),
    }));
  });
  return lists.flat();
}

function warnOfSkipped(scan: Scan, lineage: readonly Level[], toolset: string): void {
  const { StaticKeyword, PrivateKeyword, ProtectedKeyword, ArrowFunction, FunctionExpression } = SyntaxKind;
  for (const member of lineage.flatMap(({ declaration }) => listed(declaration.members))) {
    if (!isPropertyDeclaration(member) || !member.initializer || !hasFixedName(member)) continue;
    const isFunction = [ArrowFunction, FunctionExpression].includes(unwrap(member.initializer).kind);
    if (isFunction && !hasModifier(member, StaticKeyword, PrivateKeyword, ProtectedKeyword))
      scan.report(
        diagnostic('skipped_property', scan.symbols.locate(member.name), { name: nameOf(member)!, toolset }),
      );
  }
}

type Definition = Omit<Occurrence, 'name'> & { readonly markers: Markers };

/** The nearest declaration with markers defines the tool. An override without any only replaces its body. */
function* definitionOf(
  scan: Scan,
  header: Header,
  lineage: readonly Level[],
  occurrences: readonly Occurrence[],
  own: ReadonlyMap<Node, MarkedMethod>,
): Ask<Definition | undefined> {
  const self = lineage[0]!;
  const nearest = occurrences[0]!;
  const isExposed =
    !header.requireMarker &&
    !hasModifier(nearest.method, SyntaxKind.PrivateKeyword, SyntaxKind.ProtectedKeyword);
  for (const { level, method } of occurrences) {
    if (method.getSourceFile().isDeclarationFile) {
      // A manifest without `bases` lists the method only under the toolsets that inherit it.
      const markers = lineage
        .slice(0, lineage.indexOf(level) + 1)
        .filter(({ declaration }) => declaration.getSourceFile().isDeclarationFile)
        .map(({ declaration }) =>
          prebuiltMarkers(
            scan,
            declaration,
            method,
            scan.symbols.locate(self.declaration.name ?? self.declaration),
          ),
        )
        .findLast(Boolean);
      if (markers) return { level, method, markers };
      continue;
    }
    const marked = level === self ? own.get(method) : yield* markedMethod(scan, method);
    if (!marked) continue;
    if (isExposed || marked.uses.some(isToolify)) return { level, method, markers: marked.markers };
    // A marker on a method that is no tool is an error. `toolOutput` alone is allowed there, and has no effect.
    const stray = marked.uses.find(
      ({ role }) => role !== 'toolset' && (role !== 'toolOutput' || occurrences.length > 1),
    );
    if (stray) misplaced(scan, stray, 'is on a method that is not a tool', 'Add @toolify to the method.');
    return undefined;
  }
  const isLibrary = nearest.method.getSourceFile().isDeclarationFile;
  return isExposed && !isLibrary
    ? { ...nearest, markers: yield* readMarkers(scan, undefined, []) }
    : undefined;
}

/** `defaults` are those that each class of the lineage gives itself. */
function* methodTool(
  scan: Scan,
  header: Header,
  lineage: readonly Level[],
  defaults: readonly (ToolsetDefaults | undefined)[],
  occurrences: readonly Occurrence[],
  own: ReadonlyMap<Node, MarkedMethod>,
  checks: readonly Hook[],
): Ask<ToolDeclaration | undefined> {
  const defining = yield* definitionOf(scan, header, lineage, occurrences, own);
  if (!defining) return undefined;
  const { level, method, markers } = defining;
  const { name } = occurrences[0]!;
  if (occurrences.filter((one) => one.level === level).length > 1) reportOverloads(scan, method.name, name);
  const shortName = markers.name?.value ?? name;
  const bases = lineage.slice(1).map(({ declaration }) => declaration);
  const identity = {
    id: `${header.id}.${name}`,
    name: {
      value: header.prefix ? `${header.prefix}_${shortName}` : shortName,
      location: markers.name?.location ?? scan.symbols.locate(method.name),
    },
    anchor: `${header.anchor}.${name}`,
    aliases: bases.map((base) => ({
      anchor: `${anchorOf(base)}.${name}`,
      id:
        (base.getSourceFile().isDeclarationFile && prebuiltTool(scan, base, `.${name}`)?.id) ||
        idOf(scan, base, `${className(base) ?? 'default'}.${name}`),
    })),
    method: { name, shortName, toolset: header.anchor },
  };
  const { tags, metadata, traits } = markers.settings;
  const { permissions: _, ...defaultTraits } = header.defaults;
  // A subclass whose default is `read` must not turn the writes that it inherits into reads.
  const at = lineage.indexOf(level);
  const byNearness = [...defaults.slice(at), ...defaults.slice(0, at).toReversed()];
  const permissions = byNearness.find((one) => one?.permissions)?.permissions;
  const settings = {
    ...markers.settings,
    ...(permissions && !markers.settings.declaresPermissions && { permissions, declaresPermissions: true }),
    traits: { ...defaultTraits, ...traits },
    tags: [...header.tags, ...tags],
    metadata: { ...header.metadata, ...metadata },
  };
  const isInLibrary = markers.behaviour && occurrences[0]!.method.getSourceFile().isDeclarationFile;
  const body = isInLibrary ? undefined : { owner: lineage[0]!.declaration, method: name };
  const callable = yield* instantiated(scan, lineage, { name, level, method });
  return yield* callableTool(
    scan,
    identity,
    {
      ...markers,
      settings,
      preconditions: [...header.preconditions, ...(markers.preconditions ?? [])],
      hooks: [...checks, ...(markers.hooks ?? [])],
      place: markers.place ?? method,
    },
    scan.types.docs.of(method),
    callable,
    body,
  );
}

/** A method of a generic base has the types that the subclass gave it. */
function* instantiated(
  scan: Scan,
  lineage: readonly Level[],
  { name, level, method }: Occurrence,
): Ask<Callable> {
  if (level === lineage[0] || !level.declaration.typeParameters) return { declaration: method };
  for (const { type } of lineage) {
    const signature = signatureOf(propertyOf(type!, name));
    if ((yield* signature(scan.types.real))?.declaration?.resolve() === method)
      return { declaration: method, signature, scope: level.scope };
  }
  return { declaration: method };
}

function* providerOf(scan: Scan, lineage: readonly Level[]): Ask<Record<string, Json> | undefined> {
  const field = lineage
    .flatMap(({ declaration }) => listed(declaration.members).filter(isPropertyDeclaration))
    .find((member) => nameOf(member) === 'metadata' && hasModifier(member, SyntaxKind.StaticKeyword));
  if (field?.getSourceFile().isDeclarationFile) return prebuiltToolset(scan, field.parent)?.provider;
  if (!field?.initializer) return undefined;
  const written = unwrap(field.initializer);
  const value = unwrap(initializerOf((yield* declarationBehind(scan, written))?.declaration) ?? written);
  if (!isNewExpression(value) || !value.arguments?.[0]) return undefined;
  if (!(yield* scan.symbols.isOurs(yield* scan.symbols.valueNamed(value.expression), 'ProviderMetadata')))
    return undefined;
  return (yield* constant(scan, value.arguments[0], 'The ProviderMetadata', RECORD))?.value;
}
