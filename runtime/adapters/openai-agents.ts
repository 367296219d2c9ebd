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
import { digest } from '../tokens.js';
import type { Toolbox } from '../toolbox.js';
import { approve, decline, deny, execute, needsPreparing, prepare } from './frameworks/approvals.js';
import type { Prepared } from './frameworks/approvals.js';
import { addTicket, type CallPlace, findTickets, isSequel, waitingCalls } from './frameworks/tickets.js';
import { callOf, type FrameworkHost, type FrameworkOptions, hostFor } from './frameworks/tool-set.js';
import { offeredTools, withOptions } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/** The key of a tool's function that ends a rejected call. It stays with a tool that the app copies or renames. */
const ON_REJECTION = Symbol('onRejection');

type Marked = {
  readonly name: string;
  readonly [ON_REJECTION]?: (context: RunContext, id: string, args: unknown) => Promise<void>;
};

/**
 * Does `state.reject(request, options)`, and ends the call in the toolbox at once. The SDK itself tells a tool only the
 * id of a rejected call, which is not enough where a server gives several calls the same id.
 */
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
  const pending = new WeakMap<RunContext, Map<string, Promise<Prepared | 'waiting'>>>();
  /** The rejections that have been passed on already. */
  const heard = new WeakMap<RunContext, Set<string>>();
  const nameOf = ({ id, tool: name, args }: ToolCall): string => JSON.stringify([id, name, args]);

  async function needsApproval(call: ToolCall, context: RunContext): Promise<boolean> {
    // The SDK asks again when it reads an approved call back, under whatever name the app gave the tool.
    const approved = Object.values(context.toJSON().approvals).flatMap((one): unknown => one.approved);
    if (approved.includes(call.id)) return true;
    const host = hostFor(set, context.context);
    if (!needsPreparing(host, call)) return false;
    const calls = ensure(pending, context, () => new Map());
    const prepared = await ensure(calls, nameOf(call), () => prepare(host, call, true));
    if (prepared === 'waiting' || !prepared.asks) return prepared === 'waiting';
    // Two tickets are enough to show that an id does not tell which call is meant.
    const key = await digest('id', call.tool, call.id);
    if (!(await findTickets(host, key))[1])
      await addTicket(host, { key, tool: call.tool, run: prepared.session.id });
    return true;
  }

  async function run(
    host: FrameworkHost,
    call: ToolCall,
    context: RunContext,
    toolName: string,
  ): Promise<Shown> {
    const isApproved = (callId: string | undefined): boolean =>
      !!callId && !!context.isToolApproved({ toolName, callId });
    const prepared = await pending.get(context)?.get(nameOf(call));
    pending.get(context)?.delete(nameOf(call));
    const own = prepared === 'waiting' ? undefined : prepared;
    if (!isApproved(call.id)) return execute(host, call, own);
    // After `alwaysApprove` every id counts as approved, and the SDK no longer asks first.
    const isBlanket = isApproved(crypto.randomUUID()) && !isSequel(host, call);
    return approve(isBlanket ? withOptions(host, { waivedFor: call.id }) : host, call, undefined, own);
  }

  /** The calls of a tool that this process has prepared for the context's run. */
  async function ownCalls(context: RunContext, name: string): Promise<CallPlace[]> {
    const all = await Promise.all(Array.from(pending.get(context)?.values() ?? []));
    const own = all.filter((one) => one !== 'waiting').filter(({ status }) => status.tool === name);
    return own.map(({ session, status }) => ({ id: status.id, run: session.id }));
  }

  /**
   * The SDK tells a tool nothing of a rejection, but it does ask before each step whether the tool is enabled, and its
   * context then has the ids of the rejected calls. An id counts only if no other call of the tool has had it.
   */
  async function endRejected(context: RunContext, name: string, appName: string): Promise<void> {
    const rejections = Object.entries(context.toJSON().approvals)
      .filter(([key]) => key === appName || key.endsWith(`.${appName}`))
      .flatMap(([, { rejected }]): unknown => rejected || []);
    const [done, news] = [ensure(heard, context, () => new Set()), JSON.stringify([name, rejections])];
    if (!rejections[0] || done.has(news)) return;
    done.add(news);
    const host = hostFor(set, context.context);
    // Only the thread's list has a call that an earlier version paused, or one whose id `alwaysReject` has lost.
    const [own, waiting] = [await ownCalls(context, name), await waitingCalls(host, name)];
    for (const id of rejections.includes(true) ? [...own, ...waiting].map((one) => one.id) : rejections) {
      const others = [
        ...waiting.filter((one) => one.id === id),
        ...(await findTickets(host, await digest('id', name, id))),
      ];
      const isOnly = others.every((one) => one.run === others[0]!.run);
      const meant = own.find((one) => one.id === id) ?? (isOnly && others[0]);
      if (meant) await deny(host, meant);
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
      const own = (await ownCalls(context, name)).find((one) => one.id === id);
      await (own ? deny(host, own) : decline(host, callOf(set, id, name, args)));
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
        const { value, handle, media } = await run(host, call, context, toolCall?.name ?? offeredName);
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

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}
