import { type ContentBlock, ToolMessage } from '@langchain/core/messages';
import {
  DynamicStructuredTool,
  type DynamicStructuredToolInput,
  type ToolRunnableConfig,
} from '@langchain/core/tools';
import type { JSONSchema } from '@langchain/core/utils/json_schema';
import type { ToolEvent } from '../host.js';
import { ensure } from '../maps.js';
import { mayAsk } from '../run/alone.js';
import { coreOf, type Media, textOf, withHandle } from '../run/index.js';
import type { Toolbox } from '../toolbox.js';
import { execute } from './frameworks/approvals.js';
import type { TaskConfig } from './frameworks/graph-checkpoints.js';
import { GraphTask } from './frameworks/graph-task.js';
import {
  callOf,
  type FrameworkHost,
  type FrameworkOptions,
  hostFor,
  offeredTools,
  type PastResult,
  throwIfFailed,
  withHistory,
} from './frameworks/tool-set.js';

export type { FrameworkOptions };

/** A graph adds the writer of its `custom` stream and the count of a node's attempts. A `ToolNode` adds its input. */
type Config = ToolRunnableConfig & {
  readonly writer?: ((chunk: unknown) => void) | null;
  readonly executionInfo?: { readonly nodeAttempt: number };
  readonly state?: unknown;
};

/** By the scratchpad that LangGraph makes for each execution of a task. All sets of tools share it. */
const tasks = new WeakMap<object, GraphTask>();

/**
 * The granted tools of `box`, for LangChain and LangGraph. One set serves any number of users. In a graph with a
 * checkpointer, questions and approvals become LangGraph interrupts.
 */
export function toLangChainTools<Context>(
  box: Toolbox,
  options: FrameworkOptions<Context> = {},
): DynamicStructuredTool[] {
  const core = coreOf(box);

  function hostOf({ context, configurable, writer, signal, state }: Config): FrameworkHost {
    const own = hostFor({ core, options }, context, signal).options;
    function onEvent(event: ToolEvent): unknown {
      if (event.type === 'progress') writer?.(event);
      return own.onEvent?.(event);
    }
    const threadId = own.threadId ?? configurable?.thread_id?.toString();
    // In a node of the app's own, the task's input is the graph's state.
    const input = state ?? configurable?.['__pregel_scratchpad']?.currentTaskInput;
    return withHistory({ core, options: { ...own, threadId, onEvent } }, () => resultsIn(input));
  }

  async function run(tool: string, name: string, args: unknown, config: Config): Promise<unknown> {
    const id = config.toolCall?.id;
    const host = hostOf(config);
    const call = callOf(host, id, tool, args);
    const task = taskOf(config);
    const occasion = {
      nodeAttempt: config.executionInfo?.nodeAttempt,
      isResuming: config.configurable?.['__pregel_resuming'] === true,
    };
    const shown = await (task?.execute(host, call, occasion) ?? execute(host, call));
    const { value, error, handle, media } = shown;
    // Without a call id it was the app that invoked the tool, and no model waits for a message.
    if (id === undefined) {
      throwIfFailed(shown);
      return value;
    }
    const text = textOf(withHandle(value, handle));
    return new ToolMessage({
      name: config.toolCall?.name ?? name,
      tool_call_id: id,
      status: error ? 'error' : 'success',
      ...(media[0]
        ? { contentBlocks: [{ type: 'text', text }, ...media.map(mediaBlock)] }
        : { content: text }),
    });
  }

  return offeredTools({ core, options }).map(
    ({ name, offeredName, description, inputSchema, entry: { title } }) =>
      new ToolboxTool(
        {
          name: offeredName,
          description,
          ...(title && { metadata: { title } }),
          schema: inputSchema as JSONSchema,
          func: (args, _manager, config = {}) => run(name, offeredName, args, config),
        },
        // A graph that can pause always has a thread, in which more calls need approval.
        core.needsRun(name, {}) || mayAsk({ core, options: { threadId: '' } }, name),
      ),
  );
}

function taskOf({ configurable, writer, executionInfo }: Config): GraphTask | undefined {
  const config = configurable as TaskConfig | undefined;
  if (!config?.__pregel_checkpointer || !config.__pregel_scratchpad) return undefined;
  // Each invocation of a graph makes a writer of its own.
  return ensure(
    tasks,
    config.__pregel_scratchpad,
    () => new GraphTask(config, writer ?? config, executionInfo?.nodeAttempt),
  );
}

function resultsIn(state: unknown): PastResult[] {
  const messages = (state as { messages?: unknown } | undefined)?.messages ?? state;
  return (Array.isArray(messages) ? messages : [])
    .filter((message) => ToolMessage.isInstance(message))
    .map(({ tool_call_id: id, name = '' }) => [id, name]);
}

function mediaBlock({ mediaType: mimeType, data, name }: Media): ContentBlock.Standard {
  const type =
    (['image', 'audio', 'video'] as const).find((kind) => mimeType.startsWith(`${kind}/`)) ?? 'file';
  return { type, mimeType, data, ...(type === 'file' && { metadata: { filename: name ?? 'attachment' } }) };
}

class ToolboxTool extends DynamicStructuredTool {
  constructor(
    fields: DynamicStructuredToolInput,
    private readonly mayPause: boolean,
  ) {
    super(fields);
  }

  override call(
    ...args: Parameters<DynamicStructuredTool['call']>
  ): ReturnType<DynamicStructuredTool['call']> {
    // The task must be known before the app's own tools run, and a `ToolNode` gets this far with each call before that.
    const task = taskOf((args[1] ?? {}) as Config);
    if (this.mayPause) task?.expectQuestion();
    // LangChain's own check would refuse arguments that the toolbox repairs, and would not tell the model why.
    return super.call.apply(Object.create(this, { schema: { value: {} } }), args);
  }
}
