// Asks a call's questions as LangGraph interrupts. LangGraph's own `interrupt()` hands out a task's answers by position,
// and gives a resume value without an id to whoever asks next, so an answer can reach a question that nobody saw. Here
// each question has an interrupt id of its own, and takes only an answer that names that id.

import type { BaseCheckpointSaver } from '@langchain/langgraph';
import { callError } from '../../errors.js';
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

const NEEDS_ID =
  'This answer does not say which interrupt it is for. Resume with new Command({ resume: { [interrupt.id]: answer } }).';

/** The questions and answers of one execution of a task. */
export class GraphAnswers {
  readonly #config: TaskConfig;
  /** Whether the execution began with a resume value that names no interrupt. */
  readonly #hasUnnamed: boolean;
  /** The ids of the questions that this execution has asked, so that it uses each answer once. */
  readonly #used = new Set<string>();
  /** Thrown again for each later question, since a task can show only one. */
  #interrupt: Error | undefined;
  #shown: Promise<Shown[]> | undefined;

  /** Must be made before the task's other tools run, so that none of them takes an answer to one of these questions. */
  constructor(config: TaskConfig) {
    const { __pregel_scratchpad: pad, __pregel_send: send } = (this.#config = config);
    this.#hasUnnamed = pad.nullResume !== undefined;
    // An empty answer, which `take` leaves, says that the task stopped at one of these questions.
    const kept = pad.resume.indexOf(undefined);
    if (kept < 0) return;
    pad.resume.length = kept;
    pad.consumeNullResume();
    send([[RESUME, pad.resume]]);
  }

  /** The answer that this execution has brought for a question, unless it has been taken. */
  async find({ id }: Interrupt): Promise<unknown> {
    const named = this.#config.__pregel_resume_map;
    if (!named || this.#used.has(id)) return undefined;
    const own = named[await digest(id)];
    if (own !== undefined) return own;
    // An earlier version showed the question under the id of its position.
    const shown = await this.#shownAs(id);
    return shown && named[shown.id];
  }

  /** Gives the answer to a question, or throws the interrupt that asks it. */
  async take(question: Interrupt): Promise<unknown> {
    const { __pregel_scratchpad: pad, __pregel_send: send, __pregel_checkpointer: saver } = this.#config;
    const answer = await this.find(question);
    // A checkpoint keeps a resume value without an id, and would give it to the app's own next `interrupt()`.
    if (this.#hasUnnamed && this.#used.size === 0)
      for (const place of this.#checkpoints()) await saver.putWrites(place, [[RESUME, undefined]], NO_TASK);
    this.#used.add(question.id);
    if (answer !== undefined) return (pad.consumeNullResume(), answer);
    const lacksId =
      this.#hasUnnamed && !this.#config.__pregel_resume_map && (await this.#shownAs(question.id));
    if (this.#interrupt) throw this.#interrupt;

    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { GraphInterrupt } = await import('@langchain/langgraph');
    const value = lacksId ? { ...question, error: callError('invalid_answer', NEEDS_ID) } : question;
    const interrupts = [{ id: await digest(question.id), value }];
    // LangGraph reads `interrupts` only of the error that ends the task. So the getter learns that this question is the
    // one shown, and leaves an empty answer to tell the next execution of that.
    const get = (): unknown => (send([[RESUME, [...pad.resume, undefined]]]), interrupts);
    this.#interrupt = new GraphInterrupt(interrupts);
    throw Object.defineProperty(this.#interrupt, 'interrupts', { get, enumerable: false });
  }

  /** The interrupt by which the graph last showed the question with this id, if it did. */
  async #shownAs(id: string): Promise<Shown | undefined> {
    return (await (this.#shown ??= this.#readShown())).find(({ value }) => value?.id === id);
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
