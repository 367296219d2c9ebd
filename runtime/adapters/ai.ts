import { jsonSchema, type JSONSchema7, type JSONValue, type ModelMessage, type Tool, type ToolSet } from 'ai';
import { ToolError } from '../errors.js';
import { coreOf, textOf, withHandle } from '../run/index.js';
import type { Json } from '../schema/schema.js';
import type { Toolbox } from '../toolbox.js';
import { AiStep, answersIn, historyOf } from './frameworks/ai-step.js';
import { approve, type Ended } from './frameworks/approval-step.js';
import { type FrameworkCall, handleOf } from './frameworks/history.js';
import { type FrameworkOptions, offeredTools } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/**
 * The granted tools of `box`, for the AI SDK's `generateText`, `streamText` and agents. One set serves any
 * number of users. A call that needs approval becomes a tool approval request.
 */
export function toAiTools(box: Toolbox, options: FrameworkOptions = {}): ToolSet {
  const host = { core: coreOf(box), options };
  // The SDK makes a new array of messages for each step of each request.
  const steps = new WeakMap<readonly ModelMessage[], AiStep>();

  function announce(call: FrameworkCall, messages: readonly ModelMessage[]): Promise<boolean> {
    if (!steps.has(messages)) steps.set(messages, new AiStep(host, messages));
    return steps.get(messages)!.announce(call);
  }

  async function execute(call: FrameworkCall, messages: readonly ModelMessage[]): Promise<Ended> {
    const approval = !steps.has(messages) && approvalOf(call, messages);
    if (approval) return approve(host, { ...approval, call, history: await historyOf(host, messages) });
    return (steps.get(messages) ?? new AiStep(host, messages)).execute(call);
  }

  const tools = offeredTools(host).map(({ name: tool, description, inputSchema, strict }): [string, Tool] => [
    tool,
    {
      description,
      strict,
      // Without a validator the SDK passes the arguments on as they are, for the toolbox to repair and check.
      inputSchema: jsonSchema(inputSchema as JSONSchema7),
      async onInputAvailable({ toolCallId: id, input: args, abortSignal: signal, messages }) {
        await announce({ id, tool, args, signal }, messages);
      },
      // The SDK asks again once it has the approval.
      needsApproval: (args, { toolCallId: id, messages }) =>
        !!approvalOf({ id, tool, args }, messages) || announce({ id, tool, args }, messages),
      async execute(args, { toolCallId: id, abortSignal: signal, messages }) {
        const { value, error } = await execute({ id, tool, args, signal }, messages);
        if (error) throw new ToolError(error.code, textOf(value), error);
        return value;
      },
      async toModelOutput({ toolCallId: id, input: args, output }) {
        const handle = host.core.graph.node(tool).isProducer ? await handleOf({ id, tool, args }) : undefined;
        const value = withHandle(output as Json, handle);
        return typeof value === 'string'
          ? { type: 'text', value }
          : { type: 'json', value: value as JSONValue };
      },
    },
  ]);
  return Object.fromEntries(tools);
}

/** An approval is spent once the history has a result for it, and a later call with the same id is a new call. */
function approvalOf(
  { id }: FrameworkCall,
  messages: readonly ModelMessage[],
): { claimant: string } | undefined {
  const last = messages.at(-1);
  if (
    last?.role !== 'tool' ||
    last.content.some((part) => part.type === 'tool-result' && part.toolCallId === id)
  )
    return undefined;
  if (!last.content.some(({ type }) => type === 'tool-approval-response')) return undefined;
  return answersIn(messages).find(({ call, approved }) => approved && call.id === id);
}
