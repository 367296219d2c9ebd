import { admitCall, type ToolCall } from '../call/admit.js';
import { emitEnd } from '../call/events.js';
import type { Executor } from '../call/executor.js';
import { aborted, type Ending, unknownOutcome } from '../call/job.js';
import type { CallError } from '../errors.js';
import type { Interrupt } from '../host.js';
import { ensure } from '../maps.js';
import { promises } from '../secrets/objects.js';
import type { ToolGraph } from '../tool/graph.js';
import { versionOf } from './deploys.js';
import type { EdgeScheduler } from './edge-scheduler.js';
import { edges } from './edges.js';
import type { FinalCalls } from './final-calls.js';
import type { Call, Journal, Source, Turn } from './journal.js';
import { type Keeping, Ledger } from './ledger.js';
import type { EdgeMemory } from './kept.js';
import type { Lock } from './locks.js';
import { Memory, type Reader, type Threads } from './memory.js';
import { CallPath } from './path.js';
import { JOURNAL_VERSION, type Opened, type Planned } from './records.js';
import { Scheduler } from './scheduler.js';
import type { Scope } from './session.js';
import { Slots } from './slots.js';
import { PAUSED, type Terms } from './terms.js';
import { labelled } from './untrusted.js';

/** A call as a planner asks a session for it. */
export interface PlannedCall
  extends ToolCall, Pick<Planned, 'useResults' | 'handle' | 'after' | 'added' | 'for' | 'again'> {
  /** The planner's own reason why the call must not run. */
  readonly refusal?: CallError;
}

export interface RunSetup extends Keeping {
  readonly id: string;
  /** Gives the toolbox's graph. It is called before each turn, as tools may be added. */
  readonly graph: () => ToolGraph;
  readonly executor: Executor;
  readonly threads: Threads;
  /** Takes a lock on a thread. Without it, only this run's own writes go one at a time. */
  readonly lock?: (threadId: string, name: string, signal: AbortSignal) => Promise<Lock | undefined>;
  /** Replace the default memory and scheduler, for a call that stands alone or an old Temporal history. */
  readonly Memory?: typeof Memory;
  readonly Scheduler?: typeof Scheduler;
  readonly maxConcurrency: number;
  /** Given for an agent's run. */
  readonly Finals?: typeof FinalCalls;
  /** The agent that plans its calls: its name in the thread, and whether it works for another. */
  readonly reader?: Reader;
  /** How many characters of a result a model is shown. */
  readonly maxResultChars?: number;
  /** Gives the scope in which a request's calls go ahead, in place of its async context. */
  readonly scope?: () => Scope;
  /** The first record of a new run. Without it the run is a stored one, which is loaded on first use. */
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
  /** Says which calls must wait for another request. */
  readonly holds?: (call: Call) => unknown;
}

/** A call on its way along its path. `hasNews` says that answers have come since it set out. */
interface Passage {
  readonly ending: Promise<Ending | typeof PAUSED>;
  hasNews?: boolean;
}

/** A request that waits for turns to end. */
interface Watcher {
  readonly turns: readonly Turn[];
  readonly settle: () => void;
}

/** A run whose tools have edges. */
export type EdgeRun = { readonly scheduler: EdgeScheduler; readonly memory: EdgeMemory } & Run;

/** One invocation in this process. It carries out what the scheduler decides, and records what comes of it. */
export class Run {
  readonly id: string;
  readonly setup: RunSetup;
  readonly executor: Executor;
  readonly scheduler: Scheduler;
  readonly journal: Journal;
  readonly ledger: Ledger;
  /** The store's threads. They take no write from this run once the run has been deleted. */
  readonly threads: Threads;
  readonly memory: Memory;
  readonly slots: Slots;
  /**
   * The request behind each open call. Cleared when the run is no longer held, so a paused run keeps nothing of a
   * request.
   */
  readonly sponsors = new Map<Call, Sponsor>();
  /** What the first body that failed threw, redacted. */
  cause: unknown;
  /**
   * Lets an agent write to its thread before the last request lets the run go. It is called until it returns nothing.
   */
  onLeave: (() => Promise<void> | undefined) | undefined;
  /** The sessions on the inner runs that its journal keeps, by key. */
  nested: Map<string, object> | undefined;
  users = 0;
  readonly #paths = new Map<Call, CallPath>();
  readonly #passages = new Map<Call, Passage>();
  /** The callbacks that wait for the readings that are being taken again. */
  readonly rereads = new Map<Call, (call: Call) => void>();
  readonly #watchers = new Set<Watcher>();
  /** The watchers whose turns may have ended. Only these are looked at, as thousands of turns may overlap. */
  #due: Watcher[] = [];
  /** The other watchers, each under one of its turns that is open. */
  readonly #byTurn = new Map<Turn, Watcher[]>();
  /** How many requests for the thread's results are under way. */
  recalls = 0;
  /** A store's error, or a fault in the runtime. The run cannot go on in this process. */
  #fault: { thrown: unknown } | undefined;

