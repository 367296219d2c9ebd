// Tool search in the AI SDK, where a set holds every tool and something else picks those of a step. By default that
// is the SDK's deferred loading, which forgets at the end of a call. `foundTools` reads the messages instead.

import type { ModelMessage, Tool } from 'ai';
import { definitionsOf, type Offering, type ToolDefinition } from '../../run/index.js';
import { toolNameFor } from '../../schema/dialects/index.js';
import { type Host, hostFor } from './tool-set.js';

/** What the SDK's own `toolSearch` puts on its tool. AI SDK 6 lacks that function, so it cannot be imported. */
const SDK_SEARCH = 'vercel.ai.toolSearch';

interface SearchedSet {
  readonly set: Host;
  readonly offering: Offering;
  readonly names: ReadonlySet<string>;
  /** `foundTools` picks each step's tools. */
  isPrepared: boolean;
}

/** As much as `foundTools` reads of what the SDK gives `prepareStep`. */
interface StepDetails {
  readonly messages: readonly ModelMessage[];
  readonly toolsContext?: unknown;
  /** Only in AI SDK 6. */
  readonly experimental_context?: unknown;
}

/** By search tool. */
const searched = new WeakMap<object, SearchedSet>();

/** What a model is given at first, and then all that it may find. */
export function findable({ core, options }: Host, offering: Offering): readonly ToolDefinition[] {
  const first = offering.definitions(options.grants);
  return offering.grows ? [...new Set([...first, ...definitionsOf(core, options.grants)])] : first;
}

/** Hides the tools that a search has yet to find. */
export function defer(tools: Record<string, Tool>, set: Host, offering: Offering): void {
  const first = offering
    .definitions(set.options.grants)
    .map(({ name }) => toolNameFor(name, set.options.target));
  const [searchName] = first as [string];
  const state: SearchedSet = { set, offering, names: new Set(Object.keys(tools)), isPrepared: false };
  const whileUnprepared = {
    enumerable: true,
    get(): boolean {
      // The SDK tells its search nothing of the request.
      if (!state.isPrepared && set.options.fromContext)
        throw new TypeError('With fromContext, toolSearch needs prepareStep: foundTools(tools).');
      return !state.isPrepared;
    },
  };
  for (const [name, tool] of Object.entries(tools))
    if (!first.includes(name)) Object.defineProperty(tool, 'deferLoading', whileUnprepared);

  async function search({ query }: { query: unknown }): Promise<string[]> {
    const session = set.core.open({ ...set.options, disposable: true, storeOnPause: true });
    const [call] = (await session.turn([{ tool: searchName, args: { query } }], set.options)).calls;
    if (call!.error) throw new Error(`${call!.error.code}: ${call!.error.message}`);
    return offering.namesIn(searchName, call!.output).map((name) => toolNameFor(name, set.options.target));
  }

  searched.set(tools[searchName]!, state);
  Object.defineProperties(tools[searchName], {
    [Symbol.for(SDK_SEARCH)]: whileUnprepared,
    [Symbol.for(`${SDK_SEARCH}.search`)]: { value: search },
    [Symbol.for(`${SDK_SEARCH}.maxResults`)]: { value: Number.MAX_SAFE_INTEGER },
  });
}

/**
 * A `prepareStep` for tools that have `offer: toolSearch()`, alone or among others. Each step gets what the searches
 * in its messages have found, in that order.
 */
export function foundTools<Tools extends object>(
  tools: Tools,
): (step: StepDetails) => Record<'activeTools' | 'toolOrder', (keyof Tools & string)[]> {
  const [searchName, tool] = Object.entries(tools).find(([, one]) => searched.has(one as object)) ?? [];
  const state = searched.get(tool as object);
  if (state) state.isPrepared = true;
  const others = Object.keys(tools).filter((name) => !state?.names.has(name));

  function listed({ set, offering }: SearchedSet, step: StepDetails): string[] {
    const contexts = step.toolsContext as Record<string, unknown> | undefined;
    const { grants } = hostFor(set, contexts?.[searchName!] ?? step.experimental_context).options;
    return offering
      .definitions(grants, offering.foundIn(step.messages))
      .map(({ name }) => toolNameFor(name, set.options.target));
  }

  return (step) => {
    const names = [...others, ...(state ? listed(state, step) : [])] as (keyof Tools & string)[];
    return { activeTools: names, toolOrder: names };
  };
}
