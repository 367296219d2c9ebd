import { emit } from '../call/events.js';
import { failure } from '../call/job.js';
import { isToolError } from '../errors.js';
import type { Answers, Interrupt, Outcome, Settlement, ToolEvent } from '../host.js';
import type { Json } from '../schema/schema.js';
import type { Vault } from '../secrets/vault.js';
import { CallStatus, INNER } from './call-status.js';
import { mayRetry } from './deploys.js';
import type { Call, Turn } from './journal.js';
import type { Threads } from './memory.js';
import type { Opened } from './records.js';
import { checkMeans, turnsToReport } from './resuming.js';
import type { PlannedCall, Run, Sponsor } from './run.js';
import type { Terms } from './terms.js';

export interface TurnOptions {
  readonly signal?: AbortSignal;
  /** The model asked to reevaluate, so this turn's boundaries have the source `llm`. */
  readonly reevaluate?: boolean;
  /** The calls are latecomers of the last turn: the planner made them without having seen its results. */
  readonly joins?: boolean;
  /** Told of each request's call, with the request's position, before any of them runs. */
  readonly onPlanned?: (call: CallStatus, at: number) => unknown;
}

/**
 * One request's way into a run: it takes calls and answers, and tells each call's status. Its terms are fixed,
 * so another request on the same run has a session of its own.
 */
export class Session {
  readonly [INNER]: Run;
  readonly id: string;
  readonly terms: Terms;
  readonly vault: Vault;
  readonly threads: Threads;

  constructor(run: Run, terms: Terms) {
    this[INNER] = run;
    this.id = run.id;
    this.terms = terms;
    this.vault = run.executor.vault;
    this.threads = run.threads;
  }

  /** The same object for every session on this run in this process, to key a `WeakMap` with. */
  get identity(): object {
    return this[INNER];
  }

  get header(): Pick<Opened, 'threadId' | 'dryRun' | 'standsAlone'> {
    return this[INNER].journal.header;
  }

  get grants(): number {
    return this[INNER].journal.header.grants & this.terms.grants;
  }

  /** The run's own calls, in the order in which they were planned. */
  get calls(): CallStatus[] {
    return this.#statuses(this[INNER].journal.calls.filter(({ planned }) => !planned.replayed));
  }

  /** The calls that have not ended, those in doubt included. */
  get open(): CallStatus[] {
    return this.#statuses([...this[INNER].journal.open]);
  }

  get interrupts(): Interrupt[] {
    return this[INNER].interrupts;
  }

  /** What the first body that failed threw, redacted. */
  get cause(): unknown {
    return this[INNER].cause;
  }

  call(index: number): CallStatus {
    return new CallStatus(this[INNER], this[INNER].journal.calls[index]!);
  }

  /** Runs calls, and resolves when all have ended or none can go on. */
  turn(requests: readonly PlannedCall[], options: TurnOptions = {}): Promise<Outcome> {
    const { signal, reevaluate, joins, onPlanned } = options;
    return this.work(signal, reevaluate, (run, sponsor) => {
      const { turns } = run.journal;
      const index = turns.length - (joins ? 1 : 0);
      requests.forEach((request, at) => {
        const call = run.plan(request, index, sponsor);
        onPlanned?.(this.call(call.index), at);
      });
      return turns.slice(index);
    });
  }

  /**
   * Goes on with the open calls, and reports on their turns. Empty answers leave optional questions blank, as an
   * empty form does; without `answers` those stay open. With an aborted signal it cancels the calls.
   */
  resume(answers?: Answers, signal?: AbortSignal): Promise<Outcome> {
    return this.work(signal, false, (run, sponsor) => {
      const turns = turnsToReport(run, answers ?? {});
      const open = [...run.journal.open];
      // Cancelling must work whatever has been deployed since.
      if (signal?.aborted) return turns;
      const held = { ...sponsor, holds: checkMeans(run, this.terms, answers ?? {}) };
      for (const call of open) {
        run.sponsors.set(call, held);
        if (answers) run.pathOf(call).receive(answers, this.terms);
      }
      void run.ledger.flush();
      for (const call of open) if (call.sources) run.drive(call);
      return turns;
    });
  }

  /** The call of that id that waits for the host's decision, if any does. Throws if none has ever started. */
  inDoubt(callId: string): CallStatus | undefined {
    // The ids that a host or a model gives may repeat.
    const started = this.calls.filter((call) => call.id === callId && call.hasStarted);
    if (!started[0]) throw new Error(`No call "${this.vault.redactText(callId)}" of this run has started.`);
    return started.find((call) => call.isInDoubt);
  }

