import { emit, emitEnd } from '../call/events.js';
import type { Executor } from '../call/executor.js';
import { failure, type Result, unknownOutcome } from '../call/job.js';
import type { Interrupt } from '../host.js';
import { ensure } from '../maps.js';
import { promises } from '../secrets/secret.js';
import { CallPath, type Halt } from './call-path.js';
import type { Call, Journal, Turn } from './journal.js';
import { type Keeping, Ledger } from './ledger.js';
import { planCall, type PlannedCall } from './planning.js';
import { PAUSED } from './questions.js';
import { JOURNAL_VERSION, type Opened } from './records.js';
import { revise } from './revision.js';
import { Scheduler, type Step } from './scheduler.js';
import type { Scope } from './scope.js';
import { Slots } from './slots.js';
import type { Terms } from './terms.js';
import { type Reader, ThreadResults, type Threads } from './thread-results.js';
import type { ToolGraph } from './tool-graph.js';
import { labelled } from './untrusted.js';
import { Watchers } from './watchers.js';

export interface RunSetup extends Keeping {
  readonly id: string;
  /** Asked before each turn, as tools may be added. */
  readonly graph: () => ToolGraph;
  readonly executor: Executor;
  readonly threads: Threads;
  readonly maxConcurrency: number;
  readonly finalLast?: boolean;
  /** The agent that plans its calls: its name in the thread, and whether it works for another. */
  readonly reader?: Reader;
  /** How many characters of a result a model is shown. */
  readonly maxResultChars?: number;
  /** Gives the scope in which a request's calls go ahead, in place of its async context. */
  readonly scope?: () => Scope;
  /** Without it this is a stored run, which its first use loads. */
  readonly header?: Omit<Opened, 'type' | 'version'> & { readonly version?: number };
  /** Told whether the run is in use, or has calls left that this object could still finish. */
  readonly onUse?: (run: Run, isNeeded: boolean) => void;
}

/** The request on whose behalf a call goes ahead. */
export interface Sponsor {
  readonly terms: Terms;
  readonly scope: Scope;
  /** A model asked to reevaluate, so the boundaries that its calls cause have the source `llm`. */
  readonly reevaluates?: boolean;
}

/** A call on its way along its path. `hasNews` says that answers have come since it set out. */
interface Attempt {
  readonly halt: Promise<Halt>;
  hasNews?: boolean;
}

/** One invocation in this process. It carries out what the scheduler decides, and records what comes of it. */
export class Run {
  readonly id: string;
  readonly setup: RunSetup;
  readonly executor: Executor;
  readonly scheduler: Scheduler;
  readonly journal: Journal;
  readonly ledger: Ledger;
  /** Takes no write once the run has been deleted. */
  readonly threads: Threads;
  readonly thread: ThreadResults;
  readonly slots: Slots;
  /**
   * The request behind each open call. Cleared when the run is no longer held, so a paused run keeps nothing of a
   * request.
   */
  readonly sponsors = new Map<Call, Sponsor>();
  /** What the first body that failed threw, redacted. */
  cause: unknown;
  /** Settles once every write that was left running has ended and is recorded. */
  lateEnds: Promise<unknown> | undefined;
  /** Is called before the last user leaves, and again until it returns nothing. */
  onLeave: (() => Promise<void> | undefined) | undefined;
  /** The sessions on the inner runs that its journal keeps, by key. */
  nested: Map<string, object> | undefined;
  users = 0;
  readonly #paths = new Map<Call, CallPath>();
  readonly #attempts = new Map<Call, Attempt>();
  readonly #watchers = new Watchers();
  #recalls = 0;
  /** A store's error, or a fault in the runtime. The run cannot go on in this process. */
  #fault: { thrown: unknown } | undefined;

