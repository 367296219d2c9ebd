import { callError } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import { keepNewest } from '../../maps.js';
import { digest } from '../../tokens.js';
import type { ShownInterrupt, TaskCheckpoints, TaskConfig } from './graph-checkpoints.js';

const RESUME = '__resume__';
const NO_TASK = '00000000-0000-0000-0000-000000000000';

const NEEDS_ID =
  'This answer does not say which interrupt it is for. Resume with new Command({ resume: { [interrupt.id]: answer } }).';

/** The tasks that stopped at one of these questions in this process, and have not run since. */
const stoppedHere = new Map<string, true>();
const MAX_STOPPED = 100_000;

/**
 * The questions and answers of one execution of a task. LangGraph's own `interrupt()` hands out a task's answers by
 * position, and gives a resume value without an id to whoever asks next, so an answer can reach a question that nobody
 * saw. Here each question has an interrupt id of its own, and takes only an answer that cannot be for another.
 */
export class GraphAnswers {
  readonly #config: TaskConfig;
  readonly #checkpoints: TaskCheckpoints;
  /** The resume value that the execution began with, if that names no interrupt. */
  readonly #unnamed: unknown;
  /** The ids of the questions that this execution has asked, so that it uses each answer once. */
  readonly #used = new Set<string>();
  /** Thrown again for each later question, since a task can show only one. */
  #interrupt: Error | undefined;
  /** The resume value is kept from the app only on this process's word, which another process may have outdated. */
  #isHidden = false;

  /** Must be made before the task's other tools run, so that none of them takes an answer to one of these questions. */
  constructor(config: TaskConfig, checkpoints: TaskCheckpoints) {
    const { __pregel_scratchpad: pad, __pregel_send: send } = (this.#config = config);
    this.#checkpoints = checkpoints;
    this.#unnamed = pad.nullResume;
    const kept = pad.resume.indexOf(undefined);
    if (kept < 0) {
      this.#isHidden = stoppedHere.delete(config.checkpoint_ns);
      if (this.#isHidden) delete pad.nullResume;
      return;
    }
    pad.resume.length = kept;
    pad.consumeNullResume();
    send([[RESUME, pad.resume]]);
  }

  /** Keeps a resume value without an id from the app's own `interrupt()`, if the graph showed only these questions. */
  async withhold(): Promise<void> {
    if (this.#unnamed === undefined) return;
    const { showsOnlyOurs } = await this.#checkpoints.outermost();
    const pad = this.#config.__pregel_scratchpad;
    if (this.#isHidden) pad.nullResume = this.#unnamed;
    this.#isHidden = false;
    if (showsOnlyOurs) pad.consumeNullResume();
  }

  /** The answer that this execution has brought for a question, unless it has been taken. */
  async find({ id }: Pick<Interrupt, 'id'>): Promise<unknown> {
    const named = this.#config.__pregel_resume_map;
    if (this.#used.has(id)) return undefined;
    if (!named) return this.#unnamed !== undefined && (await this.#isAlone(id)) ? this.#unnamed : undefined;
    const own = named[await digest(id)];
    if (own !== undefined) return own;
    // An earlier version showed the question under the id of its position.
    const shown = await this.#shownAs(id);
    return shown && named[shown.id];
  }

  /** Gives the answer to a question, or throws the interrupt that asks it. `isMixed` says that the task also runs tools of the app's own. */
  async take(question: Interrupt, isMixed: boolean): Promise<unknown> {
    const { __pregel_scratchpad: pad, __pregel_send: send, __pregel_checkpointer: saver } = this.#config;
    const answer = await this.find(question);
    const hasUnnamed = this.#unnamed !== undefined;
    // A checkpoint keeps a resume value without an id, and would give it to the next question too. So that value is
    // erased here, even if the app's own `interrupt()` has taken it already.
    if ((hasUnnamed || pad.resume.length > 0) && this.#used.size === 0)
      for (const place of this.#checkpoints.all) await saver.putWrites(place, [[RESUME, undefined]], NO_TASK);
    const wasAnswered = this.#used.has(question.id);
    this.#used.add(question.id);
    if (answer !== undefined) return (pad.consumeNullResume(), answer);
    const lacksId =
      hasUnnamed && !wasAnswered && !this.#config.__pregel_resume_map && (await this.#shownAs(question.id));
    if (this.#interrupt) throw this.#interrupt;

    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { GraphInterrupt } = await import('@langchain/langgraph');
    const value = lacksId ? { ...question, error: callError('invalid_answer', NEEDS_ID) } : question;
    const interrupts = [{ id: await digest(question.id), value }];
    this.#interrupt = new GraphInterrupt(interrupts);
    // LangGraph reads `interrupts` only of the error that ends the task, so the getter learns that this one is shown.
    const get = (): unknown => {
      // The app's own `interrupt()` may come before `withhold` has read the checkpoint, so the constructor must know too.
      // An empty answer tells any process. But `getState` then leaves the task out of `next`, so few tasks get one.
      if (isMixed) send([[RESUME, [...pad.resume, undefined]]]);
      else keepNewest(stoppedHere, this.#config.checkpoint_ns, true, MAX_STOPPED);
      return interrupts;
    };
    throw Object.defineProperty(this.#interrupt, 'interrupts', { get, enumerable: false });
  }

  /**
   * Whether a resume value without an id can only be for this question. In a subgraph, the checkpoint may have kept the
   * value from an earlier answer.
   */
  async #isAlone(id: string): Promise<boolean> {
    if (this.#checkpoints.all[1]) return false;
    const { shown } = await this.#checkpoints.outermost();
    return !!shown[0] && shown.every(({ value }) => value?.id === id);
  }

  /** The interrupt by which the graph last showed the question with this id, if it did. */
  async #shownAs(id: string): Promise<ShownInterrupt | undefined> {
    return (await this.#checkpoints.outermost()).shown.find(({ value }) => value?.id === id);
  }
}
