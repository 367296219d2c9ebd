import type { RunOptions } from '../../host.js';
import { ensure } from '../../maps.js';
import { type Core, definitionsOf, type SessionOptions, type ToolDefinition } from '../../run/index.js';
import {
  type Aliases,
  renameKeys,
  strictTools,
  type Target,
  TARGETS,
  toDialect,
  toolNameFor,
} from '../../schema/dialects/index.js';

/** What may differ from one request to the next. */
export type RequestOptions = Omit<RunOptions, 'dryRun' | 'maxConcurrency'>;

/** Options of a set of tools for another framework: those of `box.begin`, and some more. */
export interface FrameworkOptions<Context = never> extends RunOptions {
  /** Reads one request's options from the framework's context, which is otherwise the `locals`. Grants only narrow. */
  readonly fromContext?: (context: Context) => RequestOptions;
  /** Who is asked to approve a call: the framework's own flow (the default), or `onInterrupt`. */
  readonly approvals?: 'framework' | 'onInterrupt';
  /** Writes the names and schemas in this provider's dialect, and strict where it allows. */
  readonly target?: Target;
}

/** The toolbox and the options under which one request's calls run. */
export interface Host {
  readonly core: Core;
  readonly options: FrameworkOptions & Pick<SessionOptions, 'delegate'>;
}

export function hostFor({ core, options }: Host, context: unknown): Host {
  const own = options.fromContext?.(context as never) ?? {};
  if ('then' in own) throw new TypeError('fromContext must return its options at once, and not a promise.');
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const grants = core.grants(options.grants) & core.grants(own.grants);
  const privateData = { ...options.privateData, ...own.privateData };
  return { core, options: { locals: context, ...options, ...given, grants, privateData } };
}

/** The granted tools. Each has its own copy of its schema, because frameworks change what they are given. */
export function offeredTools(
  { core, options }: Host,
  tools = definitionsOf(core, options.grants),
): (ToolDefinition & { readonly offeredName: string; readonly strict: boolean })[] {
  const { approvals = 'framework', target } = options;
  if (!['framework', 'onInterrupt'].includes(approvals))
    throw new TypeError(`approvals must be 'framework' or 'onInterrupt'.`);
  if (target !== undefined && !TARGETS.includes(target))
    throw new TypeError(`target must be one of ${TARGETS.join(', ')}.`);
  const dialects =
    target && tools.map(({ inputSchema, entry }) => toDialect(inputSchema, target, entry.isForeign));
  const strict = dialects ? strictTools(dialects, target) : [];
  return tools.map((tool, at) => ({
    ...tool,
    offeredName: toolNameFor(tool.name, target),
    inputSchema: dialects?.[at]!.schema ?? structuredClone(tool.inputSchema),
    strict: strict[at] ?? false,
  }));
}

/** The name of the tool that a model knows as `offeredName`. */
export function ownName({ core, options: { target } }: Host, offeredName: string): string {
  const isOffered = ({ name }: { name: string }): boolean => toolNameFor(name, target) === offeredName;
  return (offeredName.startsWith('_') && core.registry.tools.find(isOffered)?.name) || offeredName;
}

const aliases = new WeakMap<object, Aliases>();

/** A call as the toolbox takes it. Until then its arguments stay as the model wrote them, as they do in a history. */
export function withOwnKeys<Call extends { readonly tool: string; readonly args: unknown }>(
  { core, options: { target } }: Host,
  call: Call,
): Call {
  const entry = target === 'anthropic' && core.registry.tools.find(({ name }) => name === call.tool)?.entry;
  if (!entry) return call;
  const renamed = ensure(aliases, entry, () => toDialect(entry.inputSchema, target, entry.isForeign).aliases);
  return { ...call, args: renameKeys(call.args, renamed) };
}

/** Whether calls of `tool` wait for calls of `other`, however indirectly. */
export function dependsOn({ core }: Host, tool: string, other: string): boolean {
  const found = new Set([tool]);
  for (const name of found) for (const edge of core.graph.node(name).needs) found.add(edge.tool);
  return other !== tool && found.has(other);
}
