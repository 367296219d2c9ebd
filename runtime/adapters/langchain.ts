import { AIMessage, BaseMessage, type ContentBlock, ToolMessage } from '@langchain/core/messages';
import { DynamicStructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import type { JSONSchema } from '@langchain/core/utils/json_schema';
import { ToolError } from '../errors.js';
import type { ToolEvent } from '../host.js';
import { coreOf, type Media, textOf, withHandle } from '../run/index.js';
import { toolNameFor } from '../schema/dialects/index.js';
import type { Toolbox } from '../toolbox.js';
import { type GraphCall, GraphStep } from './frameworks/graph-step.js';
import { conclude, type HistoryItem, isKept, readHistory } from './frameworks/history.js';
import { type FrameworkOptions, type Host, hostFor, offeredTools, ownName } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/** A tool node adds the graph's state and its own config. */
type Config = ToolRunnableConfig & {
  readonly state?: unknown;
  readonly config?: object;
  readonly writer?: ((chunk: unknown) => void) | null;
};

/**
 * The granted tools of `box`, for LangChain and LangGraph. One set serves any number of users. In a graph with a
 * checkpointer, questions and approvals become LangGraph interrupts.
 */
export function toLangChainTools<Context>(
  box: Toolbox,
  options: FrameworkOptions<Context> = {},
): DynamicStructuredTool[] {
  const core = coreOf(box);
  const offered = offeredTools({ core, options });
  const names = new Set(offered.map(({ offeredName }) => offeredName));
  const steps = new WeakMap<object, { key: string; ids: Set<unknown>; step: GraphStep }>();

  function hostOf({ context, configurable, writer }: Config): Host {
    const own = hostFor({ core, options }, context).options;
    function onEvent(event: ToolEvent): unknown {
      if (event.type === 'progress') writer?.(event);
      return own.onEvent?.(event);
    }
    return {
      core,
      options: { ...own, threadId: own.threadId ?? configurable?.thread_id?.toString(), onEvent },
    };
  }

  function stepOf(call: GraphCall, config: Config): GraphStep {
    const { checkpoint_map: checkpoints, ...graph } = config.configurable ?? {};
    const messages = messagesOf(config.state ?? graph['__pregel_scratchpad']?.currentTaskInput);
    const response = messages.findLast((message) => AIMessage.isInstance(message));
    const planned = (response?.tool_calls ?? []).filter(({ name }) => names.has(name));
    const isPlanned = planned.some(({ id }) => id === call.id);
    // The tasks of one step of a graph share its checkpoint and the model's message. Any other task stands alone.
    const key = JSON.stringify(isPlanned ? [checkpoints, planned.map(({ id }) => id)] : call.task);
    const shared: object =
      (isPlanned && checkpoints ? response : (graph['__pregel_scratchpad'] ?? config.config)) ?? {};
    let known = steps.get(shared);
    if (known?.key !== key || (call.id !== undefined && known.ids.has(call.id))) {
      const host = hostOf(config);
      const history = readHistory(host, messages.flatMap(itemsOf), (tool) => isKept(host, tool));
      const step = new GraphStep(host, history, call, graph['__pregel_checkpointer'] ? key : undefined);
      if (isPlanned && (checkpoints || config.config))
        step.coming = planned.map(({ id, name, args }) => ({ id, tool: ownName(host, name), args }));
      steps.set(shared, (known = { key, ids: new Set(), step }));
    }
    known.ids.add(call.id);
    return known.step;
  }

  async function execute(tool: string, args: unknown, config: Config): Promise<unknown> {
    const id = config.toolCall?.id;
    const call = { id, tool, args, signal: config.signal, task: String(config.configurable?.checkpoint_ns) };
    const step = stepOf(call, config);
    const status = await step.execute(call);
    const { value, error, handle, media } = await conclude(step.host, await step.session, status, call);
    const text = textOf(withHandle(value, handle));
    const content = media[0]
      ? { contentBlocks: [{ type: 'text', text } as const, ...media.map(mediaBlock)] }
      : { content: text };
    if (id !== undefined)
      return new ToolMessage({
        name: toolNameFor(tool, options.target),
        tool_call_id: id,
        status: error ? 'error' : 'success',
        ...content,
      });
    if (error) throw new ToolError(error.code, text, error);
    return value;
  }

  return offered.map(
    ({ name, offeredName, description, inputSchema, entry: { title } }) =>
      new UncheckedTool({
        name: offeredName,
        description,
        ...(title && { metadata: { title } }),
        schema: inputSchema as JSONSchema,
        func: (args, _manager, config = {}) => execute(name, args, config),
      }),
  );
}

function mediaBlock({ mediaType: mimeType, data, name }: Media): ContentBlock.Standard {
  const type =
    (['image', 'audio', 'video'] as const).find((kind) => mimeType.startsWith(`${kind}/`)) ?? 'file';
  return { type, mimeType, data, ...(type === 'file' && { metadata: { filename: name ?? 'attachment' } }) };
}

function messagesOf(state: unknown): BaseMessage[] {
  const messages: unknown = Array.isArray(state)
    ? state
    : (state as { messages?: unknown } | undefined)?.messages;
  return Array.isArray(messages) ? messages.filter((message) => BaseMessage.isInstance(message)) : [];
}

function itemsOf(message: BaseMessage): HistoryItem[] {
  if (ToolMessage.isInstance(message)) return [{ id: message.tool_call_id, shown: message.text }];
  if (!AIMessage.isInstance(message)) return message.type === 'human' ? ['user'] : [];
  return (message.tool_calls ?? []).map(({ id, name, args }) => ({ id, tool: name, args }));
}

/** LangChain's own check would refuse arguments that the toolbox repairs, and would not tell the model why. */
class UncheckedTool extends DynamicStructuredTool {
  override call(
    ...args: Parameters<DynamicStructuredTool['call']>
  ): ReturnType<DynamicStructuredTool['call']> {
    return super.call.apply(Object.create(this, { schema: { value: {} } }), args);
  }
}
