// What a task of a LangGraph graph reads from its checkpoint, and adds to it.

import type { BaseCheckpointSaver } from '@langchain/langgraph';
import type { Interrupt } from '../../host.js';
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
  readonly __pregel_checkpointer: BaseCheckpointSaver;
  readonly __pregel_resume_map?: Record<string, unknown>;
  readonly __pregel_scratchpad: {
    /** The answers by position. */
    readonly resume: unknown[];
    /** A resume value that names no interrupt. It goes to whoever asks first. */
    nullResume?: unknown;
    /** The position of the app's last `interrupt()`. A retry policy sets it back to -1. */
    interruptCounter: number;
    readonly consumeNullResume: () => unknown;
  };
}

type Checkpoint = { readonly configurable: TaskConfig & { readonly checkpoint_id: string } };

export type ShownInterrupt = { readonly id: string; readonly value?: Partial<Interrupt> };

/** Says that a call has begun to write, and in which run. */
export interface Receipt {
  readonly call: string;
  readonly run: string;
}

/** What the earlier executions of a step have left in its checkpoint. */
export interface Past {
  /** False if the checkpointer does not have the checkpoint. */
  readonly isSaved: boolean;
  /** By call, the runs in which it has begun to write. */
  readonly runs: Map<string, string[]>;
  readonly shown: ShownInterrupt[];
  /** Whether there are interrupts, and all are questions of a toolbox. */
  readonly showsOnlyOurs: boolean;
  /** Whether a resume value without an id may be left over, as the step has had several questions or one in a subgraph. */
  readonly requiresIds: boolean;
}

// These are channels of a checkpoint's pending writes. No graph has them, so LangGraph ignores what they hold.
const RECEIPTS = '__toolwright_write__';
const REQUIRES_IDS = '__toolwright_by_id__';

/** The task under which LangGraph keeps a resume value without an id. */
const NO_TASK = '00000000-0000-0000-0000-000000000000';

/** By invocation, the checkpoints whose resume value has been consumed. */
const consumed = new WeakMap<object, Set<string>>();

/**
 * By invocation and checkpoint, a read and the tasks that have used it. A read brings the graph's whole state and what
 * every task has written, so the tasks of a step share one.
 */
const reads = new WeakMap<object, Map<string, { past: Promise<Past>; users: Map<string, symbol> }>>();

/**
 * The checkpoints around one execution of a task. A checkpointer may outlive the toolbox's store, and then only they can
 * tell a write that has begun before from a new one.
 */
export class TaskCheckpoints {
  /** That of each graph around the task, outermost first. */
  readonly #all: readonly Checkpoint[];
  readonly #config: TaskConfig;
  readonly #invocation: object;
  /** Stands for this execution in `reads`, which must not keep the task's input alive. */
  readonly #user = Symbol();
  /** The receipts that this execution has saved. A script makes many writes under one. */
  readonly #added = new Set<string>();
  #erasing: Promise<unknown> | undefined;

