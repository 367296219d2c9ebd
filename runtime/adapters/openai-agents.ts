import { type FunctionTool, RunContext, tool } from '@openai/agents';
import { ensure } from '../maps.js';
import {
  coreOf,
  definitionOf,
  definitionsOf,
  type Media,
  reopenAlone,
  type Shown,
  textOf,
} from '../run/index.js';
import { type ToolCall, withHandle } from '../run/index.js';
import { toolNameFor } from '../schema/dialects/index.js';
import type { Toolbox } from '../toolbox.js';
import { approve, deny, execute, needsPreparing, prepare, type Prepared } from './frameworks/approvals.js';
import { isSequel, waitingCalls } from './frameworks/tickets.js';
import {
  callOf,
  type FrameworkHost,
  type FrameworkOptions,
  hostFor,
  offeredTools,
  withOptions,
} from './frameworks/tool-set.js';

export type { FrameworkOptions };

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
  const heard = new WeakMap<RunContext, string>();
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
    return prepared === 'waiting' || prepared.asks;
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

  /** The SDK tells a tool nothing of a rejection, but it does ask before each step whether it is enabled. */
  async function endRejected(host: FrameworkHost, context: RunContext): Promise<void> {
    const rejections = Object.values(context.toJSON().approvals).flatMap(
      ({ rejected }): unknown => rejected || [],
    );
    if (!rejections[0] || heard.get(context) === rejections.join()) return;
    heard.set(context, rejections.join());
    const isRejected = (name: string, callId: string): boolean =>
      rejections.includes(callId) ||
      context.isToolApproved({ toolName: toolNameFor(name, set.options.target), callId }) === false;
    const own = await Promise.all(Array.from(pending.get(context)?.values() ?? []));
    const waiting = await waitingCalls(host);
    const runsByCall = new Map<string, Set<string>>();
    for (const { id, interrupts } of waiting)
      for (const { callId } of interrupts) ensure(runsByCall, callId, () => new Set()).add(id);
    for (const { id, interrupts } of waiting) {
      // A rejection has only a call's id, and a server that numbers its calls gives that to other runs too.
      const isClear = interrupts.every(
        ({ callId, injected, plan }) =>
          runsByCall.get(callId)!.size === 1 &&
          (host.options.threadId !== undefined || (rejections.includes(callId) && !injected && !plan)),
      );
      if (!isClear && !own.some((one) => one !== 'waiting' && one.session.id === id)) continue;
      await reopenAlone({ core: set.core, options: { pauses: () => true } }, id, async (session) => {
        for (const status of session.open)
          if (isRejected(status.tool, status.id)) await deny({ session, status });
      });
    }
  }

  // The SDK asks each request which tools are enabled, so the list also has those that only some `locals` enable.
  const enabled = definitionsOf(set.core, set.options.grants, set.options.locals);
  const others = set.core.registry.tools
    .filter(({ name, origin }) => origin.describe && !enabled.some((one) => one.name === name))
    .map(({ entry }) => definitionOf(entry, set.core.graph));

  return offeredTools(set, [...enabled, ...others]).map(
    ({ name, offeredName, description, inputSchema, strict }) => ({
      ...tool({
        name: offeredName,
        description,
        strict: false,
        parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
        needsApproval: (context, args, id) => needsApproval(callOf(set, id, name, args), context),
        async isEnabled({ runContext }) {
          const host = hostFor(set, runContext.context);
          await endRejected(host, runContext);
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
      // Set afterwards, because `tool` rewrites hyphens in a name and converts a strict schema once more.
      name: offeredName,
      parameters: inputSchema,
      strict,
    }),
  ) as unknown as FunctionTool[];
}

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}
