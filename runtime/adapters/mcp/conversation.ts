import type { Engine, LocalRun } from '../../call/engine.js';
import { callError } from '../../errors.js';
import type { CallOutcome, Interrupt, PrivateData, RunOptions } from '../../host.js';
import { isReadOnly } from '../../tools/registered-tool.js';
import { Exchange } from './exchange.js';
import { forgetCalls, forgetRecords } from './forget.js';

const CALLS_KEPT_PER_TOOL = 100;
const MAX_OPEN_CALLS = 1000;

// Calls that a model made together arrive one by one, so a consumer gives its producers time to arrive.
const GATHER_MS = 25;
const GATHER_FOR_MISSING_MS = 500;

// What cannot be dropped bit by bit. At either limit the conversation starts afresh.
const MAX_SECRETS = 1000;
const MAX_RECORDS = { stored: 25_000, dropped: 5_000_000 };

/** One caller's calls, as the turns of one invocation. It never pauses: a question waits in its exchange. */
export class Conversation {
  readonly #engine: Engine;
  readonly #options: RunOptions;
  readonly #onError: (error: unknown) => void;
  readonly #open = new Map<string, Exchange>();
  #run: LocalRun | undefined;
  #keptRecords = 1;
  #privateData: PrivateData = {};
  #gathered: Exchange[] = [];
  #gatheringSince = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(engine: Engine, options: RunOptions, onError: (error: unknown) => void) {
    this.#onError = onError;
    this.#engine = engine;
    this.#options = options;
  }

  isBusy(): boolean {
    return this.#open.size > 0;
  }

  isFull(): boolean {
    return this.#open.size >= MAX_OPEN_CALLS;
  }

  /** Replaces the caller's private data: a key that the host has withdrawn is gone. */
  supply(privateData: PrivateData = {}): void {
    const withdrawn = Object.fromEntries(Object.keys(this.#privateData).map((key) => [key, undefined]));
    this.#privateData = privateData;
    this.#run?.executor.vault.refresh({ ...withdrawn, ...privateData });
  }

  call(tool: string, args: unknown): Exchange {
    const exchange = new Exchange(tool, args);
    this.#open.set(exchange.id, exchange);
    if (this.#gathered.push(exchange) === 1) this.#gatheringSince = performance.now();
    clearTimeout(this.#timer);
    const delay = this.#gatheringSince + this.#gatherFor() - performance.now();
    if (delay > 0) this.#timer = setTimeout(() => this.#startGathered(), delay);
    else this.#startGathered();
    return exchange;
  }

  close(): void {
    for (const exchange of this.#open.values()) exchange.abort();
  }

  #gatherFor(): number {
    const { graph } = this.#engine;
    const needs = this.#gathered.flatMap(({ tool }) => graph.node(tool).needs);
    if (needs.length === 0) return 0;
    const isMissing = (name: string): boolean => {
      const entry = graph.entry(name);
      if (!entry || (isReadOnly(entry) && !entry.inputSchema.required?.length)) return false;
      return !this.#run?.journal.tool(name).calls[0] && !this.#gathered.some(({ tool }) => tool === name);
    };
    return needs.some(({ tool }) => isMissing(tool)) ? GATHER_FOR_MISSING_MS : GATHER_MS;
  }

  #startGathered(): void {
    for (const exchange of this.#gathered.splice(0)) {
      const outcome = this.#turn(exchange);
      const end = (): void => {
        this.#open.delete(exchange.id);
        exchange.end(outcome);
      };
      outcome.then(end, end);
    }
  }

  async #turn({ id, tool, args, signal }: Exchange): Promise<CallOutcome> {
    const run = (this.#run ??= this.#begin());
    try {
      const { calls } = await this.#engine.turn(run, [{ id, tool, args }], { signal });
      if (run === this.#run) this.#trim(run, calls);
      return calls[0]!;
    } catch (thrown) {
      // After a store's failure a run can do nothing more.
      if (run === this.#run) this.#run = undefined;
      this.#onError(thrown);
      const message = `The server failed, and ${tool} may have taken effect. Do not repeat it; tell the user.`;
      return { id, tool, status: 'error', error: callError('outcome_unknown', message) };
    }
  }

  #begin(): LocalRun {
    const run = this.#engine.begin({ ...this.#options, privateData: this.#privateData });
    run.driver.settings.canPause = false;
    run.driver.settings.onInterrupt ??= (_prompt, question) => this.#ask(run, question);
    this.#keptRecords = 1;
    return run;
  }

  /** The question of a call that the runtime added goes to the call that it was added for. */
  #ask(run: LocalRun, question: Interrupt): Promise<unknown> {
    const { turn } = run.journal.askers.get(question.id)!;
    return this.#open.get(turn.calls[0]!.id)!.ask(question);
  }

  #trim(run: LocalRun, calls: readonly CallOutcome[]): void {
    const { journal, executor } = run;
    const { durable } = this.#engine.store;
    for (const { tool } of calls) forgetCalls(run, journal.tool(tool), CALLS_KEPT_PER_TOOL);
    if (!durable) forgetRecords(run, this.#keptRecords);
    this.#keptRecords = journal.records.length;
    const maxRecords = durable ? MAX_RECORDS.stored : MAX_RECORDS.dropped;
    if (journal.records.length > maxRecords || executor.vault.size > MAX_SECRETS) this.#run = undefined;
  }
}
