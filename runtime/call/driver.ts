import type { Call, Journal, Turn } from '../graph/journal.js';
import type { Boundary, JournalRecord } from '../graph/records.js';
import { Scheduler, type Step } from '../graph/scheduler.js';
import type { ToolGraph } from '../graph/tool-graph.js';
import { failure } from '../graph/verdict.js';
import type { ToolEvent } from '../host.js';
import type { Store } from '../stores/store.js';
import { CallPath } from './call-path.js';
import type { Executor, Result } from './executor.js';
import { Ledger } from './ledger.js';
import { type NamedRequest, planCall } from './planning.js';
import { showEnding } from './present.js';
import { revise } from './revision.js';
import { eventOf, PAUSED, type RunContext, type RunSettings } from './run-context.js';
import { Slots } from './slots.js';
import { recallResult, rememberResult } from './thread-results.js';
import { Watchers } from './watchers.js';

export interface RunSetup<Runner extends Executor = Executor> {
  readonly id: string;
  readonly graph: ToolGraph;
  readonly executor: Runner;
  readonly store: Store;
  readonly settings: RunSettings;
  readonly maxConcurrency: number;
  readonly finalLast?: boolean;
}

/** Carries out what the scheduler decides, and records what comes of it. */
export class Driver implements RunContext {
  readonly id: string;
  readonly executor: Executor;
  readonly store: Store;
  readonly settings: RunSettings;
  readonly slots: Slots;
  readonly scheduler: Scheduler;
  readonly journal: Journal;
  readonly ledger: Ledger;
  /** The turns in which a model asked to reevaluate. */
  readonly reevaluatingTurns = new Set<number>();
  /** What each failed body threw, redacted. */
  readonly causes = new Map<Call, unknown>();
  readonly #paths = new Map<Call, CallPath>();
  /** The calls on their path now, and whether answers have come for them since they set out. */
  readonly #busy = new Map<Call, boolean>();
  readonly #watchers = new Watchers();
  #recalls = 0;
  /** A store's error, or a fault in the runtime. The run cannot go on in this process. */
  #fault: { thrown: unknown } | undefined;

  constructor(setup: RunSetup) {
    this.id = setup.id;
    this.executor = setup.executor;
    this.store = setup.store;
    this.settings = setup.settings;
    this.slots = new Slots(setup.maxConcurrency);
    this.scheduler = new Scheduler(setup.graph, setup.finalLast);
    this.journal = this.scheduler.journal;
    this.ledger = new Ledger(setup.id, setup.store, this.scheduler);
  }

  get graph(): ToolGraph {
    return this.scheduler.graph;
  }

  record(record: JournalRecord): void {
    if (!('call' in record && this.journal.calls[record.call]!.ending)) this.scheduler.append(record);
  }

  flush(): Promise<void> | undefined {
    return this.ledger.flush();
  }

  emit(event: () => ToolEvent): void {
    // A listener's failure is not the run's, and there is nowhere else to report it.
    for (const listener of this.settings.listeners) {
      if (listener) (async () => listener(event()))().catch(() => undefined);
    }
  }

  pathOf(call: Call): CallPath {
    let path = this.#paths.get(call);
    if (!path) this.#paths.set(call, (path = new CallPath(this, call)));
    return path;
  }

  plan(request: NamedRequest, turn: number, added?: true): void {
    const { planned, error } = planCall(this, request, turn);
    this.record(added ? { ...planned, added } : planned);
    if (error) this.end(this.journal.calls.at(-1)!, { status: 'error', error });
  }

  /** Sends a call whose dependencies are met along its path, again if it was paused. */
  drive(call: Call): void {
    const wasBusy = this.#busy.has(call);
    this.#busy.set(call, wasBusy);
    if (wasBusy) return;
    this.#follow(this.pathOf(call).advance(), (result) => {
      const hasNews = this.#busy.get(call);
      this.#busy.delete(call);
      if (result !== PAUSED) return this.end(call, result);
      if (call.ending) return;
      this.pathOf(call).isRunning = false;
      if (hasNews) this.drive(call);
    });
  }

  end(call: Call, result: Result): void {
    if (call.ending) return;
    const { cause } = result;
    this.record({ type: 'ended', call: call.index, ending: revise(this, call, result) });
    if (call.turn.open === 0) this.#watchers.turnEnded(call.turn);
    this.#paths.delete(call);
    this.#busy.delete(call);
    if (cause !== undefined) this.causes.set(call, cause);
    const remember = rememberResult(call, this.scheduler, this.store);
    if (remember) void this.ledger.enqueue(remember);
    void this.flush();
    this.emit(() => ({
      type: 'call_end',
      ...eventOf(this, call),
      ...showEnding(call.ending!, this.executor),
      ...(cause !== undefined && { cause }),
    }));
  }

  /** Ends the open calls of these turns now, without waiting for a body that ignores its signal. */
  abort(turns: readonly Turn[], reason: unknown): void {
    const calls = turns.flatMap((turn) => turn.calls);
    const paths = calls.map((call) => this.#paths.get(call));
    for (const call of calls) {
      const when = call.started ? 'while it ran, and may have taken effect' : 'before it ran';
      this.end(call, failure('aborted', `${call.tool.name} was aborted ${when}.`));
    }
    for (const path of paths) path?.abort(reason);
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

  /** Every step is taken from here, so steps never nest, whatever a body or a listener does. */
  #follow<Value>(work: Promise<Value>, then: (value: Value) => void): void {
    work
      .then((value) => {
        then(value);
        for (let step; !this.#fault && (step = this.scheduler.next());) this.#take(step);
        this.#watchers.notify(!!this.#fault || this.#busy.size + this.#recalls === 0);
      })
      .catch((thrown: unknown) => {
        this.#fault ??= { thrown };
        this.#watchers.notify(true);
      });
  }

  #take(step: Step): void {
    const { call } = step;
    if (step.type === 'bind') {
      this.record({ type: 'bound', call: call.index, sources: step.sources });
      this.drive(call);
    } else if (step.type === 'add') {
      this.plan({ tool: step.tool }, call.turn.index, true);
    } else if (step.type === 'recall') {
      const { tool } = step;
      this.#recalls++;
      this.#follow(
        recallResult(this.store, this.journal.header.threadId!, tool, this.graph.entry(tool)!.hash),
        (result) => {
          this.#recalls--;
          this.record({ type: 'recalled', tool, result });
        },
      );
    } else {
      for (const boundary of step.boundaries ?? []) this.#accrue(boundary, call);
      if (step.ending) this.end(call, step.ending);
    }
  }

  #accrue(boundary: Boundary, call: Call): void {
    this.record(boundary);
    this.emit(() => ({
      type: 'enrichment',
      phase: 'reevaluate_accrued',
      source: this.reevaluatingTurns.has(call.turn.index) ? 'llm' : 'dependency',
      triggerTool: boundary.trigger,
      targetTool: boundary.target,
    }));
  }
}
