import { jsonSchema, type JSONSchema7, type ModelMessage, type Tool, type ToolSet } from 'ai';
import { ensure } from '../maps.js';
import { coreOf, Offering, type OfferOption } from '../run/index.js';
import { isObject } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { Toolbox } from '../toolbox.js';
import type { IsTyped, SentInput, SentOutput } from '../typed-calls.js';
import {
  type Answer,
  approvalOf,
  denialsIn,
  ON_DENIAL,
  onRequest,
  partsOf,
  registerCallbacks,
  waived,
} from './frameworks/ai-answers.js';
import { outputOf, toModelOutput, withLostHandles } from './frameworks/ai-outputs.js';
import { deferred, findable } from './frameworks/ai-search.js';
import {
  approve,
  decline,
  execute,
  link,
  needsPreparing,
  prepare,
  type Prepared,
  waive,
} from './frameworks/approvals.js';
import {
  callOf,
  type FrameworkHost,
  type FrameworkOptions,
  hostFor,
  offeredTools,
  ownName,
  throwIfFailed,
  withHistory,
  withOptions,
} from './frameworks/tool-set.js';

export { type ChatOptions, streamChat } from './ai-chat.js';
export { reasonForUser } from './chat/error-text.js';
export { approvalCallbacks, withWaivers } from './frameworks/ai-answers.js';
export { withFound } from './frameworks/ai-search.js';
export type { FrameworkOptions };

/** What the SDK tells each of a tool's callbacks. */
interface Details {
  readonly toolCallId: string;
  readonly messages: readonly ModelMessage[];
  readonly abortSignal?: AbortSignal;
  readonly context?: unknown;
  /** Only in AI SDK 6. */
  readonly experimental_context?: unknown;
}

/** With a `toolwright-env.d.ts` it has every tool of the project by name, for the SDK's `InferUITools`. */
export type AiTools = IsTyped extends true
  ? { [Name in keyof Toolwright.Tools]: Tool<SentInput<Name>, SentOutput<Name>> }
  : ToolSet;

/**
 * The granted tools of `box`, for the AI SDK's `generateText`, `streamText` and agents. One set serves any
 * number of users. A call that needs approval becomes a tool approval request.
 */
