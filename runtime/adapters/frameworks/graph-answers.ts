import { callError } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import { digest } from '../../tokens.js';
import type { ShownInterrupt, TaskCheckpoints, TaskConfig } from './graph-checkpoints.js';

const NEEDS_ID =
  'An answer without an id could be for another question here. Resume with new Command({ resume: { [interrupt.id]: answer } }).';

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
  #isHidden = false;
  /** The app asked while the resume value was hidden. */
  #wasRefused = false;
  #isDecided = false;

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
    if (this.#isDecided || this.#isHidden || pad.nullResume === undefined) return;
    this.#isHidden = true;
    const refuse = (): undefined => {
      this.#wasRefused = true;
      // The task may end at once, so nothing can wait for the erasure.
      this.#withhold().catch(() => undefined);
    };
    Object.defineProperty(pad, 'nullResume', { get: refuse, enumerable: false });
    // Each call waits for the decision too, and reports a failure.
    this.decide().catch(() => undefined);
  }

  /** Leaves a resume value without an id to the app, unless the graph showed only the questions of toolboxes. */
  async decide(): Promise<void> {
    if (this.#unnamed === undefined) return;
    const { showsOnlyOurs, requiresIds } = await this.#checkpoints.outermost();
    // The graph may next show a question of the app's, which has no field for an error. Only the log can say why.
    const isRefused = showsOnlyOurs ? requiresIds : this.#wasRefused;
    if (isRefused && !this.#isDecided && !this.#config.__pregel_resume_map)
      console.warn(`Toolwright: ${NEEDS_ID}`);
    this.#isDecided = true;
    if (showsOnlyOurs) await this.#withhold();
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
    const hasHadAnswer = this.#unnamed !== undefined || this.#config.__pregel_scratchpad.resume.length > 0;
    // The checkpoint keeps the resume value even if the app's own `interrupt()` has taken it, here or in an outer task.
    if (hasHadAnswer || this.#checkpoints.isNested) await this.#withhold();
    const wasAnswered = this.#used.has(question.id);
    this.#used.add(question.id);
    if (answer !== undefined) return answer;
    const isUnnamed = this.#unnamed !== undefined && !this.#config.__pregel_resume_map;
    const lacksId = isUnnamed && !wasAnswered && (await this.#shownAs(question.id));
    if (this.#interrupt) throw this.#interrupt;
    // An earlier question's answer can come back although it is erased: if it was sent twice, if LangGraph saves it late,
    // or from a branch that outlives its execution. Without an id it would pass for the answer to this question.
    if (!(await this.#isAlone(question.id, !hasHadAnswer))) await this.#checkpoints.requireIds();

    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { GraphInterrupt } = await import('@langchain/langgraph');
    const value = lacksId ? { ...question, error: callError('invalid_answer', NEEDS_ID) } : question;
    throw (this.#interrupt = new GraphInterrupt([{ id: await digest(question.id), value }]));
  }

  #reveal(): void {
    const plain = { value: this.#unnamed, writable: true };
    if (this.#isHidden) Object.defineProperty(this.#config.__pregel_scratchpad, 'nullResume', plain);
    this.#isHidden = false;
  }

  /** Takes the resume value from the app, in this execution and in later ones. */
  #withhold(): Promise<unknown> {
    this.#reveal();
    return this.#checkpoints.eraseUnnamed();
  }

  /**
   * Whether a resume value without an id can only be for this question. `ifNoneShown` decides for a step that has shown
   * no interrupt yet. In a subgraph, the checkpoint may have kept the value from an earlier answer.
   */
  async #isAlone(id: string, ifNoneShown = false): Promise<boolean> {
    if (this.#checkpoints.isNested) return false;
    const { shown, requiresIds } = await this.#checkpoints.outermost();
    return !requiresIds && (shown[0] ? shown.every(({ value }) => value?.id === id) : ifNoneShown);
  }

  /** The interrupt by which the graph last showed the question with this id, if it did. */
  async #shownAs(id: string): Promise<ShownInterrupt | undefined> {
    return (await this.#checkpoints.outermost()).shown.find(({ value }) => value?.id === id);
  }
}