  /** `invocation` is any object that the tasks of one invocation of the graph share. */
  constructor(config: TaskConfig, invocation: object) {
    this.#config = config;
    this.#invocation = invocation;
    this.#all = Object.entries(config.checkpoint_map).map(([checkpoint_ns, checkpoint_id]) => ({
      configurable: { ...config, checkpoint_ns, checkpoint_id },
    }));
  }

  /** Whether the task is in a subgraph, or is a functional `task()`. */
  get isNested(): boolean {
    return this.#all.length > 1;
  }

  /** The past of the task's own step. */
  past(): Promise<Past> {
    return this.#read(this.#own);
  }

  /** A task shows only one of the interrupts that are thrown in it, so only the outermost graph knows what was shown. */
  async outermost(): Promise<Past> {
    for (const place of this.#all) {
      const past = await this.#read(place);
      if (past.isSaved) return past;
    }
    return this.past();
  }

  async add(receipt: Receipt): Promise<void> {
    const id = await digest(receipt.call, receipt.run);
    if (this.#added.has(id)) return;
    await this.#put(this.#own, RECEIPTS, receipt, id);
    this.#added.add(id);
    // A read that began before the receipt was saved may lack it, and a retry of the node would use that read.
    const read = reads.get(this.#invocation)?.get(keyOf(this.#own));
    if (read) enter(await read.past, receipt);
  }

  /** From now on, the questions of the outermost graph's step take only answers by id. */
  async requireIds(): Promise<void> {
    await this.#put(this.#all[0]!, REQUIRES_IDS, {}, await digest(REQUIRES_IDS));
  }

  /** Removes a resume value without an id: from the task at once, and then from the checkpoints. */
  eraseUnnamed(): Promise<unknown> {
    const { __pregel_scratchpad: pad, __pregel_checkpointer: saver } = this.#config;
    const key = keyOf(this.#own);
    const known = ensure(consumed, this.#invocation, () => new Set());
    // If a second task of the step consumes the value, LangGraph drops some other pending write in its place.
    if (!known.has(key) && pad.consumeNullResume() !== undefined) known.add(key);
    delete pad.nullResume;
    return (this.#erasing ??= Promise.all(
      this.#all.map((place) => saver.putWrites(place, [['__resume__', undefined]], NO_TASK)),
    ).catch((thrown: unknown) => ((this.#erasing = undefined), Promise.reject(thrown))));
  }

  /** `taskId` must be that of no real task, or LangGraph would take the value for that task's result. */
  #put(place: Checkpoint, channel: string, value: object, taskId: string): Promise<void> {
    return this.#config.__pregel_checkpointer.putWrites(place, [[channel, stored(value)]], taskId);
  }

  #read(place: Checkpoint): Promise<Past> {
    const key = keyOf(place);
    const task = this.#config.checkpoint_ns;
    const known = ensure(reads, this.#invocation, () => new Map());
    // A node may resume a graph of its own, whose tasks then run again within one outer invocation.
    if ((known.get(key)?.users.get(task) ?? this.#user) !== this.#user) known.delete(key);
    const { past, users } = ensure(known, key, () => ({
      past: pastOf(place).catch((thrown: unknown) => (known.delete(key), Promise.reject(thrown))),
      users: new Map(),
    }));
    users.set(task, this.#user);
    return past;
  }

  get #own(): Checkpoint {
    const task = this.#config.checkpoint_ns;
    const { checkpoint_id: id } = this.#all.findLast(({ configurable }) =>
      task.startsWith(configurable.checkpoint_ns),
    )!.configurable;
    // A functional `task()` lists its caller's checkpoint again, under a namespace in which nothing is saved.
    return this.#all.find(({ configurable }) => configurable.checkpoint_id === id)!;
  }
}

function keyOf({ configurable: { thread_id, checkpoint_ns, checkpoint_id } }: Checkpoint): string {
  return JSON.stringify([thread_id, checkpoint_ns, checkpoint_id]);
}

async function pastOf(place: Checkpoint): Promise<Past> {
  const saved = await place.configurable.__pregel_checkpointer.getTuple(place);
  const writes = saved?.pendingWrites ?? [];
  const on = (wanted: string): typeof writes => writes.filter(([, channel]) => channel === wanted);
  const shown = on('__interrupt__').flatMap(([, , value]) => value as ShownInterrupt[]);
  const areOurs = await Promise.all(shown.map(async ({ id, value }) => id === (await digest(value?.id))));
  const past: Past = {
    isSaved: !!saved,
    runs: new Map(),
    shown,
    showsOnlyOurs: !!shown[0] && areOurs.every(Boolean),
    requiresIds: !!on(REQUIRES_IDS)[0],
  };
  for (const [, , receipt] of on(RECEIPTS)) enter(past, receipt as Receipt);
  return past;
}

function enter({ runs }: Past, { call, run }: Receipt): void {
  ensure(runs, call, () => []).push(run);
}
