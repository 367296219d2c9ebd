import type { CallError } from '../errors.js';
import type { Call } from '../graph/journal.js';
import type { Ending, Question, Sealed } from '../graph/records.js';
import { failure } from '../graph/verdict.js';
import type { Interrupt, InterruptHandler } from '../host.js';
import type { Job } from './executor.js';
import { showQuestion } from './present.js';
import { eventOf, PAUSED, type RunContext } from './run-context.js';
import { messageOf } from './vault.js';

const MAX_TRIES = 3;

/** What an adapter's handler returns for a question that the run should pause on. */
export const LEAVE_OPEN = Symbol.for('toolwright.leaveOpen');

/** Answers that, unlike an empty form, leave optional questions open. */
export const NO_ANSWERS = Object.freeze({});

/** The questions of one call. */
export class Questions {
  readonly #run: RunContext;
  readonly #call: Call;
  readonly #injected: () => Job['injected'];
  /** Kept here rather than in the journal, so after a restart they are asked again. */
  readonly #passwords = new Map<string, Sealed | undefined>();
  readonly #problems = new Map<string, CallError>();

  constructor(run: RunContext, call: Call, injected: () => Job['injected']) {
    this.#run = run;
    this.#call = call;
    this.#injected = injected;
  }

  get open(): Question[] {
    return [...(this.#call.questions?.values() ?? [])].filter(({ id }) => !this.isAnswered(id));
  }

  isAnswered(id: string): boolean {
    return this.#passwords.has(id) || this.#call.answers?.has(id) === true;
  }

  answerTo(id: string): Sealed | undefined {
    return this.#passwords.get(id) ?? this.#call.answers?.get(id);
  }

  show(question: Question): Interrupt {
    const error = this.#problems.get(question.id);
    return {
      ...showQuestion(this.#call, question, this.#injected(), this.#run.executor),
      ...(error && { error }),
    };
  }

  /** Raises the questions that are new, then puts the open ones to their handlers, one at a time. */
  async ask(questions: readonly Question[]): Promise<Ending | typeof PAUSED | undefined> {
    const run = this.#run;
    const call = this.#call;
    for (const question of questions) {
      if (call.ending || call.questions?.has(question.id)) continue;
      run.record({ type: 'asked', call: call.index, question });
      run.emit(() => ({ type: 'interrupt', ...eventOf(run, call), interrupt: this.show(question) }));
    }
    // Questions are stored before a handler waits on a person, and answers before anything acts on them.
    if (run.store.durable) await run.flush();
    for (const question of this.open) {
      const handler = run.executor.handlerOf(call.tool.name, question) ?? run.settings.onInterrupt;
      const ending = handler && (await this.#converse(question, handler));
      if (ending) return ending;
      if (handler && run.store.durable) await run.flush();
    }
    const [unanswered] = this.open;
    if (!unanswered) return undefined;
    if (run.settings.canPause) return PAUSED;
    return failure(
      unanswered.kind === 'approval' ? 'approval_denied' : 'invalid_answer',
      `${call.tool.name} needs a person's ${unanswered.arg ?? 'approval'}, and call() cannot pause. ` +
        `Give onInterrupt, or use run() and resume().`,
    );
  }

  /**
   * Takes a resume's answers. As on a form, optional questions that it leaves out count as left blank, once
   * the call has no other.
   */
  receive(answers: Readonly<Record<string, unknown>>): void {
    if (answers === NO_ANSWERS) return;
    const addressed = this.open.filter(({ id }) => Object.hasOwn(answers, id));
    for (const question of addressed) this.#take(question, answers[question.id]);
    const rest = this.open;
    if (addressed.length === 0 && Object.keys(answers).length > 0) return;
    if (rest.every((question) => question.optional && !addressed.includes(question))) {
      for (const question of rest) this.#take(question, undefined);
    }
  }

  async #converse(question: Question, handler: InterruptHandler): Promise<Ending | undefined> {
    const isSettled = (): boolean => !!this.#call.ending || this.isAnswered(question.id);
    const giveUp = (reason: string): Ending =>
      failure(
        'invalid_answer',
        `${this.#call.tool.name} got no usable ${question.arg ?? 'approval'}. ${reason}`,
      );
    // A later resume may name somebody else while the handler is still thinking.
    const by = this.#run.settings.answeredBy;
    for (let tries = 0; !isSettled(); tries++) {
      if (tries === MAX_TRIES) return giveUp(this.#problems.get(question.id)!.message);
      try {
        const answer = await handler(question.prompt, this.show(question));
        if (answer === LEAVE_OPEN) break;
        if (!isSettled()) this.#take(question, answer, by);
      } catch (thrown) {
        return giveUp(this.#run.executor.redactText(messageOf(thrown)));
      }
    }
    return undefined;
  }

  #take(question: Question, answer: unknown, by = this.#run.settings.answeredBy): void {
    const { id } = question;
    const { value, error } = this.#run.executor.readAnswer(this.#call.tool.name, question, answer);
    if (error) this.#problems.set(id, error);
    else if (question.inputType === 'password' && value) this.#passwords.set(id, value);
    else this.#run.record({ type: 'answered', call: this.#call.index, id, value, by });
  }
}