  constructor(setup: RunSetup) {
    const { id, header } = setup;
    this.id = id;
    this.setup = setup;
    this.executor = setup.executor;
    this.scheduler = new (setup.Scheduler ?? edges?.EdgeScheduler ?? Scheduler)(
      setup.graph(),
      setup.Finals && new setup.Finals(),
    );
    this.journal = this.scheduler.journal;
    this.ledger = new Ledger(id, this.scheduler, setup);
    this.threads = {
      readThread: (...args) => setup.threads.readThread(...args),
      appendToThread: (threadId, list, items, keep) =>
        setup.threads.appendToThread(threadId, list, items, keep, this.ledger.isKnown ? id : undefined),
    };
    this.memory = new (setup.Memory ?? edges?.EdgeMemory ?? Memory)(this);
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

  /** Whether the call is a write that started, has not ended, and is not being waited for here. */
  isInDoubt(call: Call): boolean {
    return !call.ending && this.pathOf(call).mayHaveActed && !this.#passages.has(call);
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

  /** Checks a call under the run's grants and those of the request that makes it. */
  admit(call: ToolCall, { grants, locals }: Terms): ReturnType<typeof admitCall> {
    const { header } = this.journal;
    const terms = { grants: header.grants & grants, dryRun: header.dryRun, locals };
    return admitCall(this.scheduler.graph, this.executor, terms, call);
  }

  plan(request: PlannedCall, turn: number, sponsor: Sponsor): Call {
    const { executor, scheduler, journal } = this;
    const { graph } = scheduler;
    const { args: _args, admission: _admission, refusal, useResults, ...given } = request;
    const { error, ...admitted } = this.admit(request, sponsor.terms);
    scheduler.append({
      type: 'planned',
      turn,
      ...given,
      ...admitted,
      ...versionOf(graph.entry(request.tool)),
      useResults: useResults?.map((handle) => executor.vault.redactText(handle)) ?? admitted.useResults,
    });
    const call = journal.calls.at(-1)!;
    this.sponsors.set(call, sponsor);
    if (refusal ?? error) this.end(call, { status: 'error', error: refusal ?? error });
    return call;
  }

  /** Gives a call the results that fill its parameters, and sends it along its path. */
  bind(call: Call, sources: readonly Source[]): void {
    this.scheduler.bind(call, sources);
    this.drive(call);
  }

  /** Sends a call whose dependencies are met along its path, again if it was paused. */
  drive(call: Call): void {
    const underWay = this.#passages.get(call);
    if (underWay) return void (underWay.hasNews = true);
    const { terms, scope, holds } = this.sponsors.get(call)!;
    const path = this.pathOf(call);
    if (path.mayHaveActed || holds?.(call)) return;
    const passage: Passage = { ending: scope(() => path.advance(terms)) };
    this.#passages.set(call, passage);
    const unlock = (): void => path.unlock();
    passage.ending.catch(unlock);
    this.follow(passage.ending, (ending) => {
      if (this.#passages.get(call) !== passage) return unlock();
      this.#passages.delete(call);
      if (ending !== PAUSED && ending.late) this.#leaveRunning(call, ending.late);
      else if (ending !== PAUSED) this.end(call, ending);
      unlock();
      if (ending === PAUSED && passage.hasNews) this.drive(call);
    });
  }

  end(call: Call, given: Ending, listeners = this.sponsors.get(call)?.terms.listeners ?? []): void {
    if (call.ending) return;
    const { scheduler } = this;
    const { cause, rejected, ...rest } = given;
    const { name } = call.tool;
    const revised = rejected && edges ? edges.revise(scheduler as EdgeScheduler, call, rest, rejected) : rest;
    const ending = labelled(
      call.edited ? { ...revised, edited: call.edited } : revised,
      call,
      scheduler.graph.entry(name),
    );
    scheduler.append({ type: 'ended', call: call.index, ending });
    if (call.turn.open === 0) this.#due.push(...(this.#byTurn.get(call.turn)?.splice(0) ?? []));
    this.#paths.delete(call);
    this.#passages.delete(call);
    this.rereads.get(call)?.(call);
    this.cause ??= cause;
    this.memory.ended(call);
    void this.ledger.flush();
    if (listeners[0])
      emitEnd(
        listeners,
        { runId: this.id, callId: call.id, tool: name },
        { ...ending, cause },
        this.executor.vault,
        call.planned,
      );
  }

  /** Gives up the open calls of these turns now, without waiting for a body that ignores its signal. */
  abort(turns: readonly Turn[], reason: unknown): void {
    const calls = turns.flatMap((turn) => turn.calls).filter((call) => !call.ending);
    const paths = calls.map((call) => this.pathOf(call));
    calls.forEach((call, at) => {
      const { name } = call.tool;
      const isWriting = paths[at]!.hasEntered && paths[at]!.mayHaveActed;
      const passage = this.#passages.get(call);
      if (isWriting && passage) this.#leaveRunning(call, passage.ending);
      else
        this.end(
          call,
          isWriting ? unknownOutcome(name) : aborted(name, call.started && !paths[at]!.isStarting),
        );
    });
    for (const path of paths) path.abort(reason);
    this.proceed();
  }

  /** Waits until these turns have no call left, or none that can go on, and calls `read` at that moment. */
  settle<Value>(turns: readonly Turn[], read: () => Value): Promise<Value> {
    return new Promise((resolve, reject) => {
      const watcher = { turns, settle: () => (this.#fault ? reject(this.#fault.thrown) : resolve(read())) };
      this.#watchers.add(watcher);
      this.#due.push(watcher);
      this.proceed();
    });
  }

  /** Takes every action that is due. It waits a moment, so that turns started together are seen together. */
  proceed(): void {
    this.follow(Promise.resolve(), () => undefined);
  }

  /** Stops waiting for a write, which leaves it in doubt. If it does end later, the run is claimed again to record that. */
  #leaveRunning(call: Call, late: Passage['ending']): void {
    const { listeners } = this.sponsors.get(call)!.terms;
    this.#passages.delete(call);
    // If the store fails now, the call simply stays in doubt.
    late
      .then(async (first) => {
        const ending = first !== PAUSED && first.late ? await first.late : first;
        if (ending !== PAUSED) await this.hold(() => this.end(call, ending, listeners));
      })
      .catch(() => undefined);
  }

  async #leave(): Promise<void> {
    const { open } = this.journal;
    let isWaiting = false;
    this.sponsors.clear();
    try {
      await this.ledger.release(open.size > 0 ? this.interrupts : undefined);
      isWaiting = open.size > 0 && this.ledger.isKnown;
    } finally {
      if (this.users === 0) this.setup.onUse?.(this, isWaiting);
    }
  }

  /**
   * Once `work` is done, takes all of the scheduler's actions that are due. No action is taken anywhere else, so actions
   * never nest, whatever a body or a listener does.
   */
  follow<Value>(work: Promise<Value>, then: (value: Value) => void): void {
    work
      .then((value) => {
        then(value);
        for (let action; !this.#fault && this.sponsors.size > 0 && (action = this.scheduler.next());)
          if (action.type === 'bind') this.bind(action.call, action.sources);
          else edges!.take(this as Run as EdgeRun, action);
        this.#notify();
      })
      .catch((thrown: unknown) => {
        this.#fault ??= { thrown };
        this.#notify();
      });
  }

  /** Settles the watchers whose turns have ended, or all of them if no call can go on. */
  #notify(): void {
    const due = this.#due;
    this.#due = [];
    const hasStopped = this.#fault || this.#passages.size + this.recalls === 0;
    for (const watcher of hasStopped ? this.#watchers : due) {
      const turn = !hasStopped && watcher.turns.find(({ open }) => open);
      if (turn) ensure(this.#byTurn, turn, () => []).push(watcher);
      else if (this.#watchers.delete(watcher)) watcher.settle();
    }
  }
}
