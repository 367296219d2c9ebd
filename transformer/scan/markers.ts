// Reads all the markers of one declaration.

import {
  isArrayLiteralExpression,
  isCallExpression,
  isDecorator,
  isPropertyAssignment,
  type Node,
} from 'typescript/ast';
import type { ManifestTool } from '../../runtime/manifest.js';
import type { Json } from '../../runtime/schema/schema.js';
import type { Behaviour, Edge, LiveCode, Located, Precondition, ToolDeclaration } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Hook } from '../effects/index.js';
import type { Parts } from '../effects/values.js';
import { type Ask, each } from '../project/requests.js';
import { modifiersOf, unwrap } from '../project/syntax.js';
import type { Code, Location } from '../source.js';
import { excerpt, type Scan } from './context.js';
import { readEdges } from './edges.js';
import { FLAG, PERMISSIONS, RECORD, TEXT, TEXTS } from './kinds.js';
import { constant, Options } from './options.js';
import { readPreconditions } from './preconditions.js';
import type { MarkerUse } from './roles.js';
import { namesReadBy, readToolTraits, TRAITS } from './traits.js';

type Settings = Pick<
  ToolDeclaration,
  | 'permissions'
  | 'declaresPermissions'
  | 'destructive'
  | 'title'
  | 'traits'
  | 'alwaysExecute'
  | 'finalTool'
  | 'tags'
  | 'metadata'
  | 'mcpMeta'
>;

export interface Markers {
  readonly name?: Located<string> | undefined;
  readonly description?: string | undefined;
  readonly settings: Settings;
  readonly approvalReads?: readonly Located<string>[];
  readonly preconditions?: readonly Precondition[];
  readonly retriesAt?: Location | undefined;
  readonly edges: readonly Edge[];
  readonly dryRunCapable?: Location | undefined;
  readonly output?: { readonly node: Node } | { readonly schema: Record<string, Json> } | undefined;
  readonly live: LiveCode;
  readonly hooks?: readonly Hook[];
  /** Of a library's method: what its own build saw it do. */
  readonly behaviour?: Behaviour;
  readonly published?: ManifestTool | undefined;
  /** The `@toolify` decorator, or else the method or the function. */
  readonly place?: Node | undefined;
}

export function* markerUse(scan: Scan, node: Node): Ask<MarkerUse | undefined> {
  const expression = unwrap(isDecorator(node) ? node.expression : node);
  const call = isCallExpression(expression) ? expression : undefined;
  const callee = unwrap(call?.expression ?? expression);
  const role = yield* scan.roles.of(callee);
  if (!role || role === 'addTool' || role === 'member' || role === 'schema') return undefined;
  return { role, node, callee, args: call?.arguments ?? [], typeArgument: call?.typeArguments?.[0] };
}

export function* decoratorsOf(scan: Scan, declaration: Node): Ask<MarkerUse[]> {
  const uses = yield* each(modifiersOf(declaration).filter(isDecorator), (decorator) =>
    markerUse(scan, decorator),
  );
  return uses.filter((use) => use !== undefined);
}

export function isToolify({ role }: MarkerUse): boolean {
  return role === 'toolify' || role === 'register';
}

export function misplaced(
  scan: Scan,
  { role, node }: Pick<MarkerUse, 'role' | 'node'>,
  problem: string,
  advice: string,
): void {
  const marker = role === 'register' ? 'toolify' : role;
  scan.report(diagnostic('misplaced_marker', scan.symbols.locate(node), { marker, problem, advice }));
}

/** The markers of a `use` option. */
export function* useList(scan: Scan, list: Node | undefined): Ask<MarkerUse[]> {
  if (!list) return [];
  const refuse = (node: Node): [] => {
    const details = {
      problem: `"use" takes a list of markers written in place, not \`${excerpt(node)}\``,
      advice: "Write each marker in the list, as in `use: [dependsOnTool(lookup, 'order')]`.",
    };
    scan.report(diagnostic('invalid_option', scan.symbols.locate(node), details));
    return [];
  };
  const array = unwrap(list);
  if (!isArrayLiteralExpression(array)) return refuse(list);
  const uses = yield* each(array.elements, (element) => markerUse(scan, element));
  return uses.flatMap((use, index) => {
    if (!use) return refuse(array.elements[index]!);
    if (!isToolify(use) && use.role !== 'toolset') return use;
    misplaced(scan, use, 'cannot be in a `use` list', 'Remove it.');
    return [];
  });
}

const HOOKS = ['beforeExecute', 'afterExecute', 'toModelOutput', 'approvalPrompt'];
const TOOLIFY_OPTIONS = [
  'name',
  'title',
  'description',
  'permissions',
  'destructive',
  'alwaysExecute',
  'finalTool',
  'tags',
  'metadata',
  'mcpMeta',
  'use',
  ...TRAITS,
  ...HOOKS,
];