  /** Takes the host's word on a call in doubt. On any other it does nothing, so it is safe to repeat. Resume next. */
  decide(callId: string, decision: Settlement | 'retry'): Promise<void> {
    const run = this[INNER];
    if (decision !== 'retry' && 'output' in decision === 'error' in decision)
      throw new TypeError('Settle a call with either { output } or { error }.');
    return run.hold(async () => {
      checkMeans(run, this.terms);
      const call = this.inDoubt(callId)?.[INNER];
      if (!call) return;
      const path = run.pathOf(call);
      if (decision === 'retry') {
        if (!path.stillFits(this.terms) || !mayRetry(call.planned, path.entry, path.job))
          throw new Error(`${call.tool.name} has changed since this call began. Settle it instead.`);
        return run.scheduler.append({ type: 'retried', call: call.index });
      }
      const ending = await run.executor.settle(path.job, decision);
      if (run.isInDoubt(call)) run.end(call, ending, this.terms.listeners);
    });
  }

  /** Does `work` with the run claimed and up to date, as notes need it to be. Holds may nest and overlap. */
  hold<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    return this[INNER].hold(work);
  }

  /** Keeps redacted state of the caller's with the run. */
  note(key: string, value: Json): void {
    this[INNER].scheduler.append({ type: 'noted', key, value });
  }

  noted(key: string): Json | undefined {
    return this[INNER].journal.notes.get(key);
  }

  /** Resolves when every record so far would survive a crash. Returns nothing if the store is not durable. */
  flush(): Promise<void> | undefined {
    return this[INNER].ledger.flush();
  }

  /** Tells the request's listeners. `event` is called only if there are any. */
  emit(event: () => ToolEvent): void {
    emit(this.terms.listeners, event);
  }

  #statuses(calls: readonly Call[]): CallStatus[] {
    return calls.map((call) => new CallStatus(this[INNER], call));
  }

  /** Starts something under this request's terms and async context, then waits for the turns that it gives. */
  work(
    signal: AbortSignal | undefined,
    reevaluates: boolean | undefined,
    start: (run: Run, sponsor: Sponsor) => readonly Turn[],
  ): Promise<Outcome> {
    const run = this[INNER];
    const sponsor = { terms: this.terms, scope: (run.setup.scope ?? captureScope)(), reevaluates };
    return run.hold(async () => {
      run.scheduler.graph = run.setup.graph();
      this.vault.keyring.refresh();
      // This request may unblock calls that paused earlier. Their own request is gone, so they go ahead under this
      // one's terms.
      if (run.sponsors.size === 0) for (const call of run.journal.open) run.sponsors.set(call, sponsor);
      const turns = start(run, sponsor);
      const abort = (): void => run.abort(turns, signal!.reason);
      if (signal?.aborted) abort();
      signal?.addEventListener('abort', abort);
      try {
        const read = (): Outcome => this.#outcomeOf(turns);
        const ended = await run.settle(turns, () => turns.every((turn) => turn.open === 0) && read());
        if (ended) return ended;
        await this.#pause(turns);
        return await run.settle(turns, read);
      } finally {
        signal?.removeEventListener('abort', abort);
      }
    });
  }

  /** Makes room in the store for a pause. If there is none the waiting calls fail, so that no other run is evicted. */
  async #pause(turns: readonly Turn[]): Promise<void> {
    const run = this[INNER];
    // A held call needs no room in the store, because only the present request can let it go on.
    if (this.terms.hold?.isOn && !run.interrupts[0]) return;
    const refusal = await run.ledger.reserve();
    if (!refusal) return;
    if (!isToolError(refusal)) throw refusal;
    for (const call of turns.flatMap((turn) => turn.calls)) {
      if (!run.isInDoubt(call)) run.end(call, failure(refusal.code, refusal.message));
    }
  }

  #outcomeOf(turns: readonly Turn[]): Outcome {
    const planned = turns.length === 1 ? turns[0]!.calls : turns.flatMap((turn) => turn.calls);
    const calls = this.#statuses(planned).map((call) => call.outcome);
    const has = (status: string): boolean => calls.some((call) => call.status === status);
    // A call that waits for one in an earlier turn waits for that turn's questions.
    const interrupts = has('waiting') ? this.interrupts : [];
    const status = interrupts[0] ? 'paused' : has('error') || has('waiting') ? 'failed' : 'completed';
    return { id: this.id, status, calls, interrupts };
  }
}

/** Runs work in the async context in which the scope was captured. */
export type Scope = <Value>(work: () => Promise<Value>) => Promise<Value>;

/**
 * A promise's callback runs in the context in which it was added, whoever resolves the promise. That is enough
 * to keep a request's `AsyncLocalStorage`, on any platform and with no import.
 */
function captureScope(): Scope {
  const due: (() => void)[] = [];
  let wake: () => void;
  function wait(): void {
    void new Promise<void>((resolve) => (wake = resolve)).then(() => {
      wait();
      for (const start of due.splice(0)) start();
    });
  }
  wait();
  return (work) =>
    new Promise((resolve) => {
      due.push(() => resolve(work()));
      wake();
    });
}
