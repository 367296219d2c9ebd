import { type FunctionTool, RunContext, RunResult, type RunState, tool } from '@openai/agents';
import type { RunToolApprovalItem } from '@openai/agents';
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
import { approve, decline, deny, execute, needsPreparing, type Prepared } from './frameworks/approvals.js';
import { answeredIn, ask, requestFor, requestsIn } from './frameworks/openai-requests.js';
import { isSequel, waitingCalls } from './frameworks/tickets.js';
import { callOf, type FrameworkHost, type FrameworkOptions, hostFor } from './frameworks/tool-set.js';
import { offeredTools, withOptions } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/** The key of a tool's function that ends a rejected call. It stays with a tool that the app copies or renames. */
const ON_REJECTION = Symbol('onRejection');

type Marked = {
  readonly name: string;
  readonly [ON_REJECTION]?: (context: RunContext, id: string, args: unknown) => Promise<void>;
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
  await own?.[ON_REJECTION]?.(runContext, rawItem.callId, JSON.parse(rawItem.arguments));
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
  /** The calls that the SDK has asked about and not executed yet. */
  const pending = new WeakMap<RunContext, Map<string, Promise<Prepared | undefined>>>();
  /** For each tool, the lists of rejections that `endRejected` has dealt with already. */
  const heard = new WeakMap<RunContext, Set<string>>();
  const nameOf = ({ id, tool: name, args }: ToolCall): string => JSON.stringify([id, name, args]);

  async function needsApproval(call: ToolCall, context: RunContext): Promise<boolean> {
    // The SDK asks again when it reads an approved call back, under whatever name the app gave the tool.
    const approved = Object.values(context.toJSON().approvals).flatMap((one): unknown => one.approved);
    if (approved.includes(call.id) || (await requestFor(context, call))) return true;
    const host = hostFor(set, context.context);
    if (!needsPreparing(host, call.tool)) return false;
    const calls = ensure(pending, context, () => new Map());
    const prepared = await ensure(calls, nameOf(call), () => ask(host, call, context));
    return prepared?.asks ?? true;
  }

  async function run(
    host: FrameworkHost,
    call: ToolCall,
    context: RunContext,
    toolName: string,
  ): Promise<Shown> {
    const approved = context.toJSON().approvals[toolName]?.approved || [];
    const own = await pending.get(context)?.get(nameOf(call));
    pending.get(context)?.delete(nameOf(call));
    if (!call.id || (approved !== true && !approved.includes(call.id))) return execute(host, call, own);
    // After `alwaysApprove` every id counts as approved, and the SDK no longer asks first.
    const always = approved === true && !isSequel(host, call);
    if (!always) return approve(host, call, await answeredIn(host, call, context), { own });
    const waived = withOptions(host, { waivedFor: call.id });
    return approve(waived, call, await requestFor(context, call), { own, always });
  }

  /**
   * The SDK tells a tool nothing of a rejection, but it does ask before each step whether the tool is enabled, and its
   * context then has the ids of the rejected calls. An id counts only if the run has asked about just one such call.
   */
  async function endRejected(context: RunContext, tool: string, appName: string): Promise<void> {
    const records = Object.entries(context.toJSON().approvals).flatMap(([key, record]) =>
      key === appName || key.endsWith(`.${appName}`) ? record : [],
    );
    const rejections = records.flatMap(({ rejected }): unknown => rejected || []);
    const [done, news] = [ensure(heard, context, () => new Set()), JSON.stringify([tool, rejections])];
    if (!rejections[0] || done.has(news)) return;
    done.add(news);
    const approvals = records.flatMap(({ approved }): unknown => approved);
    const isRejected = (id: string): boolean =>
      !approvals.includes(id) && (rejections.includes(id) || rejections.includes(true));
    const host = hostFor(set, context.context);
    const requests = requestsIn(context, tool);
    // A state that an earlier version saved has no requests, so its calls are looked for among those that wait.
    const calls = requests[0] ? requests : await waitingCalls(host, tool);
    for (const one of calls) {
      if (!isRejected(one.id) || calls.some((other) => other !== one && other.id === one.id)) continue;
      await ('request' in one ? decline(host, { id: one.id, tool }, one.request) : deny(host, one));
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
    async function onRejection(context: RunContext, id: string, args: unknown): Promise<void> {
      const host = hostFor(set, context.context);
      const call = callOf(set, id, name, args);
      await decline(host, call, await answeredIn(host, call, context));
    }
    const made = tool({
      name: offeredName,
      description,
      strict: false,
      parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
      needsApproval: (context, args, id) => needsApproval(callOf(set, id, name, args), context),
      async isEnabled({ runContext, agent }) {
        const listed = (agent?.tools as Marked[] | undefined)?.find(
          (one) => one[ON_REJECTION] === onRejection,
        );
        await endRejected(runContext, name, listed?.name ?? offeredName);
        const { grants, locals } = hostFor(set, runContext.context).options;
        return definitionsOf(set.core, grants, locals).some((granted) => granted.name === name);
      },
      async execute(args, context = new RunContext(), { toolCall, signal } = {}) {
        const host = hostFor(set, context.context, signal);
        const call = callOf(set, toolCall?.callId, name, args);
        const { value, handle, media } = await run(
          host,
          call,
          context,
          keyOf(toolCall ?? { name: offeredName }),
        );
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
function keyOf({ name, namespace = name }: { name: string; namespace?: string }): string {
  return namespace === name ? name : `${namespace}.${name}`;
}

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}
