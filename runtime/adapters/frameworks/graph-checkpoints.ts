// What a task of a LangGraph graph reads from its checkpoint, and adds to it.

import type { BaseCheckpointSaver, CheckpointTuple } from '@langchain/langgraph';
import { ensure } from '../../maps.js';
import { digest } from '../../tokens.js';
import { stored } from './tickets.js';

/** What LangGraph puts into the `configurable` of a task, in a graph that has a checkpointer. */
export interface TaskConfig {
  readonly thread_id: string;
  /** Names the task. It is the same in each execution of this task, and no other task has it. */
  readonly checkpoint_ns: string;
  /** The checkpoint of each graph around the task by its namespace, outermost first. */
  readonly checkpoint_map: Record<string, string>;
  readonly __pregel_task_id: string;
  readonly __pregel_checkpointer: BaseCheckpointSaver;
  readonly __pregel_resume_map?: Record<string, unknown>;
  readonly __pregel_send: (writes: [channel: string, value: unknown][]) => void;
  readonly __pregel_scratchpad: {
    /** The answers by position. */
    readonly resume: unknown[];
    /** A resume value that names no interrupt. It goes to whoever asks first. */
    readonly nullResume?: unknown;
    readonly consumeNullResume: () => unknown;
  };
}

type Checkpoint = { readonly configurable: TaskConfig & { readonly checkpoint_id: string } };

/** Says that a call has begun to write, and in which run. */
export interface Receipt {
  readonly call: string;
  readonly run: string;
}

/** What the earlier executions of a task have left in its checkpoint. */
interface Past {
  readonly receipts: Receipt[];
  readonly hasFailed: boolean;
}

/** The channel of the receipts among a checkpoint's pending writes. No graph has it, so LangGraph ignores them. */
const RECEIPTS = '__toolwright_write__';

/** The checkpoint of each graph around a task, outermost first. */
export function checkpointsOf(config: TaskConfig): Checkpoint[] {
  return Object.entries(config.checkpoint_map).map(([checkpoint_ns, checkpoint_id]) => ({
    configurable: { ...config, checkpoint_ns, checkpoint_id },
  }));
}

/** By checkpointer and checkpoint, the reads that are under way. */
const reads = new WeakMap<object, Map<string, Promise<CheckpointTuple | undefined>>>();

/** A checkpoint comes only with the graph's whole state, so the tasks of a step share one read of it. */
export async function pendingWritesOf(place: Checkpoint): Promise<CheckpointTuple['pendingWrites']> {
  const { __pregel_checkpointer: saver, thread_id, checkpoint_ns, checkpoint_id } = place.configurable;
  const open = ensure(reads, saver, () => new Map());
  const key = JSON.stringify([thread_id, checkpoint_ns, checkpoint_id]);
  return (await ensure(open, key, () => saver.getTuple(place).finally(() => open.delete(key))))
    ?.pendingWrites;
}

/**
 * The checkpoint from which a task starts. A checkpointer may outlive the toolbox's store, and then only this can tell a
 * write that has begun before from a new one.
 */
export class TaskCheckpoint {
  readonly #config: TaskConfig;
  #past: Promise<Past> | undefined;

  constructor(config: TaskConfig) {
    this.#config = config;
  }

  past(): Promise<Past> {
    return (this.#past ??= this.#read().catch((thrown: unknown) => {
      this.#past = undefined;
      throw thrown;
    }));
  }

  async add(receipt: Receipt): Promise<void> {
    const { receipts } = await this.past();
    if (receipts.some(({ call, run }) => call === receipt.call && run === receipt.run)) return;
    // Under the task's own id, LangGraph would take the receipt for the task's result.
    const taskId = await digest(receipt.call, receipt.run);
    await this.#config.__pregel_checkpointer.putWrites(this.#place, [[RECEIPTS, stored(receipt)]], taskId);
    receipts.push(receipt);
  }

  async #read(): Promise<Past> {
    const own = this.#config.__pregel_task_id;
    const pending = (await pendingWritesOf(this.#place)) ?? [];
    return {
      receipts: pending.flatMap(([, channel, value]) => (channel === RECEIPTS ? (value as Receipt) : [])),
      hasFailed: pending.some(([task, channel]) => task === own && channel === '__error__'),
    };
  }

  get #place(): Checkpoint {
    const all = checkpointsOf(this.#config);
    const name = this.#config.checkpoint_ns;
    const { checkpoint_id: id } = all.findLast(({ configurable }) =>
      name.startsWith(configurable.checkpoint_ns),
    )!.configurable;
    // A functional `task()` lists its caller's checkpoint again, under a namespace in which nothing is saved.
    return all.find(({ configurable }) => configurable.checkpoint_id === id)!;
  }
}