const NO_MARKERS: Markers = {
  settings: {
    permissions: ['read'],
    declaresPermissions: false,
    destructive: undefined,
    title: undefined,
    traits: {},
    alwaysExecute: false,
    finalTool: false,
    tags: [],
    metadata: {},
  },
  edges: [],
  live: { hooks: new Map(), handlers: new Map(), agents: new Map() },
};

/** `optionsNode` is the options object of `toolify`, and `uses` are the other markers. */
export function* readMarkers(
  scan: Scan,
  optionsNode: Node | undefined,
  decorators: readonly MarkerUse[],
): Ask<Markers> {
  const place = decorators.find(isToolify)?.node;
  if (!optionsNode && decorators.length <= 1 && decorators.every(isToolify)) return { ...NO_MARKERS, place };
  const options = yield* Options.read(scan, 'toolify', optionsNode, TOOLIFY_OPTIONS);
  const uses = [...decorators, ...(yield* useList(scan, options.node('use')))];
  const single = (matches: (use: MarkerUse) => boolean): MarkerUse | undefined => {
    const [first, ...others] = uses.filter(matches);
    for (const other of others) misplaced(scan, other, 'is given twice', 'Keep one.');
    return first;
  };
  single(isToolify);
  const dryRun = single(({ role }) => role === 'dryRunCapable');
  const output = single(({ role }) => role === 'toolOutput');
  const dependencies = uses.filter(
    ({ role }) => role.startsWith('dependsOn') || role === 'requiresProducerReference',
  );
  const read = yield* readEdges(scan, dependencies);
  const preconditions = yield* readPreconditions(scan, uses);
  const liveOf = (kind: 'interrupt' | 'agent'): Map<string, Code> =>
    new Map(read.flatMap(({ edge, live }) => (edge.kind === kind && live ? [[edge.arg.value, live]] : [])));
  const defaults = NO_MARKERS.settings;
  const traits = yield* readToolTraits(options);
  const isDescribedLive = yield* options.isLive('description');
  const liveOptions = [
    ...HOOKS,
    ...(traits.needsApproval === 'conditional' ? ['needsApproval'] : []),
    ...(isDescribedLive ? ['description'] : []),
  ];
  const hooks = new Map<string, Code>(
    liveOptions.flatMap((name) => (options.live(name) ? [[name, options.live(name)!]] : [])),
  );
  if (preconditions.live) hooks.set('preconditions', preconditions.live);
  return {
    place,
    name: yield* options.located('name', TEXT),
    description: isDescribedLive ? undefined : yield* options.value('description', TEXT),
    settings: {
      permissions: (yield* options.value('permissions', PERMISSIONS)) ?? defaults.permissions,
      declaresPermissions: options.node('permissions') !== undefined,
      destructive: yield* options.value('destructive', FLAG),
      title: yield* options.value('title', TEXT),
      traits,
      alwaysExecute: (yield* options.value('alwaysExecute', FLAG)) ?? defaults.alwaysExecute,
      finalTool: (yield* options.value('finalTool', FLAG)) ?? defaults.finalTool,
      tags: (yield* options.value('tags', TEXTS)) ?? defaults.tags,
      metadata: (yield* options.value('metadata', RECORD)) ?? defaults.metadata,
      mcpMeta: yield* options.value('mcpMeta', RECORD),
    },
    approvalReads: ['needsApproval', 'approvalPrompt'].flatMap((name) =>
      namesReadBy(scan, options.node(name)),
    ),
    preconditions: preconditions.declared,
    hooks: [
      ...liveOptions.flatMap((name) => (name === 'description' ? [] : hookAt(options.node(name)))),
      ...preconditions.checks,
    ],
    retriesAt: options.node('retries') && scan.symbols.locate(options.node('retries')!),
    edges: read.map(({ edge }) => edge),
    dryRunCapable: dryRun && scan.symbols.locate(dryRun.node),
    output: output && (yield* readOutput(scan, output)),
    live: {
      hooks,
      handlers: liveOf('interrupt'),
      agents: liveOf('agent'),
    },
  };
}

/** An option is named by its key, whether it is written as a property or as a method. */
function hookAt(code: Parts | undefined): Hook[] {
  if (!code) return [];
  return [{ name: (isPropertyAssignment(code.parent) ? code.parent.name : code.name) ?? code, code }];
}

function* readOutput(scan: Scan, { node, args, typeArgument }: MarkerUse): Ask<Markers['output']> {
  if (args[0]) {
    const schema = yield* constant(scan, args[0], 'The schema of toolOutput', RECORD);
    return schema && { schema: schema.value };
  }
  if (typeArgument) return { node: typeArgument };
  const details = {
    problem: 'toolOutput has neither a type nor a schema',
    advice: 'Write toolOutput<Result>() or toolOutput(jsonSchema).',
  };
  scan.report(diagnostic('invalid_option', scan.symbols.locate(node), details));
  return undefined;
}
