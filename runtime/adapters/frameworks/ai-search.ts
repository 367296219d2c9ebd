// Tool search in the AI SDK, where a set holds every tool and something else picks those of a step. By default that
// is the SDK's deferred loading, which forgets at the end of a call. `withFound` reads the messages instead.

import type { ModelMessage, Tool } from 'ai';
import type { ManifestTool } from '../../manifest.js';
import { checkGrants, definitionsOf, type Offering, type ToolDefinition } from '../../run/index.js';
import { toolNameFor } from '../../schema/dialects/index.js';
import { type FrameworkHost, hostFor, ownName } from './tool-set.js';

/** What the SDK's own `toolSearch` puts on its tool. AI SDK 6 lacks that function, so it cannot be imported. */
const SDK_SEARCH = 'vercel.ai.toolSearch';

/** As much as `withFound` reads of what the SDK gives `prepareStep`. */
interface StepDetails {
  readonly messages: readonly ModelMessage[];
  readonly toolsContext?: unknown;
  /** Only in AI SDK 6. */
  readonly experimental_context?: unknown;
}

interface SdkSearch {
  readonly query: unknown;
  readonly tools: readonly { readonly name: string; readonly description?: string }[];
}

interface SearchedSet {
  readonly set: FrameworkHost;
  readonly offering: Offering;
  /** The set's tools, as they were before `deferred` hid them. */
  readonly tools: Record<string, Tool>;
}

/** By its search tool, each set that `deferred` has made. */
const searched = new WeakMap<object, SearchedSet>();

/** The tools of a set: those that a model is given at first, and then all that a search may find. */
export function findable({ core, options }: FrameworkHost, offering: Offering): readonly ToolDefinition[] {
  const first = offering.definitions(options.grants, [], options.locals);
  return offering.grows
    ? [...new Set([...first, ...definitionsOf(core, options.grants, options.locals)])]
    : first;
}

/** The tools, with those hidden that a search has yet to find. */
export function deferred(
  tools: Record<string, Tool>,
  set: FrameworkHost,
  offering: Offering,
): Record<string, Tool> {
  const first = offeredNames(set, offering.definitions(set.options.grants, [], set.options.locals));
  const [searchName] = first as [string];
  const searchTool = {
    ...tools[searchName]!,
    [Symbol.for(SDK_SEARCH)]: true,
    [Symbol.for(`${SDK_SEARCH}.search`)]: (request: SdkSearch) => search(set, offering, searchName, request),
    [Symbol.for(`${SDK_SEARCH}.maxResults`)]: Number.MAX_SAFE_INTEGER,
  };
  searched.set(searchTool, { set, offering, tools });
  const hidden = Object.entries(tools)
    .filter(([name]) => !first.includes(name))
    .map(([name, tool]) => [name, { ...tool, deferLoading: true, description: describe(set, name, tool) }]);
  return { ...tools, [searchName]: searchTool, ...Object.fromEntries(hidden) };
}

/**
 * The SDK gives a request's context to each tool's description, and not to its search. So a tool beyond the request's
 * grants has no description, which tells the search what they are.
 */
function describe(set: FrameworkHost, name: string, { description }: Tool): unknown {
  if (!set.options.fromContext) return description;
  const ifGranted = ({ context }: { context: unknown }): unknown =>
    checkGrants(entryOf(set, name), set.core.grants(hostFor(set, context).options.grants))
      ? undefined
      : description;
  // AI SDK 6 does not call a description, and sends it as JSON.
  return Object.assign(ifGranted, { toJSON: () => description });
}

async function search(
  set: FrameworkHost,
  offering: Offering,
  tool: string,
  request: SdkSearch,
): Promise<string[]> {
  const { core, options } = set;
  let [granted, doubted] = [0, 0];
  for (const { name, description } of request.tools) {
    const needed = core.grants(entryOf(set, name).permissions);
    if (description === undefined) doubted |= needed;
    else granted |= needed;
  }
  const grants = core.grants(options.grants) & (granted | ~doubted);
  const session = core.open({ ...options, grants, disposable: true, isStored: 'onPause' });
  const [call] = (await session.turn([{ tool, args: { query: request.query } }], options)).calls;
  if (call!.error) throw new Error(`${call!.error.code}: ${call!.error.message}`);
  return offering.namesIn(tool, call!.output).map((name) => toolNameFor(name, options.target));
}

/**
 * Spread it into the options of `generateText` or `streamText`, for tools that have `offer: toolSearch()`, alone or
 * among others. Each step gets what the searches in its messages have found, in that order.
 */
export function withFound<Tools extends object>(
  tools: Tools,
): {
  tools: Tools;
  prepareStep: (step: StepDetails) => Record<'activeTools' | 'toolOrder', (keyof Tools & string)[]>;
} {
  const [searchName, searchTool] = Object.entries(tools).find(([, one]) => searched.has(one as object)) ?? [];
  const own = searched.get(searchTool as object);
  if (!own) throw new TypeError('withFound needs tools that have offer: toolSearch(), without codeMode().');
  const { set, offering } = own;
  const isOwn = (name: string): boolean => Object.hasOwn(own.tools, name);
  const others = Object.keys(tools).filter((name) => !isOwn(name));
  const shown = Object.entries(tools).map(([name, tool]: [string, Tool]) => {
    if (name === searchName) return [name, own.tools[name]];
    return [
      name,
      isOwn(name) ? { ...tool, deferLoading: false, description: own.tools[name]!.description } : tool,
    ];
  });
  return {
    tools: Object.fromEntries(shown) as Tools,
    prepareStep({ messages, toolsContext, experimental_context: shared }) {
      const context = (toolsContext as Record<string, unknown> | undefined)?.[searchName!] ?? shared;
      const { grants } = hostFor(set, context).options;
      // The set holds the tools that its own `locals` enable.
      const listed = offering.definitions(grants, offering.foundIn(messages), set.options.locals);
      const names = [...others, ...offeredNames(set, listed)] as (keyof Tools & string)[];
      return { activeTools: names, toolOrder: names };
    },
  };
}

function offeredNames({ options }: FrameworkHost, tools: readonly ToolDefinition[]): string[] {
  return tools.map(({ name }) => toolNameFor(name, options.target));
}

function entryOf(set: FrameworkHost, offeredName: string): ManifestTool {
  return set.core.graph.entry(ownName(set, offeredName))!;
}
