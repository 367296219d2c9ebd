import {
  jsonSchema,
  type JSONSchema7,
  type ModelMessage,
  type Tool,
  type ToolResultPart,
  type ToolSet,
} from 'ai';
import { ToolError } from '../errors.js';
import { coreOf, type Media, Offering, type OfferOption, textOf, withHandle } from '../run/index.js';
import { canonical } from '../schema/canonical.js';
import type { Fields } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { Toolbox } from '../toolbox.js';
import type { IsTyped, SentInput, SentOutput } from '../typed-calls.js';
import { deferred, findable } from './frameworks/ai-search.js';
import { AiStep, answersIn, historyOf, promptOf } from './frameworks/ai-step.js';
import { approve } from './frameworks/approvals.js';
import { type FrameworkCall, handleOf, keep, RESULT_REF } from './frameworks/history.js';
import { type FrameworkOptions, type Host, hostFor, offeredTools } from './frameworks/tool-set.js';

export { type ChatOptions, streamChat } from './ai-chat.js';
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
  // The SDK makes a new array of messages for each step of each request.
  const steps = new WeakMap<readonly ModelMessage[], AiStep>();

  function read(tool: string, args: unknown, details: Details): [Host, FrameworkCall] {
    const host = hostFor(set, details.context ?? details.experimental_context);
    const first = steps.get(details.messages)?.host;
    if (first && !hasSameRights(first, host))
      throw new TypeError(
        'The tools of one request must get the same threadId, grants and privateData from their contexts.',
      );
    const { toolCallId: id, abortSignal: signal, messages } = details;
    return [host, { id, tool, args, signal, locals: host.options.locals, prompt: promptOf(messages) }];
  }

  function tell(how: 'announce' | 'decide', tool: string, args: unknown, details: Details): Promise<boolean> {
    const [host, call] = read(tool, args, details);
    const { messages } = details;
    if (!steps.has(messages)) steps.set(messages, new AiStep(host, messages));
    return steps.get(messages)![how](call);
  }

  /** It gives only what the model may see, since a history can come back without `toModelOutput` applied. */
  async function execute(tool: string, args: unknown, details: Details): Promise<Json> {
    const [host, call] = read(tool, args, details);
    const { messages = [] } = details as Partial<Details>;
    const approval = !steps.has(messages) && approvalOf(call.id, messages);
    const { value, error, media } = approval
      ? await approve(host, { ...approval, call, history: await historyOf(host, messages) })
      : await (steps.get(messages) ?? new AiStep(host, messages)).execute(call);
    if (error) throw new ToolError(error.code, textOf(value), error);
    const parts = media.map((part) => mediaPart(part, 'experimental_context' in details));
    if (parts[0]) await keep(host, mediaKeyOf(value)!, parts);
    return value;
  }

  async function toModelOutput(call: FrameworkCall, output: Json): Promise<Output> {
    const value = withHandle(
      output,
      set.core.graph.node(call.tool).isProducer ? await handleOf(call) : undefined,
    );
    const key = mediaKeyOf(output);
    const [parts] = key ? await set.core.store.get([key]) : [];
    if (parts) return { type: 'content', value: [{ type: 'text', text: textOf(value) }, ...(parts as [])] };
    return { type: typeof value === 'string' ? 'text' : 'json', value } as Output;
  }

  const tools = offeredTools(set, findable(set, offering)).map(
    ({ name, offeredName, description, inputSchema, strict, entry }): [string, Tool] => [
      offeredName,
      {
        title: entry.title,
        description,
        strict,
        // Without a validator the SDK passes the arguments on as they are, for the toolbox to repair and check.
        inputSchema: jsonSchema(inputSchema as JSONSchema7),
        onInputAvailable: async (details) => {
          await tell('announce', name, details.input, details);
        },
        // The SDK asks again once it has the approval.
        needsApproval: (args, details) =>
          !!approvalOf(details.toolCallId, details.messages) || tell('decide', name, args, details),
        execute: (args, details) => execute(name, args, details),
        toModelOutput: ({ toolCallId: id, input: args, output }) =>
          toModelOutput({ id, tool: name, args }, output as Json),
      },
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

/** An approval is spent once the history has a result for it, and a later call with the same id is a new call. */
function approvalOf(
  id: string | undefined,
  messages: readonly ModelMessage[],
): { claimant: string } | undefined {
  const last = messages.at(-1);
  if (last?.role !== 'tool' || !last.content.some(({ type }) => type === 'tool-approval-response'))
    return undefined;
  if (last.content.some((part) => part.type === 'tool-result' && part.toolCallId === id)) return undefined;
  return answersIn(messages).find(({ call, approved }) => approved && call.id === id);
}

/** AI SDK 7 has a context for each tool, but the calls of a step share one run. */
function hasSameRights({ options: a }: Host, { options: b }: Host): boolean {
  const isSame = (key: string): boolean =>
    a.privateData![key] === b.privateData![key] ||
    canonical(a.privateData![key]) === canonical(b.privateData![key]);
  return (
    a.threadId === b.threadId &&
    a.grants === b.grants &&
    Object.keys({ ...a.privateData, ...b.privateData }).every(isSame)
  );
}

function mediaKeyOf(output: Json): string | undefined {
  const ref = (output as Fields | null)?.[RESULT_REF];
  return typeof ref === 'string' ? `framework-media:${ref}` : undefined;
}

function mediaPart({ mediaType, data, name }: Media, isVersion6: boolean): Json {
  const about = { mediaType, ...(name && { filename: name }) };
  if (!isVersion6) return { type: 'file', data: { type: 'data', data }, ...about };
  return { type: mediaType.startsWith('image/') ? 'image-data' : 'file-data', data, ...about };
}
