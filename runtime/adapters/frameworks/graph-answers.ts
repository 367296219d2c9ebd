import { callError } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import { digest } from '../../tokens.js';
import type { ShownInterrupt, TaskCheckpoints, TaskConfig } from './graph-checkpoints.js';

const RESUME = '__resume__';
const NO_TASK = '00000000-0000-0000-0000-000000000000';

const NEEDS_ID =
  'This answer does not say which interrupt it is for. Resume with new Command({ resume: { [interrupt.id]: answer } }).';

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
  /** How far it is settled whether the app may take the resume value. */
  #stage: 'open' | 'hidden' | 'refused' | 'decided' = 'open';
  #erasing: Promise<unknown> | undefined;

  constructor(config: TaskConfig, checkpoints: TaskCheckpoints) {
    this.#config = config;
    this.#checkpoints = checkpoints;
    this.#unnamed = config.__pregel_scratchpad.nullResume;
  }

  /**
   * Keeps a resume value without an id from the app until `decide` has read whose question was shown. The app's
   * `interrupt()` and subgraphs cannot wait for that read, so one that asks sooner gets no answer, and shows its question.
   */
  hide(): void {
    const pad = this.#config.__pregel_scratchpad;
    if (this.#stage !== 'open' || pad.nullResume === undefined) return;
    this.#stage = 'hidden';
    const refuse = (): undefined => {
      this.#withhold();
      this.#stage = 'refused';
      // The task may end at once, so nothing can wait for this. If it fails, the next question of a tool tries again.
      this.#erase().catch(() => undefined);
    };
    Object.defineProperty(pad, 'nullResume', { get: refuse, enumerable: false });
  }

  /** Leaves a resume value without an id to the app, unless the graph showed only the questions of toolboxes. */
  async decide(): Promise<void> {
    if (this.#unnamed === undefined) return;
    const { showsOnlyOurs } = await this.#checkpoints.outermost();
    // The app's interrupt has no field for an error, so only the log can say why it is shown again.
    if (this.#stage === 'refused' && !showsOnlyOurs && !this.#config.__pregel_resume_map)
      console.warn(`Toolwright: interrupt() ran in parallel with a tool that may ask too. ${NEEDS_ID}`);
    if (showsOnlyOurs) this.#withhold();
    else this.#reveal();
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

  /** Gives the answer to a question, or throws the interrupt that asks it. */
  async take(question: Interrupt): Promise<unknown> {
    const answer = await this.find(question);
    const hasUnnamed = this.#unnamed !== undefined;
    // The checkpoint keeps the resume value even if the app's own `interrupt()` has taken it.
    if (hasUnnamed || this.#config.__pregel_scratchpad.resume.length > 0) await this.#erase();
    const wasAnswered = this.#used.has(question.id);
    this.#used.add(question.id);
    if (answer !== undefined) return (this.#withhold(), answer);
    const lacksId =
      hasUnnamed && !wasAnswered && !this.#config.__pregel_resume_map && (await this.#shownAs(question.id));
    if (this.#interrupt) throw this.#interrupt;

    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { GraphInterrupt } = await import('@langchain/langgraph');
    const value = lacksId ? { ...question, error: callError('invalid_answer', NEEDS_ID) } : question;
    throw (this.#interrupt = new GraphInterrupt([{ id: await digest(question.id), value }]));
  }

  /** Ends the hiding of the resume value. */
  #reveal(): void {
    const plain = { value: this.#unnamed, writable: true };
    if (this.#stage === 'hidden')
      Object.defineProperty(this.#config.__pregel_scratchpad, 'nullResume', plain);
    this.#stage = 'decided';
  }

  /** Takes the resume value from the app for the rest of this execution. */
  #withhold(): void {
    this.#reveal();
    this.#config.__pregel_scratchpad.consumeNullResume();
  }

  /** Takes the resume value out of the checkpoints, which would give it to a later execution. */
  #erase(): Promise<unknown> {
    const saver = this.#config.__pregel_checkpointer;
    return (this.#erasing ??= Promise.all(
      this.#checkpoints.all.map((place) => saver.putWrites(place, [[RESUME, undefined]], NO_TASK)),
    ).catch((thrown: unknown) => ((this.#erasing = undefined), Promise.reject(thrown))));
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
