import { type CallError, ToolError } from '../../errors.js';
import type { RunOptions } from '../../host.js';
import { ensure } from '../../maps.js';
import type { Host, Shown } from '../../run/alone.js';
import {
  definitionOf,
  definitionsOf,
  type SessionOptions,
  textOf,
  type ToolCall,
  type ToolDefinition,
} from '../../run/index.js';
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
export interface FrameworkHost extends Host {
  readonly options: FrameworkOptions & SessionOptions;
}

export function withOptions<Given extends Host>(host: Given, options: SessionOptions): Given {
  return { ...host, options: { ...host.options, ...options } };
}

/** The host of one request: the set's options, and those that `fromContext` gives. `signal` is the framework's own. */
export function hostFor(
  { core, options }: FrameworkHost,
  context: unknown,
  signal?: AbortSignal,
): FrameworkHost {
  const own = options.fromContext?.(context as never) ?? {};
  if ('then' in own) throw new TypeError('fromContext must return its options at once, and not a promise.');
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const grants = core.grants(options.grants) & core.grants(own.grants);
  const privateData = { ...options.privateData, ...own.privateData };
  const outer = own.signal ?? options.signal;
  const either = outer && signal ? AbortSignal.any([outer, signal]) : (outer ?? signal);
  return { core, options: { locals: context, ...options, ...given, grants, privateData, signal: either } };
}

/** A tool's result in a framework's chat: its call's id, and the name under which the tool was offered. */
export type PastResult = readonly [id: string, name: string];

export function withHistory(host: FrameworkHost, results: () => PastResult[]): FrameworkHost {
  return { ...host, history: () => results().map(([id, name]) => ({ id, tool: ownName(host, name) })) };
}

/** The granted tools. Each has its own copy of its schema, because frameworks change what they are given. */
export function offeredTools(
  { core, options }: FrameworkHost,
  listed = definitionsOf(core, options.grants, options.locals),
): (ToolDefinition & { readonly offeredName: string; readonly strict: boolean })[] {
  const { approvals = 'framework', target } = options;
  if (!['framework', 'onInterrupt'].includes(approvals))
    throw new TypeError(`approvals must be 'framework' or 'onInterrupt'.`);
  if (target !== undefined && !TARGETS.includes(target))
    throw new TypeError(`target must be one of ${TARGETS.join(', ')}.`);
  const tools = listed.map((tool) =>
    core.registry.own.has(tool.name) ? tool : definitionOf(tool.entry, core.graph, true),
  );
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
export function ownName({ core, options: { target } }: FrameworkHost, offeredName: string): string {
  const isOffered = ({ name }: { name: string }): boolean => toolNameFor(name, target) === offeredName;
  return (offeredName.startsWith('_') && core.registry.tools.find(isOffered)?.name) || offeredName;
}

const aliases = new WeakMap<object, Aliases>();

/** A call as the toolbox takes it, with the tool's own keys where a provider's dialect has renamed them. */
export function callOf(
  { core, options: { target } }: FrameworkHost,
  id: string | undefined,
  tool: string,
  args: unknown,
): ToolCall {
  const entry = target === 'anthropic' && core.graph.entry(tool);
  if (!entry) return { id, tool, args };
  const aliasesOf = (): Aliases =>
    toDialect(definitionOf(entry, core.graph, true).inputSchema, target, entry.isForeign).aliases;
  return { id, tool, args: renameKeys(args, ensure(aliases, entry, aliasesOf)) };
}

/** The errors of approvals that matched no call. Their code is `approval_denied`, although nobody denied anything. */
export const unmatchedErrors = new WeakSet<CallError>();

/** For a framework that hears of a failed call only by an exception. */
export function throwIfFailed({ value, error, cause }: Shown): void {
  if (!error) return;
  const { code, retryable } = error;
  const thrown = new ToolError(code, textOf(value), { retryable, ...(cause !== undefined && { cause }) });
  if (unmatchedErrors.has(error)) unmatchedErrors.add(thrown);
  throw thrown;
}
