import { type FunctionTool, RunContext, RunResult, type RunState, tool } from '@openai/agents';
import type { Agent, RunToolApprovalItem } from '@openai/agents';
import { ensure } from '../maps.js';
import type { Shown } from '../run/alone.js';
import {
  coreOf,
  definitionOf,
  definitionsOf,
  type Media,
  textOf,
  type ToolCall,
  withHandle,
} from '../run/index.js';
import type { Toolbox } from '../toolbox.js';
import { deny, execute, needsPreparing, type Prepared } from './frameworks/approvals.js';
import { answersTo, answerTo, executors, watch } from './frameworks/openai-answers.js';
import { accept, answeredIn, ask, isReadBack, reject } from './frameworks/openai-requests.js';
import { requestFor, requestsIn } from './frameworks/openai-requests.js';
import { isSequel, waitingCalls } from './frameworks/tickets.js';
import { callOf, type FrameworkHost, type FrameworkOptions, hostFor } from './frameworks/tool-set.js';
import { offeredTools } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/** The key of a tool's function that ends a rejected call. It stays with a tool that the app copies or renames. */
const ON_REJECTION = Symbol('onRejection');

/** The prepared calls that are equal, and the last decision about one of them. */
type Equal = { readonly ready: Prepared[]; last?: Promise<boolean> };

type MadeCall = { readonly name: string; readonly namespace?: string };

type Marked = {
  readonly name: string;
  readonly [ON_REJECTION]?: (context: RunContext, id: string, args: unknown, agent: string) => Promise<void>;
};

/** Does `state.reject(request, options)`, and ends the call in the toolbox at once, even if the run never goes on. */
export async function rejectCall<State extends Pick<RunState<never, never>, 'reject'>>(
  state: State,
  request: RunToolApprovalItem,
  options?: Parameters<State['reject']>[1],
): Promise<void> {
  state.reject(request, options);
  const { rawItem, agent } = request;
  if (rawItem.type !== 'function_call') return;
  const own = (agent.tools as Marked[]).find(({ name }) => name === rawItem.name);
  const { runContext } = new RunResult(state as never);
  await own?.[ON_REJECTION]?.(runContext, rawItem.callId, JSON.parse(rawItem.arguments), agent.name);
}

/**
 * The granted tools of `box`, for an `Agent` of the OpenAI Agents SDK. One set serves any number of users.
 * A call that needs approval becomes one of the run's `interruptions`.
 */
