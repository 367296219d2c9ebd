import {
  ActivityFailure,
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  defineUpdate,
  isCancellation,
  patched,
  setHandler,
} from '@temporalio/workflow';
import { messageOf } from '../../../errors.js';
import type { Interrupt, Outcome } from '../../../host.js';
import { fitOutcome, pageOf } from '../outcomes.js';
import { MAX_PAYLOAD_BYTES } from '../pieces.js';
import {
  BLOCKED,
  DECIDE_UPDATE,
  type Decision,
  type Form,
  FORM_QUERY,
  PAGE_QUERY,
  RESUME_UPDATE,
  type ResumeInput,
  STATE_QUERY,
  WAIT_UPDATE,
  type WireOutcome,
  type WireState,
} from '../protocol.js';
import { quiet } from './pacing.js';
import type { WorkflowRun } from './workflow-run.js';
import type { Workers } from './workers.js';

/** The replies to all who wait for a run go in one message, with the workflow's result. */
const SMALL_REPLY_BYTES = 200_000;

/** An approval may last longer than a Temporal timer can. */
const MAX_TIMER_MS = 2 ** 36;

/** Keeps a workflow open while its run has calls left, and serves its updates and queries. */
export class Handlers {
  readonly #workers: Workers;
  readonly #run: WorkflowRun;
  readonly #abort = new AbortController();
  readonly #maxReplyBytes: number;
  /** Each that the run has stopped with. A client may still be fetching the pages of an earlier one. */
  readonly #outcomes: Outcome[];
  #busy = 0;
  #fault: ApplicationFailure | undefined;

  constructor(run: WorkflowRun) {
    this.#maxReplyBytes = run.input.canPage ? SMALL_REPLY_BYTES : MAX_PAYLOAD_BYTES;
    this.#workers = run.workers;
    this.#run = run;
    this.#outcomes = [{ id: run.id, status: 'failed', calls: [], interrupts: [] }];
  }

  async serve(): Promise<WireOutcome> {
    this.#do(() => this.#run.start(this.#abort.signal));
    this.#run.executor.lateResults.onArrival = () =>
      this.#do(async () => {
        await CancellationScope.nonCancellable(quiet);
        return this.#run.resume(undefined, this.#abort.signal);
      });
    setHandler(defineQuery<WireState>(STATE_QUERY), () => this.#state());
    setHandler(defineQuery<Form | null, [string]>(FORM_QUERY), (id) => this.#run.formOf(id) ?? null);
    setHandler(defineQuery<string, [number, number]>(PAGE_QUERY), (key, page) =>
      pageOf(this.#outcomes[key]!, page),
    );
    setHandler(defineUpdate<WireOutcome>(WAIT_UPDATE), () => this.#report());
    setHandler(
      defineUpdate<WireOutcome, [ResumeInput?]>(RESUME_UPDATE),
      (input) => this.#resume(input ?? {}),
      {
        validator: (input?: ResumeInput) => void this.#run.readAnswers(input ?? {}),
      },
    );
    setHandler(defineUpdate<WireOutcome, [Decision]>(DECIDE_UPDATE), (decision) => this.#decide(decision), {
      validator: (decision: Decision) => this.#run.checkDecision(decision),
    });
    void CancellationScope.nonCancellable(() => this.#endWhenLapsed());
    try {
      await condition(
        () => !!this.#fault || (this.#busy === 0 && !this.#run.hasOpenCalls && allHandlersFinished()),
      );
    } catch (thrown) {
      if (isCancellation(thrown)) await CancellationScope.nonCancellable(() => this.#cancel());
      throw thrown;
    }
    if (!this.#fault) return this.#packed(MAX_PAYLOAD_BYTES);
    this.#workers.stop();
    await CancellationScope.nonCancellable(() => condition(allHandlersFinished));
    throw this.#fault;
  }

  /** Nobody may come back to a run whose approvals have expired, so it must not stay open until they do. */
  async #endWhenLapsed(): Promise<void> {
    const lapsesAt = (): number | undefined => (this.#busy === 0 ? this.#run.lapsesAt : undefined);
    for (;;) {
      await condition(() => lapsesAt() !== undefined);
      if (!patched('approvals-lapse')) return;
      const at = lapsesAt() ?? Infinity;
      if (Date.now() > at) return this.#do(() => this.#run.lapse(this.#abort));
      await condition(() => lapsesAt() !== at, Math.min(at + 1 - Date.now(), MAX_TIMER_MS));
    }
  }

  #packed(maxBytes: number, interrupts?: readonly Interrupt[]): WireOutcome {
    return fitOutcome(this.#outcomes.at(-1)!, this.#outcomes.length - 1, maxBytes, interrupts);
  }

  #state(): WireState {
    return {
      threadId: this.#run.input.threadId,
      agent: this.#run.agent,
      isBusy: this.#busy > 0,
      blocked: this.#workers.blocked,
      outcome: this.#packed(this.#maxReplyBytes, this.#busy > 0 ? this.#run.interrupts : undefined),
    };
  }

  #resume(input: ResumeInput): Promise<WireOutcome> {
    const answers = this.#run.readAnswers(input);
    const reads = Object.values(answers).map(({ answer }) => answer);
    const onlyDeclines = !!reads[0] && reads.every(({ value }) => value?.json === false);
    return this.#update(async () => {
      if (!this.#run.hasOpenCalls) return;
      if (reads.some(({ args }) => args)) await this.#run.readEdits(answers, input);
      this.#do(() => this.#run.resume(answers, this.#abort.signal, input.answeredBy));
    }, onlyDeclines);
  }

  #decide(decision: Decision): Promise<WireOutcome> {
    return this.#update(async () => {
      await this.#run.decide(decision);
      this.#do(() => this.#run.resume(undefined, this.#abort.signal));
    });
  }

  /** The tools are verified before anything is taken, so that an approval is not spent on one that cannot run. */
  async #update(apply: () => Promise<void>, onlyDeclines = false): Promise<WireOutcome> {
    try {
      if (this.#run.hasOpenCalls) await this.#run.verify(onlyDeclines);
      await apply();
      this.#workers.blocked = undefined;
    } catch (thrown) {
      if (!this.#workers.isStopped) throw asFailure(thrown);
    }
    return this.#report();
  }

  async #report(): Promise<WireOutcome> {
    await CancellationScope.nonCancellable(() =>
      condition(() => this.#busy === 0 || !!this.#fault || this.#workers.blocked !== undefined),
    );
    if (this.#fault) throw this.#fault;
    const { blocked } = this.#workers;
    if (blocked !== undefined) throw ApplicationFailure.nonRetryable(blocked, BLOCKED);
    return this.#packed(this.#maxReplyBytes);
  }

  async #cancel(): Promise<void> {
    const { signal } = this.#abort;
    this.#abort.abort();
    this.#workers.stop();
    if (this.#run.hasOpenCalls) this.#do(() => this.#run.resume({}, signal));
    await condition(() => this.#busy === 0 && allHandlersFinished());
  }

  #do(step: () => Promise<Outcome>): void {
    this.#busy++;
    void step()
      .then(
        (outcome) => this.#outcomes.push(outcome),
        (thrown: unknown) => (this.#fault ??= this.#workers.isStopped ? undefined : asFailure(thrown)),
      )
      .finally(() => this.#busy--);
  }
}

/** Any other kind of error would have Temporal try the workflow task again for ever. */
function asFailure(thrown: unknown): ApplicationFailure {
  const cause = thrown instanceof ActivityFailure ? thrown.cause : thrown;
  return cause instanceof ApplicationFailure ? cause : ApplicationFailure.nonRetryable(messageOf(cause));
}
