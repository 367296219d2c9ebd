import {
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  defineUpdate,
  isCancellation,
  setHandler,
} from '@temporalio/workflow';
import type { Outcome } from '../../../host.js';
import { packOutcome } from '../outcomes.js';
import {
  BLOCKED,
  DECIDE_UPDATE,
  type Decision,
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
import { asFailure, checkDecision, readAnswers } from './updates.js';
import type { WorkflowRun } from './workflow-run.js';
import type { Workers } from './workers.js';

/** Keeps a workflow open while its run has calls left, and serves its updates and queries. */
export class Handlers {
  readonly #identity: RunIdentity;
  readonly #runers: Workers;
  readonly #run: WorkflowRun;
  readonly #abort = new AbortController();
  #outcome: Outcome;
  #busy = 0;
  #fault: ApplicationFailure | undefined;

  constructor(identity: RunIdentity, workers: Workers, run: WorkflowRun) {
    this.#identity = identity;
    this.#runers = workers;
    this.#run = run;
    this.#outcome = { id: identity.id, status: 'failed', calls: [], interrupts: [] };
  }

  async serve(): Promise<WireOutcome> {
    this.#do(() => this.#run.start(this.#abort.signal));
    setHandler(defineQuery<WireState>(STATE_QUERY), () => this.#state());
    setHandler(defineQuery<Form | null, [string]>(FORM_QUERY), (id) => this.#run.formOf(id) ?? null);
    setHandler(defineUpdate<WireOutcome>(WAIT_UPDATE), () => this.#report());
    setHandler(
      defineUpdate<WireOutcome, [ResumeInput?]>(RESUME_UPDATE),
      (input?: ResumeInput) => this.#resume(input),
      {
        validator: (input?: ResumeInput) => void readAnswers(this.#run, input),
      },
    );
    setHandler(defineUpdate<WireOutcome, [Decision]>(DECIDE_UPDATE), (decision) => this.#decide(decision), {
      validator: (decision: Decision) => checkDecision(this.#run, decision),
    });
    try {
      await condition(() => !!this.#fault || (this.#busy === 0 && !this.#hasCalls && allHandlersFinished()));
    } catch (thrown) {
      if (isCancellation(thrown)) await CancellationScope.nonCancellable(() => this.#cancel());
      throw thrown;
    }
    if (!this.#fault) return packOutcome(this.#outcome);
    this.#runers.stop();
    await CancellationScope.nonCancellable(() => condition(allHandlersFinished));
    throw this.#fault;
  }

  get #hasCalls(): boolean {
    return this.#run.contracts.length > 0;
  }

  #state(): WireState {
    return {
      threadId: this.#identity.threadId,
      isBusy: this.#busy > 0,
      blocked: this.#runers.blocked,
      outcome: packOutcome({ ...this.#outcome, interrupts: this.#run.interrupts }),
    };
  }

  #resume(input: ResumeInput | undefined): Promise<WireOutcome> {
    const answers = readAnswers(this.#run, input);
    return this.#update(async () => {
      if (this.#hasCalls) this.#do(() => this.#run.resume(answers, this.#abort.signal, input?.answeredBy));
    });
  }

  #decide(decision: Decision): Promise<WireOutcome> {
    return this.#update(async () => {
      await this.#run.decide(decision);
      this.#do(() => this.#run.resume(undefined, this.#abort.signal));
    });
  }

  /** The tools are verified before anything is taken, so that an approval is not spent on one that cannot run. */
  async #update(apply: () => Promise<void>): Promise<WireOutcome> {
    try {
      if (this.#hasCalls) await this.#runers.once('verify', [this.#run.contracts]);
      await apply();
      this.#runers.blocked = undefined;
    } catch (thrown) {
      if (!this.#runers.isStopped) throw asFailure(thrown);
    }
    return this.#report();
  }

  async #report(): Promise<WireOutcome> {
    await CancellationScope.nonCancellable(() =>
      condition(() => this.#busy === 0 || !!this.#fault || this.#runers.blocked !== undefined),
    );
    if (this.#fault) throw this.#fault;
    const { blocked } = this.#runers;
    if (blocked !== undefined) throw ApplicationFailure.nonRetryable(blocked, BLOCKED);
    return packOutcome(this.#outcome);
  }

  async #cancel(): Promise<void> {
    const { signal } = this.#abort;
    this.#abort.abort();
    this.#runers.stop();
    if (this.#hasCalls) this.#do(() => this.#run.resume({}, signal));
    await condition(() => this.#busy === 0 && allHandlersFinished());
  }

  #do(step: () => Promise<Outcome>): void {
    this.#busy++;
    void step()
      .then(
        (outcome) => (this.#outcome = outcome),
        (thrown: unknown) => (this.#fault ??= this.#runers.isStopped ? undefined : asFailure(thrown)),
      )
      .finally(() => this.#busy--);
  }
}
