import { isToolError, ToolError } from '../errors.js';
import type { Journal, Turn } from '../graph/journal.js';
import { JOURNAL_VERSION, type Opened } from '../graph/records.js';
import { failure } from '../graph/verdict.js';
import type { Interrupt, Outcome } from '../host.js';
import type { Json } from '../schema/schema.js';
import { Driver, type RunSetup } from './driver.js';
import type { Executor } from './executor.js';
import type { NamedRequest } from './planning.js';
import { showCall } from './present.js';

export interface TurnOptions {
  readonly signal?: AbortSignal;
  /** The model asked to reevaluate, so this turn's boundaries have the source `llm`. */
  readonly reevaluate?: boolean;
}

/** One invocation: its turns and resumes, under the store's claim. It sees no private value and no code. */
export class Run<Runner extends Executor = Executor> {
  readonly id: string;
  readonly executor: Runner;
  readonly driver: Driver;
  readonly journal: Journal;
  /** Told, as the last user leaves, whether calls are left that this object could still finish. */
  onIdle: ((isWaiting: boolean) => void) | undefined;
  #users = 0;

  /** Without `header` it is a stored run, which its first use loads. */
  constructor(setup: RunSetup<Runner>, header?: Omit<Opened, 'type' | 'version'>) {
    this.id = setup.id;
    this.executor = setup.executor;
    this.driver = new Driver(setup);
    this.journal = this.driver.journal;
    if (header) this.driver.record({ type: 'opened', version: JOURNAL_VERSION, ...header });
  }

  turn(requests: readonly NamedRequest[], { signal, reevaluate }: TurnOptions = {}): Promise<Outcome> {
    return this.hold(() => {
      const { turns } = this.journal;
      const index = turns.length;
      // With overlapping turns the first has checked, and a check each would take quadratic time.
      if (this.#users === 1) this.checkContracts();
      if (reevaluate) this.driver.reevaluatingTurns.add(index);
      for (const request of requests) this.driver.plan(request, index);
      return this.#finish(turns.slice(index, index + 1), signal);
    });
  }

  /** Reports on the turns that were unfinished or that `answers` belong to, or else on the last. */
  resume(answers: Readonly<Record<string, unknown>>, signal?: AbortSignal): Promise<Outcome> {
    const { answeredBy } = this.driver.settings;
    return this.hold(() => {
      const { driver, journal } = this;
      const turns = this.#turnsOf(answers);
      // An overlapping resume may have named somebody else meanwhile.
      driver.settings.answeredBy = answeredBy;
      // Cancelling must work whatever has been deployed since.
      if (!signal?.aborted) {
        this.checkContracts();
        const paused = [...journal.open].filter((call) => call.sources);
        for (const call of paused) driver.pathOf(call).receive(answers);
        void driver.flush();
        for (const call of paused) if (!call.ending) driver.drive(call);
      }
      return this.#finish(turns, signal);
    });
  }

  /** Keeps redacted state of the caller's with the run; read it from `journal.notes`. Use it inside `hold`. */
  note(key: string, value: Json): void {
    this.driver.record({ type: 'noted', key, value });
  }

  /** Does `work` with the run claimed and up to date. Holds may nest and overlap. */
  async hold<Value>(work: () => Promise<Value>): Promise<Value> {
    this.#users++;
    try {
      const acquired = this.driver.ledger.acquire();
      if (acquired) await acquired;
      return await work();
    } finally {
      if (--this.#users === 0) await this.#leave();
    }
  }

  async #leave(): Promise<void> {
    const { open } = this.journal;
    let isWaiting = false;
    try {
      await this.driver.ledger.release(open.size > 0 ? this.interrupts : undefined);
      isWaiting = open.size > 0;
    } finally {
      if (this.#users === 0) this.onIdle?.(isWaiting);
    }
  }

  async #finish(turns: readonly Turn[], signal: AbortSignal | undefined): Promise<Outcome> {
    const { driver } = this;
    const abort = (): void => {
      driver.abort(turns, signal!.reason);
      driver.proceed();
    };
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    try {
      const read = (): Outcome => this.#outcomeOf(turns);
      const ended = await driver.settle(turns, () => turns.every((turn) => turn.open === 0) && read());
      if (ended) return ended;
      await this.#pause(turns);
      return await driver.settle(turns, read);
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  /** A pause that the store has no room for fails its calls, rather than costing another run its place. */
  async #pause(turns: readonly Turn[]): Promise<void> {
    const refusal = await this.driver.ledger.reserve();
    if (isToolError(refusal)) {
      for (const call of turns.flatMap((turn) => turn.calls))
        this.driver.end(call, failure(refusal.code, refusal.message));
    } else if (refusal) {
      throw refusal;
    }
  }

  #outcomeOf(turns: readonly Turn[]): Outcome {
    const { driver } = this;
    const calls = (turns.length === 1 ? turns[0]!.calls : turns.flatMap((turn) => turn.calls)).map((call) =>
      showCall(call, !call.ending && driver.pathOf(call).isInDoubt, this.executor),
    );
    const has = (status: string): boolean => calls.some((call) => call.status === status);
    // A call that waits for one in an earlier turn waits for that turn's questions.
    const interrupts = has('waiting') ? this.interrupts : [];
    const status = interrupts[0] ? 'paused' : has('error') || has('waiting') ? 'failed' : 'completed';
    return { id: this.id, status, calls, interrupts };
  }

  /** The open questions. Calls that wait for the same agent share its questions. */
  get interrupts(): Interrupt[] {
    const all = [...this.journal.open].flatMap((call) => this.driver.pathOf(call).interrupts);
    return [...new Map(all.map((interrupt) => [interrupt.id, interrupt])).values()];
  }

  #turnsOf(answers: Readonly<Record<string, unknown>>): Turn[] {
    const { askers, turns } = this.journal;
    if (typeof answers !== 'object') throw new TypeError('Give the answers as { [interrupt.id]: answer }.');
    const answered = new Set<Turn>();
    for (const id of Object.keys(answers)) {
      const call = askers.get(id);
      if (call) {
        answered.add(call.turn);
        continue;
      }
      const message = `This run has no interrupt "${this.executor.redactText(id)}". Give each answer under its interrupt's id.`;
      throw new ToolError('invalid_answer', message);
    }
    const chosen = turns.filter((turn) => turn.open > 0 || answered.has(turn));
    return chosen[0] ? chosen : turns.slice(-1);
  }

  checkContracts(): void {
    for (const { planned } of this.journal.open) {
      if (this.driver.graph.entry(planned.tool)?.hash === planned.hash) continue;
      throw new Error(
        `${planned.tool} has changed or gone since this run began. The run is intact: resume it with the ` +
          `earlier version, or cancel it.`,
      );
    }
  }
}