  constructor(setup: RunSetup) {
    const { id, header } = setup;
    this.id = id;
    this.setup = setup;
    this.executor = setup.executor;
    this.scheduler = new Scheduler(setup.graph(), setup.finalLast);
    this.journal = this.scheduler.journal;
    this.ledger = new Ledger(id, this.scheduler, setup);
    this.threads = {
      readThread: (...args) => setup.threads.readThread(...args),
      appendToThread: (threadId, list, items, keep) =>
        setup.threads.appendToThread(threadId, list, items, keep, this.ledger.isKnown ? id : undefined),
    };
    this.thread = new ThreadResults(id, this.scheduler, this.ledger, this.threads, setup.reader);
    this.slots = new Slots(setup.maxConcurrency);
    if (header) this.scheduler.append({ type: 'opened', version: JOURNAL_VERSION, ...header });
  }

  /** The open questions. Calls that wait for the same agent share its questions. */
  get interrupts(): Interrupt[] {
    const all = [...this.journal.open].flatMap((call) => this.pathOf(call).interrupts);
    return [...new Map(all.map((interrupt) => [interrupt.id, interrupt])).values()];
  }

  pathOf(call: Call): CallPath {
    return ensure(this.#paths, call, () => new CallPath(this, call));
  }

  /** Whether it is a write that started, has not ended, and is not being waited for here. */
  isInDoubt(call: Call): boolean {
    return !call.ending && this.pathOf(call).mayHaveActed && !this.#attempts.has(call);
  }

  /** Does `work` with the run claimed and up to date. Holds may nest and overlap. */
  async hold<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    if (this.users++ === 0) this.setup.onUse?.(this, true);
    try {
      const acquired = this.ledger.acquire();
      // A private value may be a promise that has resolved already. Waiting a tick lets it be read before the work
      // begins.
      if (acquired || promises.seen > promises.resolved) await acquired;
      return await work();
    } finally {
      try {
        for (let last; this.users === 1 && (last = this.onLeave?.());) await last;
      } finally {
        if (--this.users === 0) await this.#leave();
      }
    }
  }

  plan(request: PlannedCall, turn: number, sponsor: Sponsor): void {
    const { planned, error } = planCall(this.scheduler, this.executor, sponsor.terms.grants, request, turn);
    this.scheduler.append(planned);
    const call = this.journal.calls.at(-1)!;
    const { scope = sponsor.scope, terms } = request;
    this.sponsors.set(
      call,
      request.scope || terms ? { ...sponsor, scope, terms: { ...sponsor.terms, ...terms } } : sponsor,
    );
    if (error) this.end(call, { status: 'error', error });
  }

