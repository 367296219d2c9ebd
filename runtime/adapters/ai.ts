import {
  jsonSchema,
  type JSONSchema7,
  type ModelMessage,
  type Tool,
  type ToolResultPart,
  type ToolSet,
} from 'ai';
import { resultPart } from '../agent/model/media.js';
import { ensure } from '../maps.js';
import type { Shown } from '../run/alone.js';
import {
  coreOf,
  Offering,
  type OfferOption,
  RESULT_HANDLE,
  textOf,
  type ToolCall,
  withHandle,
} from '../run/index.js';
import { digest, randomToken } from '../tokens.js';
import { type Fields, isObject } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import { after, CONVERSATION_MS, HANDLE_MS } from '../stores/lifetimes.js';
import type { Toolbox } from '../toolbox.js';
import type { IsTyped, SentInput, SentOutput } from '../typed-calls.js';
import {
  type Answer,
  approvalOf,
  denialsIn,
  ON_DENIAL,
  onRequest,
  registerCallbacks,
  waived,
} from './frameworks/ai-answers.js';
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

type Output = ToolResultPart['output'];

/** The field by which a result finds its images and files in the store. */
const RESULT_REF = 'result_ref';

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
  /** The handle of each call's result, by the object that holds the call's input. */
  const handles = new WeakMap<object, string>();

  function hostOf({ context, experimental_context: shared, abortSignal }: Details): FrameworkHost {
    return hostFor(set, context ?? shared, abortSignal);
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

  /** Where `approvalCallbacks` is left out, a later call of the conversation is the first to hear of a denial. */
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
    throwIfFailed(shown);
    return shown.handle || shown.media[0]
      ? withExtras(host, { ...call, args }, shown, 'experimental_context' in details)
      : shown.value;
  }

  /** `execute` gives a plain output, so the store leads `toModelOutput` from that to its handle and its media. */
  async function withExtras(
    host: FrameworkHost,
    call: ToolCall,
    shown: Shown,
    isVersion6: boolean,
  ): Promise<Json> {
    const { handle, media, output } = shown;
    // The call has run, so its model must hear of that even if the store refuses.
    const keep = (key: string, value: Json, lifeMs: number): Promise<void> =>
      core.store.put(key, value, after(lifeMs), host.options.threadId).catch(() => undefined);
    let { value } = shown;
    if (media[0]) {
      const fields = isObject(value) && !(RESULT_REF in value) ? value : { result: value };
      value = { ...fields, [RESULT_REF]: randomToken() } as Json;
      await keep(
        mediaKeyOf(value)!,
        media.map((part) => resultPart(part, isVersion6) as Json),
        CONVERSATION_MS,
      );
    }
    // Where the model sees only a part, two users' results may look the same, so the handle must go with the result.
    if (!handle || (value !== output && core.graph.entry(call.tool)!.outputSchema))
      return withHandle(value, handle);
    if (isObject(call.args)) handles.set(call.args, handle);
    await keep(
      await handleKeyOf(call, value),
      handle,
      core.graph.recalled.has(call.tool) ? CONVERSATION_MS : HANDLE_MS,
    );
    return value;
  }

  async function toModelOutput(call: ToolCall, output: Json): Promise<Output> {
    const hasHandle = String((output as Fields | null)?.[RESULT_HANDLE]).startsWith(`${call.tool}#`);
    const needsHandle = core.graph.node(call.tool).isNeeded && !hasHandle;
    const handle = needsHandle
      ? (handles.get(call.args as object) ?? (await core.store.get([await handleKeyOf(call, output)]))[0])
      : undefined;
    const value = withHandle(output, handle as string | undefined);
    const key = mediaKeyOf(output);
    const [parts] = key ? await core.store.get([key]) : [];
    if (parts) return { type: 'content', value: [{ type: 'text', text: textOf(value) }, ...(parts as [])] };
    return { type: typeof value === 'string' ? 'text' : 'json', value } as Output;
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
          toModelOutput({ id, tool: name, args }, output as Json),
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

async function handleKeyOf({ id, tool, args }: ToolCall, output: Json): Promise<string> {
  return `framework-handle:${await digest(id, tool, args, output)}`;
}

function mediaKeyOf(output: Json): string | undefined {
  const ref = (output as Fields | null)?.[RESULT_REF];
  return typeof ref === 'string' ? `framework-media:${ref}` : undefined;
}