export function toAgentsTools<Context>(
  box: Toolbox,
  options: FrameworkOptions<Context> = {},
): FunctionTool[] {
  const set = { core: coreOf(box), options: { target: 'openai', ...options } as const };
  /** The calls that the SDK has asked about and not executed yet. Sub-agents share a context, and may make equal ones. */
  const pending = new WeakMap<RunContext, Map<string, Equal>>();
  /** The rejections that `endRejected` has dealt with already. */
  const heard = new WeakMap<RunContext, Set<string>>();

  function pendingOf(context: RunContext, call: ToolCall): Equal {
    const calls = ensure(pending, context, () => new Map());
    return ensure(calls, JSON.stringify(call), () => ({ ready: [] }));
  }

  async function needsApproval(call: ToolCall, context: RunContext, appName: string): Promise<boolean> {
    if (isReadBack(context, appName, call.id!)) return true;
    const host = hostFor(set, context.context);
    if (!needsPreparing(host, call.tool)) return !!(await requestFor(context, call));
    const equal = pendingOf(context, call);
    const decide = async (): Promise<boolean> => {
      // The SDK asks again on each resume.
      if (await requestFor(context, call)) return true;
      const own = await ask(host, call, context);
      if (own) equal.ready.push(own);
      return own?.asks ?? true;
    };
    return (equal.last = equal.last?.then(decide, decide) ?? decide());
  }

  function run(host: FrameworkHost, call: ToolCall, context: RunContext, made?: MadeCall): Promise<Shown> {
    const own = pending.has(context) ? pendingOf(context, call).ready.shift() : undefined;
    const approved = (made && context.toJSON().approvals[keyOf(made)]?.approved) || [];
    if (own?.asks === false || (approved !== true && !approved.includes(call.id!)))
      return execute(host, call, own);
    // After `alwaysApprove` every id counts as approved, and the SDK no longer asks first.
    const always = approved === true && !isSequel(host, call);
    return accept(host, call, context, executors.get(made!), { own, always });
  }

  /**
   * The SDK tells a tool nothing of a rejection, but it does ask before each step whether the tool is enabled, and its
   * context then has the ids of the calls that were rejected.
   */
  async function endRejected(
    context: RunContext,
    agent: Agent,
    tool: string,
    appName: string,
  ): Promise<void> {
    const records = answersTo(context, appName).filter(([, { rejected }]) => [rejected].flat()[0]);
    const [done, news] = [ensure(heard, context, () => new Set()), JSON.stringify([agent.name, records])];
    if (!records[0] || done.has(news)) return;
    done.add(news);
    const host = hostFor(set, context.context);
    const requests = requestsIn(context, tool);
    // A state that an earlier version saved has no requests, so its calls are looked for among those that wait.
    const calls = requests[0] ? requests : await waitingCalls(host, tool);
    for (const one of calls) {
      if (answerTo(context, appName, one.id, agent) !== false) continue;
      const mayBeOthers = calls.some((other) => other !== one && other.id === one.id);
      if ('request' in one) await reject(host, { id: one.id, tool }, one.request, agent.name, mayBeOthers);
      else if (!mayBeOthers) await deny(host, one);
    }
  }

  // The SDK asks each request which tools are enabled, so the list also has those that only some `locals` enable.
  const enabled = definitionsOf(set.core, set.options.grants, set.options.locals);
  const others = set.core.registry.tools
    .filter(({ name, origin }) => origin.describe && !enabled.some((one) => one.name === name))
    .map(({ entry }) => definitionOf(entry, set.core.graph));

  function toTool({
    name,
    offeredName,
    description,
    inputSchema,
    strict,
  }: ReturnType<typeof offeredTools>[0]): object {
    async function onRejection(context: RunContext, id: string, args: unknown, agent: string): Promise<void> {
      const host = hostFor(set, context.context);
      const call = callOf(set, id, name, args);
      await reject(host, call, await answeredIn(host, call, context), agent);
    }
    const made = tool({
      name: offeredName,
      description,
      strict: false,
      parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
      needsApproval(this: Marked | undefined, context, args, id) {
        return needsApproval(callOf(set, id, name, args), context, this?.name ?? offeredName);
      },
      async isEnabled({ runContext, agent }) {
        if (agent) {
          watch(runContext, agent);
          const listed = (agent.tools as Marked[]).find((one) => one[ON_REJECTION] === onRejection);
          await endRejected(runContext, agent, name, listed?.name ?? offeredName);
        }
        const { grants, locals } = hostFor(set, runContext.context).options;
        return definitionsOf(set.core, grants, locals).some((granted) => granted.name === name);
      },
      async execute(args, context = new RunContext(), { toolCall, signal } = {}) {
        const host = hostFor(set, context.context, signal);
        const call = callOf(set, toolCall?.callId, name, args);
        const { value, handle, media } = await run(host, call, context, toolCall);
        // As text, since the SDK would take an object such as `{ type: 'image' }` for content of its own.
        const text = textOf(withHandle(value, handle));
        return media[0] ? [{ type: 'text', text }, ...media.map(mediaPart)] : text;
      },
    });
    // Set afterwards, because `tool` rewrites hyphens in a name and converts a strict schema once more.
    return { ...made, name: offeredName, parameters: inputSchema, strict, [ON_REJECTION]: onRejection };
  }

  return offeredTools(set, [...enabled, ...others]).map(toTool) as FunctionTool[];
}

/** The key of a tool among a context's approvals. The SDK gives a deferred tool its own name as a namespace. */
function keyOf({ name, namespace = name }: MadeCall): string {
  return namespace === name ? name : `${namespace}.${name}`;
}

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}
