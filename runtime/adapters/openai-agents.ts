import {
  type FunctionTool,
  RunContext,
  RunResult,
  type RunState,
  type RunToolApprovalItem,
  tool,
} from '@openai/agents';
import { ensure } from '../maps.js';
import {
  coreOf,
  definitionOf,
  definitionsOf,
  digest,
  type Media,
  reopenAlone,
  type Shown,
  textOf,
} from '../run/index.js';
import { type ToolCall, withHandle } from '../run/index.js';
import type { Toolbox } from '../toolbox.js';
import {
  approve,
  decline,
  deny,
  execute,
  needsPreparing,
  prepare,
  type Prepared,
} from './frameworks/approvals.js';
import { addTicket, findTickets, isSequel, waitingCalls } from './frameworks/tickets.js';
import {
  callOf,
  type FrameworkHost,
  type FrameworkOptions,
  hostFor,
  offeredTools,
  withOptions,
} from './frameworks/tool-set.js';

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
  await own?.[ON_REJECTION]?.(
    new RunResult(state as never).runContext,
    rawItem.callId,
    JSON.parse(rawItem.arguments),
  );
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
    if (
      Object.values(context.toJSON().approvals).some(
        ({ approved }) => approved !== true && approved && approved.includes(call.id!),
      )
    )
      return true;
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

  async function ownCalls(context: RunContext, name: string): Promise<Prepared[]> {
    const all = await Promise.all(Array.from(pending.get(context)?.values() ?? []));
    return all.filter((one) => one !== 'waiting').filter(({ status }) => status.tool === name);
  }

  /**
   * The SDK tells a tool nothing of a rejection, but it does ask before each step whether the tool is enabled, and its
   * context then has the ids of the rejected calls. An id counts only if no other call of the tool has had it.
   */
  async function endRejected(
    host: FrameworkHost,
    context: RunContext,
    name: string,
    appNames: string[],
  ): Promise<void> {
    const rejections = Object.entries(context.toJSON().approvals)
      .filter(([key]) => appNames.some((appName) => key === appName || key.endsWith(`.${appName}`)))
      .flatMap(([, { rejected }]): true | (string | true)[] => rejected || []);
    const done = ensure(heard, context, () => new Set());
    const news = JSON.stringify([name, rejections]);
    if (!rejections[0] || done.has(news)) return;
    done.add(news);
    const own = (await ownCalls(context, name)).map(({ session, status }) => ({
      id: status.id,
      run: session.id,
    }));
    // After `alwaysReject` the SDK has `true` in place of ids. Calls that an earlier version paused have no ticket by id.
    const waiting = (await waitingCalls(host)).flatMap(({ id: run, interrupts }) =>
      interrupts.flatMap(({ tool: asker, callId: id }) => (asker === name ? { id, run } : [])),
    );
    for (const id of rejections.includes(true) ? [...own, ...waiting].map((one) => one.id) : rejections) {
      const mine = own.find((one) => one.id === id);
      const all = mine
        ? [mine]
        : [
            ...waiting.filter((one) => one.id === id),
            ...(await findTickets(host, await digest('id', name, id))),
          ];
      if (!all[0] || all.some((one) => one.run !== all[0]!.run)) continue;
      await reopenAlone(
        { core: set.core, options: { pauses: () => true, locals: null } },
        all[0].run,
        async (session) => {
          for (const status of session.open)
            if (status.tool === name && status.id === id) await deny({ session, status });
        },
      );
    }
  }

  // The SDK asks each request which tools are enabled, so the list also has those that only some `locals` enable.
  const enabled = definitionsOf(set.core, set.options.grants, set.options.locals);
  const others = set.core.registry.tools
    .filter(({ name, origin }) => origin.describe && !enabled.some((one) => one.name === name))
    .map(({ entry }) => definitionOf(entry, set.core.graph));

  return offeredTools(set, [...enabled, ...others]).map(
    ({ name, offeredName, description, inputSchema, strict }) => {
      async function onRejection(context: RunContext, id: string, args: unknown): Promise<void> {
        const own = (await ownCalls(context, name)).find(({ status }) => status.id === id);
        await (own ? deny(own) : decline(hostFor(set, context.context), callOf(set, id, name, args)));
      }
      return {
        ...tool({
          name: offeredName,
          description,
          strict: false,
          parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
          needsApproval: (context, args, id) => needsApproval(callOf(set, id, name, args), context),
          async isEnabled({ runContext, agent }) {
            const host = hostFor(set, runContext.context);
            const listed = ((agent?.tools ?? []) as Marked[]).filter(
              (one) => one[ON_REJECTION] === onRejection,
            );
            await endRejected(
              host,
              runContext,
              name,
              listed[0] ? listed.map((one) => one.name) : [offeredName],
            );
            return definitionsOf(set.core, host.options.grants, host.options.locals).some(
              (granted) => granted.name === name,
            );
          },
          async execute(args, context = new RunContext(), { toolCall, signal } = {}) {
            const host = hostFor(set, context.context, signal);
            const call = callOf(set, toolCall?.callId, name, args);
            const { value, handle, media } = await run(host, call, context, toolCall?.name ?? offeredName);
            // As text, since the SDK would take an object such as `{ type: 'image' }` for content of its own.
            const text = textOf(withHandle(value, handle));
            return media[0] ? [{ type: 'text', text }, ...media.map(mediaPart)] : text;
          },
        }),
        [ON_REJECTION]: onRejection,
        // Set afterwards, because `tool` rewrites hyphens in a name and converts a strict schema once more.
        name: offeredName,
        parameters: inputSchema,
        strict,
      };
    },
  ) as unknown as FunctionTool[];
}

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}
