import { type FunctionTool, RunContext, RunResult, type RunState, tool } from '@openai/agents';
import type { RunToolApprovalItem } from '@openai/agents';
import { ensure } from '../maps.js';
import {
  coreOf,
  definitionOf,
  definitionsOf,
  type Media,
  textOf,
  type ToolCall,
  untrustedToolsOf,
  withHandle,
} from '../run/index.js';
import type { Toolbox } from '../toolbox.js';
import { needsPreparing, type Prepared } from './frameworks/approvals.js';
import { hearInputs, noteInput, noteResults, resultsIn } from './frameworks/openai-history.js';
import { type AgentTool, ask, carryOut, endRejected, isReadBack } from './frameworks/openai-requests.js';
import { OWNER, type Owner, reject, requestFor, watch } from './frameworks/openai-requests.js';
import { callOf, type FrameworkHost, type FrameworkOptions, hostFor } from './frameworks/tool-set.js';
import { offeredTools, withHistory } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/** The prepared calls that are equal, and the last decision about one of them. */
type Equal = { readonly ready: Prepared[]; last?: Promise<boolean> };

/** Does `state.reject(request, options)`, and ends the call in the toolbox at once, even if the run never goes on. */
export async function rejectCall<State extends Pick<RunState<never, never>, 'reject'>>(
  state: State,
  request: RunToolApprovalItem,
  options?: Parameters<State['reject']>[1],
): Promise<void> {
  state.reject(request, options);
  const { rawItem, agent } = request;
  if (rawItem.type !== 'function_call') return;
  const owner = (agent.tools as AgentTool[]).find(({ name }) => name === rawItem.name)?.[OWNER];
  if (!owner) return;
  const { runContext } = new RunResult(state as never);
  const host = owner.hostOf(runContext);
  const call = callOf(host, rawItem.callId, owner.tool, JSON.parse(rawItem.arguments));
  await reject(host, call, await requestFor(runContext, call), agent.name);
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

  const needsHistory = untrustedToolsOf(set.core.graph).length > 0;
  if (needsHistory) hearInputs();

  function hostOf(context: RunContext, signal?: AbortSignal): FrameworkHost {
    return withHistory(hostFor(set, context.context, signal), () => resultsIn(context));
  }

  function pendingOf(context: RunContext, call: ToolCall): Equal {
    const calls = ensure(pending, context, () => new Map());
    return ensure(calls, JSON.stringify(call), () => ({ ready: [] }));
  }

  async function needsApproval(call: ToolCall, context: RunContext, appName: string): Promise<boolean> {
    await endRejected(context);
    if (isReadBack(context, appName, call.id!)) return true;
    const host = hostOf(context);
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
    const made = tool({
      name: offeredName,
      description,
      strict: false,
      parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
      needsApproval(this: AgentTool | undefined, context, args, id) {
        return needsApproval(callOf(set, id, name, args), context, this?.name ?? offeredName);
      },
      async isEnabled({ runContext, agent }) {
        if (agent) watch(runContext, agent);
        if (needsHistory) noteInput(set, runContext);
        await endRejected(runContext);
        const { grants, locals } = hostFor(set, runContext.context).options;
        return definitionsOf(set.core, grants, locals).some((granted) => granted.name === name);
      },
      async execute(args, context = new RunContext(), { toolCall, signal } = {}) {
        const host = hostOf(context, signal);
        const call = callOf(set, toolCall?.callId, name, args);
        await endRejected(context);
        const own = pending.has(context) ? pendingOf(context, call).ready.shift() : undefined;
        const { value, handle, media } = await carryOut(host, call, context, toolCall, own);
        if (needsHistory && toolCall) noteResults(set, context, [[toolCall.callId, offeredName]]);
        // As text, since the SDK would take an object such as `{ type: 'image' }` for content of its own.
        const text = textOf(withHandle(value, handle));
        return media[0] ? [{ type: 'text', text }, ...media.map(mediaPart)] : text;
      },
    });
    const owner: Owner = { tool: name, hostOf: ({ context }) => hostFor(set, context) };
    // Set afterwards, because `tool` rewrites hyphens in a name and converts a strict schema once more.
    return { ...made, name: offeredName, parameters: inputSchema, strict, [OWNER]: owner };
  }

  return offeredTools(set, [...enabled, ...others]).map(toTool) as FunctionTool[];
}

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}
