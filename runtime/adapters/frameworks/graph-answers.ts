// LangGraph's `interrupt()` hands out a task's answers by position, so with two askers in a task an answer can reach the
// wrong one. These questions take no position. Each has an interrupt id of its own, and is answered only if it was shown.

import type { BaseCheckpointSaver } from '@langchain/langgraph';
import type { Interrupt } from '../../host.js';
import { digest } from '../../tokens.js';

/** What LangGraph puts into the `configurable` of a task, in a graph that has a checkpointer. */
export interface TaskConfig {
  readonly thread_id: string;
  /** The task's name is the same each time that the graph runs this task, and for no other. */
  readonly checkpoint_ns: string;
  /** The checkpoint of each graph around the task by its namespace, outermost first. */
  readonly checkpoint_map: Record<string, string>;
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

type Shown = { readonly id: string; readonly value?: Partial<Interrupt> };

const RESUME = '__resume__';
const NO_TASK = '00000000-0000-0000-0000-000000000000';

/** The questions and answers of one execution of a task. */
export class GraphAnswers {
  readonly #config: TaskConfig;
  readonly #unnamed: unknown;
  readonly #used = new Set<string>();
  /** Thrown again for each later question, since a task can show only one. */
  #interrupt: Error | undefined;
  #shown: Promise<Shown[]> | undefined;

  /** Must be made before the task's other tools run, so that none of them takes an answer to one of these questions. */
  constructor(config: TaskConfig) {
    const { __pregel_scratchpad: pad, __pregel_send: send } = (this.#config = config);
    this.#unnamed = pad.nullResume;
    const kept = pad.resume.indexOf(undefined);
    if (kept < 0) return;
    pad.resume.length = kept;
    pad.consumeNullResume();
    send([[RESUME, pad.resume]]);
  }

  /** The answer that this execution has brought for a question, unless it has been taken. */
  async find({ id }: Interrupt): Promise<unknown> {
    const named = this.#config.__pregel_resume_map;
    if (this.#used.has(id) || (named ?? this.#unnamed) === undefined) return undefined;
    const own = named?.[await digest(id)];
    if (own !== undefined) return own;
    // The question may have had a position's id, if an earlier version showed it.
    const shown = (await (this.#shown ??= this.#readShown())).find(({ value }) => value?.id === id);
    return shown && (named ? named[shown.id] : this.#unnamed);
  }

  /** Gives the answer to a question, or throws the interrupt that asks it. */
  async take(question: Interrupt): Promise<unknown> {
    const { __pregel_scratchpad: pad, __pregel_send: send, __pregel_checkpointer: saver } = this.#config;
    const answer = await this.find(question);
    // A checkpoint keeps an unnamed answer after its use, and `invoke(null)` would give it to the next question too.
    if (this.#used.size === 0 && (this.#unnamed !== undefined || pad.resume.length > 0))
      for (const place of this.#checkpoints()) await saver.putWrites(place, [[RESUME, undefined]], NO_TASK);
    this.#used.add(question.id);
    if (answer !== undefined) return (pad.consumeNullResume(), answer);
    if (this.#interrupt) throw this.#interrupt;

    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { GraphInterrupt } = await import('@langchain/langgraph');
    const interrupts = [{ id: await digest(question.id), value: question }];
    // LangGraph reads this only of the error that ends the task. The empty answer tells the next execution whose turn it is.
    const get = (): unknown => (send([[RESUME, [...pad.resume, undefined]]]), interrupts);
    this.#interrupt = new GraphInterrupt(interrupts);
    throw Object.defineProperty(this.#interrupt, 'interrupts', { get, enumerable: false });
  }

  /** A task shows only one of the interrupts that are thrown in it, so only the outermost graph knows what was shown. */
  async #readShown(): Promise<Shown[]> {
    for (const place of this.#checkpoints()) {
      const writes = (await this.#config.__pregel_checkpointer.getTuple(place))?.pendingWrites;
      if (writes)
        return writes.flatMap(([, channel, value]) => (channel === '__interrupt__' ? (value as []) : []));
    }
    return [];
  }

  #checkpoints(): { configurable: object }[] {
    return Object.entries(this.#config.checkpoint_map).map(([checkpoint_ns, checkpoint_id]) => ({
      configurable: { ...this.#config, checkpoint_ns, checkpoint_id },
    }));
  }
}
