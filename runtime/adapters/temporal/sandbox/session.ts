import {
  ActivityFailure,
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  defineUpdate,
  isCancellation,
  setHandler,
} from '@temporalio/workflow';
import { messageOf } from '../../../call/vault.js';
import { isToolError } from '../../../errors.js';
import type { Interrupt, Outcome } from '../../../host.js';
import { readSealed } from '../forms.js';
import { packOutcome } from '../outcomes.js';
import {
  BLOCKED,
  type Contract,
  type Form,
  FORM_QUERY,
  RESUME_UPDATE,
  type ResumeInput,
  type RunIdentity,
  STATE_QUERY,
  WAIT_UPDATE,
  type WireOutcome,
  type WireState,
} from '../protocol.js';
import { Read } from './activity-executor.js';
import type { Workers } from './workers.js';

/** What a workflow runs. Until `start` has planned something, it has no calls and no questions. */
export interface Work {
  readonly interrupts: readonly Interrupt[];
  /** Of the calls that have not ended. */
  readonly contracts: readonly Contract[];
  /** For any question that was ever raised. */
  formOf(id: string): Form | undefined;
  start(signal: AbortSignal): Promise<Outcome>;
  resume(answers: Readonly<Record<string, Read>>, signal: AbortSignal): Promise<Outcome>;
}

/** Keeps a workflow open while its work has calls left, and serves its updates and queries. */
export class Session {
  readonly #identity: RunIdentity;
  readonly #workers: Workers;
  readonly #work: Work;
  readonly #abort = new AbortController();
  #outcome: Outcome;
  #busy = 0;
  #fault: ApplicationFailure | undefined;

  constructor(identity: RunIdentity, workers: Workers, work: Work) {
    this.#identity = identity;
    this.#workers = workers;
    this.#work = work;
    this.#outcome = { id: identity.id, status: 'failed', calls: [], interrupts: [] };
  }

  async serve(): Promise<WireOutcome> {
    this.#do(() => this.#work.start(this.#abort.signal));
    setHandler(defineQuery<WireState>(STATE_QUERY), () => this.#state());
    setHandler(defineQuery<Form | null, [string]>(FORM_QUERY), (id) => this.#work.formOf(id) ?? null);
    setHandler(defineUpdate<WireOutcome>(WAIT_UPDATE), () => this.#report());
    setHandler(
      defineUpdate<WireOutcome, [ResumeInput?]>(RESUME_UPDATE),
      (input?: ResumeInput) => this.#resume(input),
      {
        validator: (input?: ResumeInput) => void this.#read(input),
      },
    );
    try {
      await condition(() => !!this.#fault || (this.#isOver && allHandlersFinished()));
    } catch (thrown) {
      if (isCancellation(thrown)) await CancellationScope.nonCancellable(() => this.#cancel());
      throw thrown;
    }
    if (!this.#fault) return packOutcome(this.#outcome);
    this.#workers.stop();
    await CancellationScope.nonCancellable(() => condition(allHandlersFinished));
    throw this.#fault;
  }

  get #isOver(): boolean {
    return this.#busy === 0 && this.#work.contracts.length === 0;
  }

  #state(): WireState {
    return {
      threadId: this.#identity.threadId,
      isBusy: this.#busy > 0,
      blocked: this.#workers.blocked,
      outcome: packOutcome({ ...this.#outcome, interrupts: this.#work.interrupts }),
    };
  }

  /** Throws unless every answer is good, so that the update is refused whole and leaves no trace. */
  #read(input: ResumeInput | undefined): Record<string, Read> {
    const read = Object.entries(input?.answers ?? {}).map(([id, json]) => {
      const form = this.#work.formOf(id);
      const unknown = `This run has no interrupt "${id}". Give each answer under its interrupt's id.`;
      if (!form) throw ApplicationFailure.nonRetryable(unknown, 'invalid_answer');
      const answer = readSealed(form, { json, marks: input?.marks?.[id] });
      if (answer.error)
        throw ApplicationFailure.nonRetryable(`${id}: ${answer.error.message}`, 'invalid_answer');
      return [id, new Read(answer)] as const;
    });
    return Object.fromEntries(read);
  }

  async #resume(input: ResumeInput | undefined): Promise<WireOutcome> {
    const answers = this.#read(input);
    const { contracts } = this.#work;
    if (contracts.length > 0) await this.#verify(contracts);
    this.#workers.blocked = undefined;
    if (this.#work.contracts.length > 0) this.#do(() => this.#work.resume(answers, this.#abort.signal));
    return this.#report();
  }

  /** Before any answer is taken, so that an approval is not spent on a tool that cannot run. */
  async #verify(contracts: readonly Contract[]): Promise<void> {
    try {
      await this.#workers.once('verify', [contracts]);
    } catch (thrown) {
      if (!this.#workers.isStopped)
        throw thrown instanceof ActivityFailure ? (thrown.cause ?? thrown) : thrown;
    }
  }

  async #report(): Promise<WireOutcome> {
    await CancellationScope.nonCancellable(() =>
      condition(() => this.#busy === 0 || !!this.#fault || this.#workers.blocked !== undefined),
    );
    if (this.#fault) throw this.#fault;
    const { blocked } = this.#workers;
    if (blocked !== undefined) throw ApplicationFailure.nonRetryable(blocked, BLOCKED);
    return packOutcome(this.#outcome);
  }

  async #cancel(): Promise<void> {
    const { signal } = this.#abort;
    this.#abort.abort();
    this.#workers.stop();
    if (this.#work.contracts.length > 0) this.#do(() => this.#work.resume({}, signal));
    await condition(() => this.#busy === 0 && allHandlersFinished());
  }

  #do(step: () => Promise<Outcome>): void {
    this.#busy++;
    void step()
      .then(
        (outcome) => (this.#outcome = outcome),
        (thrown: unknown) => (this.#fault ??= this.#workers.isStopped ? undefined : asFailure(thrown)),
      )
      .finally(() => this.#busy--);
  }
}

/** Any other kind of error would have Temporal try the workflow task again for ever. */
export function asFailure(thrown: unknown): ApplicationFailure {
  if (thrown instanceof ApplicationFailure) return thrown;
  return ApplicationFailure.nonRetryable(messageOf(thrown), isToolError(thrown) ? thrown.code : 'Error');
}
