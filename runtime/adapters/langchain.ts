import { ToolMessage } from '@langchain/core/messages';
import { DynamicStructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import type { JSONSchema } from '@langchain/core/utils/json_schema';
import { keepNewest } from '../stores/keep-newest.js';
import { engineOf, type Toolbox } from '../toolbox.js';
import { Bridge } from './frameworks/bridge.js';
import { GraphFlow } from './frameworks/graph-flow.js';
import { offeredTools } from './frameworks/offer.js';
import type { FrameworkOptions } from './frameworks/options.js';
import { type Reply, replyTo, textOf } from './frameworks/reply.js';

export type { FrameworkOptions };

/** Beyond this the least recently used thread starts a new invocation. Its paused calls stay in the store. */
const MAX_THREADS = 1000;

/**
 * The granted tools of `box`, for LangChain and LangGraph. They share one invocation for each `thread_id`.
 * In a graph with a checkpointer, questions and approvals become LangGraph interrupts.
 */
export function toLangChainTools(box: Toolbox, options: FrameworkOptions = {}): DynamicStructuredTool[] {
  const engine = engineOf(box);
  const threads = new Map<string, GraphFlow | Bridge>();

  function flowOf({ configurable = {} }: ToolRunnableConfig): GraphFlow | Bridge {
    const own = configurable.thread_id === undefined ? undefined : String(configurable.thread_id);
    const canPause = Boolean(configurable['__pregel_checkpointer']);
    const key = JSON.stringify([own, canPause]);
    const settings = { ...options, threadId: options.threadId ?? own };
    const flow =
      threads.get(key) ??
      (canPause ? new GraphFlow(engine, settings) : new Bridge(engine, settings, () => false));
    keepNewest(threads, key, flow, MAX_THREADS);
    return flow;
  }

  async function execute(tool: string, args: unknown, config: ToolRunnableConfig): Promise<Reply> {
    const flow = flowOf(config);
    const call = { id: config.toolCall?.id, tool, args, signal: config.signal };
    if (flow instanceof Bridge) return replyTo((await flow.submit(call)).outcome);
    const task = String(config.configurable?.checkpoint_ns);
    const key = call.id ?? `${task} ${tool} ${JSON.stringify(args)}`;
    return replyTo((await flow.run({ ...call, key }, task)).outcome);
  }

  return offeredTools(engine, options).map(
    ({ name, description, inputSchema }) =>
      new UncheckedTool({
        name,
        description,
        schema: inputSchema as JSONSchema,
        async func(args, _manager, config: ToolRunnableConfig = {}) {
          const reply = await execute(name, args, config);
          const id = config.toolCall?.id;
          const status = reply.error ? 'error' : 'success';
          if (id !== undefined)
            return new ToolMessage({ name, tool_call_id: id, status, content: textOf(reply) });
          if (reply.error) throw reply.error;
          return reply.value;
        },
      }),
  );
}

/** LangChain's own check would refuse arguments that the toolbox repairs, and would not tell the model why. */
class UncheckedTool extends DynamicStructuredTool {
  override call(
    ...args: Parameters<DynamicStructuredTool['call']>
  ): ReturnType<DynamicStructuredTool['call']> {
    return super.call.apply(Object.create(this, { schema: { value: {} } }), args);
  }
}