export function toAiTools<Context>(
  box: Toolbox,
  options: FrameworkOptions<Context> & OfferOption = {},
): AiTools {
  const core = coreOf(box);
  const offering = new Offering(core, options.offer);
  const set = { core, options: { ...options, ...offering.sessionOptions } };
  /** The calls that were prepared, by the array of messages that the SDK makes for each step, and then by call id. */
  const steps = new WeakMap<object, Map<string, Promise<Prepared | undefined>>>();

  function hostOf({ context, experimental_context: shared, abortSignal, messages }: Details): FrameworkHost {
    // An app that calls `execute` itself may give no messages.
    return withHistory(hostFor(set, context ?? shared, abortSignal), () =>
      (messages ?? [])
        .flatMap(partsOf)
        .flatMap((part) =>
          part.type === 'tool-result' && part.output.type !== 'execution-denied'
            ? [[part.toolCallId, part.toolName] as const]
            : [],
        ),
    );
  }

  /** The SDK calls `onInputAvailable` for every call, and `needsApproval` only if `toolApproval` does not decide. */
  function prepareOnce(
    tool: string,
    args: unknown,
    details: Details,
  ): Promise<Prepared | undefined> | undefined {
    const host = hostOf(details);
    if (!needsPreparing(host, tool)) return undefined;
    const call = callOf(host, details.toolCallId, tool, args);
    const step = ensure(steps, details.messages, () => new Map());
    const preparing = ensure(step, details.toolCallId, () => prepare(host, call));
    if (isObject(args))
      onRequest.set(args, async (approvalId, isDenied) => {
        await link(host, call, approvalId, await preparing);
        if (isDenied) await decline(host, call, approvalId);
      });
    return preparing;
  }

  function onDenial({ id, tool, args, approvalId }: Answer, host: FrameworkHost = set): Promise<void> {
    return decline(host, callOf(set, id, ownName(set, tool), args), approvalId);
  }

  /** Prepares a new call. It first ends the last step's denied calls, in case the SDK left `approvalCallbacks` out. */
  async function announce(tool: string, args: unknown, details: Details): Promise<void> {
    for (const denial of denialsIn(details.messages)) await onDenial(denial, hostOf(details));
    await prepareOnce(tool, args, details);
  }

  async function needsApproval(tool: string, args: unknown, details: Details): Promise<boolean> {
    // The SDK asks again once it has the approval.
    if (approvalOf(details.toolCallId, details.messages)) return true;
    const preparing = prepareOnce(tool, args, details);
    return !!preparing && ((await preparing)?.asks ?? true);
  }

  /** Executes a call. It gives only what the model may see, since a history can come back without `toModelOutput` applied. */
  async function run(tool: string, args: unknown, details: Details): Promise<Json> {
    const host = hostOf(details);
    const call = callOf(host, details.toolCallId, tool, args);
    const preparing = steps.get(details.messages)?.get(details.toolCallId);
    const approval = !preparing && approvalOf(details.toolCallId, details.messages);
    const prepared = preparing && (await preparing);
    if (prepared?.asks) await waive(host, prepared, waived.has(args as object));
    const shown = await (approval ? approve(host, call, approval.approvalId) : execute(host, call, prepared));
    if (shown.error) throwIfFailed(await withLostHandles(host, shown, details.messages));
    return shown.handle || shown.media[0]
      ? outputOf(host, { ...call, args }, shown, 'experimental_context' in details)
      : shown.value;
  }

  /** A tool that came from the SDK gets back what only the SDK's loop can use. */
  function withOwnSettings(name: string, tool: Tool): Tool {
    const { entry, origin } = core.registry.links.byName.get(name)!;
    if (!origin.aiCallbacks) return tool;
    const onInputAvailable: Tool['onInputAvailable'] = async (details) => {
      await origin.aiCallbacks!.onInputAvailable?.(details);
      await tool.onInputAvailable?.(details);
    };
    return { ...tool, ...entry.modelSettings, ...origin.aiCallbacks, onInputAvailable } as Tool;
  }

  const offered = offeredTools(set, findable(set, offering));
  // Callbacks slow each step, so a set that cannot ask has none. Any request may bring a thread, in which more calls ask.
  const inThread = withOptions(set, { threadId: '' });
  const mayAsk = offered.some(({ name }) => needsPreparing(inThread, name));
  if (mayAsk) registerCallbacks();

  const tools = offered.map(
    ({ name, offeredName, description, inputSchema, strict, entry }): [string, Tool] => [
      offeredName,
      withOwnSettings(name, {
        title: entry.title,
        description,
        strict,
        // Without a validator the SDK passes the arguments on as they are, for the toolbox to repair and check.
        inputSchema: jsonSchema(inputSchema as JSONSchema7),
        ...(mayAsk && {
          onInputAvailable: (details) => announce(name, details.input, details),
          needsApproval: (args, details) => needsApproval(name, args, details),
        }),
        execute: (args, details) => run(name, args, details),
        toModelOutput: ({ toolCallId: id, input: args, output }) =>
          toModelOutput(set, { id, tool: name, args }, output as Json),
        [ON_DENIAL]: onDenial,
      } as Tool),
    ],
  );
  const byName = Object.fromEntries(tools);
  return offering.grows ? deferred(byName, set, offering) : byName;
}

/**
 * Spread it into the options of `generateText` or `streamText`, to give each of `tools` one request's context. AI SDK 7
 * takes a context for each tool, and its types refuse one for a tool that has no `contextSchema`.
 */
export function withContext(tools: object, context: unknown): object {
  const toolsContext = Object.fromEntries(Object.keys(tools).map((name) => [name, context]));
  return { toolsContext, experimental_context: context };
}
