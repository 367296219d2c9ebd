import { emit, showEnding } from '../call/events.js';
import { type Ending, failure, type Job, type Question, type ReadAnswer } from '../call/job.js';
import { type CallError, messageOf } from '../errors.js';
import type { Answers, Interrupt, InterruptHandler } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';
import { edges } from './edges.js';
import type { Call } from './journal.js';
import type { Mark } from './records.js';
import type { Run } from './run.js';
import { PAUSED, type Terms } from './terms.js';

const MAX_TRIES = 3;

/** The questions of one call, its approval among them. */
export class Questions {
  readonly #run: Run;
  readonly #call: Call;
  readonly #job: () => Job;
  /** Passwords never enter the journal, so after a restart they are asked for again. */
  readonly #passwords = new Map<string, Sealed | undefined>();
  readonly #problems = new Map<string, CallError>();

  constructor(run: Run, call: Call, job: () => Job) {
    this.#run = run;
    this.#call = call;
    this.#job = job;
  }

  get open(): Question[] {
    const { questions = [], approval } = this.#call;
    // An approval has lapsed once the call is bound to other values.
    return [...questions.values()].filter(
      (question) => !this.isAnswered(question.id) && (question.kind === 'input' || question === approval),
    );
  }

  answerTo(id: string): Sealed | undefined {
    return this.#passwords.get(id) ?? this.#call.answers?.get(id);
  }

  /** A fresh copy for the host. */
  show({ plan, choices, ...question }: Question): Interrupt {
    const { vault } = this.#run.executor;
    const { tool, callId, args, injected } = this.#job();
    const error = this.#problems.get(question.id);
    const shown = {
      ...question,
      tool,
      callId,
      ...(choices && { choices: [...choices] }),
      ...(error && { error }),
    };
    if (question.kind === 'input') return shown;
    const given = injected.flatMap(([arg, value]) => (value ? [[arg, vault.show(value)] as const] : []));
    return {
      ...shown,
      args: vault.show(args),
      ...(given[0] && { injected: Object.fromEntries(given) }),
      ...(plan && { plan: showEnding({ status: 'ok', output: plan, isPlan: true }, vault).output }),
    } as Interrupt;
  }

  /** `mark` is the write mark under which an approval's plan was made. */
  raise(question: Question, { listeners }: Terms, mark?: Mark): void {
    const { id: callId, index: call, tool, ending, questions } = this.#call;
    if (ending || questions?.has(question.id)) return;
    this.#run.scheduler.append({ type: 'asked', call, question, mark });
    const subject = { runId: this.#run.id, callId, tool: tool.name };
    emit(listeners, () => ({ type: 'interrupt', ...subject, interrupt: this.show(question) }));
  }

  /** Raises the questions that are new, then puts the open ones to their handlers, one at a time. */
  async ask(questions: readonly Question[], terms: Terms): Promise<Ending | typeof PAUSED | undefined> {
    const { executor, ledger } = this.#run;
    const tool = this.#call.tool.name;
    for (const question of questions) this.raise(question, terms);
    // Questions are stored before a handler waits on a person, and answers before anything acts on them.
    await ledger.flush();
    for (const question of this.open) {
      const own = executor.handlerOf(tool, question);
      const handler = own ?? terms.onInterrupt;
      const pauses = (hasHandler: boolean): boolean =>
        terms.pauses?.(this.show(question), hasHandler) ?? !hasHandler;
      if (!own && pauses(!!handler)) continue;
      const ending = await this.#converse(question, handler, terms);
      if (ending === PAUSED && !pauses(false)) return unasked(tool, question);
      if (ending && ending !== PAUSED) return ending;
      await ledger.flush();
    }
    return this.open[0] && PAUSED;
  }

  /** Takes a resume's answers. */
  receive(answers: Answers, terms: Terms): void {
    const { open } = this;
    // Whoever declines may not have seen that the approval has lapsed. A yes to a lapsed approval counts for nothing.
    const addressed = this.#addressedBy(answers).filter(
      (question) =>
        open.includes(question) || (!this.#call.started && this.#declineOf(question, answers, terms)),
    );
    for (const question of addressed) this.#take(question, answers[question.id], terms);
    for (const question of edges?.leftBlank(this.open, addressed, answers) ?? [])
      this.#take(question, undefined, terms);
  }

  /** For each answer to this call or to what works for it, the decline that it is. Any other answer gives `false`. */
  declinesIn(answers: Answers, terms: Terms): (ReadAnswer | false)[] {
    return this.#addressedBy(answers, this.#call.relayed).map((question) =>
      this.#declineOf(question, answers, terms),
    );
  }

  isAnswered(id: string): boolean {
    return this.#passwords.has(id) || this.#call.answers?.has(id) === true;
  }

  /** The unanswered questions that `answers` name, lapsed approvals included. */
  #addressedBy(
    answers: Answers,
    relayed: readonly Pick<Question, 'id' | 'kind' | 'inputType' | 'prompt'>[] = [],
  ): Question[] {
    return [...(this.#call.questions?.values() ?? []), ...relayed].filter(
      ({ id }) => Object.hasOwn(answers, id) && !this.isAnswered(id),
    );
  }

  #declineOf(question: Question, answers: Answers, { locals }: Terms): ReadAnswer | false {
    const read =
      question.kind === 'approval' &&
      this.#run.executor.readAnswer(this.#call.tool.name, question, answers[question.id], locals);
    return read && read.value?.json === false && read;
  }

  /** A handler that gives no answer leaves the question to a later resume, unless it is optional. */
  async #converse(
    question: Question,
    handler: InterruptHandler | undefined,
    terms: Terms,
  ): Promise<Ending | typeof PAUSED | undefined> {
    const isSettled = (): boolean => !!this.#call.ending || this.isAnswered(question.id);
    const giveUp = (reason: string): Ending =>
      failure(
        'invalid_answer',
        `${this.#call.tool.name} got no usable ${question.arg ?? 'approval'}. ${reason}`,
      );
    for (let tries = 0; !isSettled(); tries++) {
      if (tries === MAX_TRIES) return giveUp(this.#problems.get(question.id)!.message);
      try {
        const answer = await handler?.(question.prompt, this.show(question));
        if (answer === undefined && !question.optional) return PAUSED;
        if (!isSettled()) this.#take(question, answer, terms);
      } catch (thrown) {
        return giveUp(this.#run.executor.vault.redactText(messageOf(thrown)));
      }
    }
    return undefined;
  }

  #take(question: Question, answer: unknown, { answeredBy: by, locals }: Terms): void {
    const { id } = question;
    const { error, ...read } = this.#run.executor.readAnswer(this.#call.tool.name, question, answer, locals);
    if (error) this.#problems.set(id, error);
    else if (question.inputType === 'password' && read.value) this.#passwords.set(id, read.value);
    else this.#run.scheduler.append({ type: 'answered', call: this.#call.index, id, ...read, by });
    if (read.always) this.#run.memory.allow(this.#call);
  }
}

function unasked(tool: string, { kind, arg }: Question): Ending {
  return failure(
    kind === 'approval' ? 'approval_denied' : 'invalid_answer',
    `${tool} needs a person's ${arg ?? 'approval'}, but this call cannot pause and nobody can be asked. ` +
      `Do not retry; tell the user. For the host: Give onInterrupt, or use run() and resume().`,
  );
}