  /** Sends a call whose dependencies are met along its path, again if it was paused. */
  drive(call: Call): void {
    const underWay = this.#attempts.get(call);
    if (underWay) return void (underWay.hasNews = true);
    const { terms, scope } = this.sponsors.get(call)!;
    const path = this.pathOf(call);
    if (path.mayHaveActed) return;
    const attempt: Attempt = { halt: scope(() => path.advance(terms)) };
    this.#attempts.set(call, attempt);
    this.#follow(attempt.halt, (halt) => {
      if (this.#attempts.get(call) !== attempt) return;
      if (halt !== PAUSED && halt.late) return this.#leaveRunning(call, halt.late);
      this.#attempts.delete(call);
      if (halt !== PAUSED) this.end(call, halt);
      else if (attempt.hasNews) this.drive(call);
    });
  }

  end(call: Call, result: Result, listeners = this.sponsors.get(call)?.terms.listeners ?? []): void {
    if (call.ending) return;
    const { cause } = result;
    const entry = this.scheduler.graph.entry(call.tool.name);
    const ending = labelled(revise(this.scheduler, call, result), call, entry, this.journal);
    this.scheduler.append({ type: 'ended', call: call.index, ending });
    if (call.turn.open === 0) this.#watchers.turnEnded(call.turn);
    this.#paths.delete(call);
    this.#attempts.delete(call);
    this.cause ??= cause;
    this.thread.ended(call);
    void this.ledger.flush();
    if (listeners.length === 0) return;
    const subject = { runId: this.id, callId: call.id, tool: call.tool.name };
    emitEnd(listeners, subject, { ...ending, cause }, this.executor.vault);
  }

  /** Gives up the open calls of these turns now, without waiting for a body that ignores its signal. */
  abort(turns: readonly Turn[], reason: unknown): void {
    const calls = turns.flatMap((turn) => turn.calls).filter((call) => !call.ending);
    const paths = calls.map((call) => this.pathOf(call));
    calls.forEach((call, at) => {
      const { name } = call.tool;
      const isWriting = paths[at]!.hasEntered && paths[at]!.mayHaveActed;
      const attempt = this.#attempts.get(call);
      if (isWriting && attempt) return this.#leaveRunning(call, attempt.halt);
      const when = call.started ? 'while it ran, and may have taken effect' : 'before it ran';
      this.end(call, isWriting ? unknownOutcome(name) : failure('aborted', `${name} was aborted ${when}.`));
    });
    for (const path of paths) path.abort(reason);
    this.proceed();
  }

  /** Waits until these turns have no call left, or none that can go on, and calls `read` at that moment. */
  settle<Value>(turns: readonly Turn[], read: () => Value): Promise<Value> {
    return new Promise((resolve, reject) => {
      this.#watchers.add(turns, () => (this.#fault ? reject(this.#fault.thrown) : resolve(read())));
      this.proceed();
    });
  }

  /** Takes every step that is due. It waits a moment, so that turns started together are seen together. */
  proceed(): void {
    this.#follow(Promise.resolve(), () => undefined);
  }

  /** The write is in doubt from now on. If its end does arrive, that is recorded under a claim of its own. */
  #leaveRunning(call: Call, late: Promise<Halt>): void {
    const { listeners } = this.sponsors.get(call)!.terms;
    this.#attempts.delete(call);
    const recorded = late.then(async (first) => {
      const halt = first !== PAUSED && first.late ? await first.late : first;
      if (halt !== PAUSED) await this.hold(() => this.end(call, halt, listeners));
    });
    // If the store fails now, the call simply stays in doubt.
    this.lateEnds = Promise.allSettled([this.lateEnds, recorded]);
  }

  async #leave(): Promise<void> {
    const { open } = this.journal;
    let isWaiting = false;
    this.sponsors.clear();
    try {
      await this.ledger.release(open.size > 0 ? this.interrupts : undefined);
      isWaiting = open.size > 0;
    } finally {
      if (this.users === 0) this.setup.onUse?.(this, isWaiting);
    }
  }

  /** Every step is taken from here, so steps never nest, whatever a body or a listener does. */
  #follow<Value>(work: Promise<Value>, then: (value: Value) => void): void {
    work
      .then((value) => {
        then(value);
        for (let step; !this.#fault && this.sponsors.size > 0 && (step = this.scheduler.next());)
          this.#take(step);
        this.#watchers.notify(!!this.#fault || this.#attempts.size + this.#recalls === 0);
      })
      .catch((thrown: unknown) => {
        this.#fault ??= { thrown };
        this.#watchers.notify(true);
      });
  }

  #take(step: Step): void {
    const { call } = step;
    const sponsor = this.sponsors.get(call);
    if (step.type === 'bind') {
      this.scheduler.append({ type: 'bound', call: call.index, sources: step.sources });
      this.drive(call);
    } else if (step.type === 'add') {
      this.plan({ tool: step.tool, added: true, terms: { mustApprove: false } }, call.turn.index, sponsor!);
    } else if (step.type === 'recall') {
      this.#recalls++;
      this.#follow(this.thread.recall(step.tool), (result) => {
        this.#recalls--;
        this.scheduler.append({ type: 'recalled', tool: step.tool, result });
      });
    } else {
      for (const boundary of step.boundaries ?? []) {
        this.scheduler.append(boundary);
        emit(sponsor?.terms.listeners ?? [], () => ({
          type: 'enrichment',
          phase: 'reevaluate_accrued',
          source: sponsor!.reevaluates ? 'llm' : 'dependency',
          triggerTool: boundary.trigger,
          targetTool: boundary.target,
        }));
      }
      if (step.ending) this.end(call, step.ending);
    }
  }
}
