import type { Engine, LocalRun } from '../../call/engine.js';
import { unknownRun } from '../../call/ledger.js';
import { LEAVE_OPEN } from '../../call/questions.js';
import { canonical } from '../../schema/canonical.js';
import type { Sealed } from '../../graph/records.js';
import type { Interrupt, InterruptHandler, RunOptions } from '../../host.js';
import { isReadOnly } from '../../tools/registered-tool.js';
import { Batcher } from './batcher.js';
import { PausedCalls } from './paused-calls.js';
import { Ticket } from './ticket.js';

export interface FrameworkCall {
  /** The framework's. */
  readonly id?: string;
  /** Finds the call again after a pause. Defaults to `id`. */
  readonly key?: string;
  readonly tool: string;
  readonly args: unknown;
  readonly signal?: AbortSignal;
}

/** Whether the run pauses on a question, for the framework to ask it. */
export type Deferral = (question: Interrupt, hasHandler: boolean) => boolean;

/** The one invocation behind a set of tools. The calls of one of the framework's steps are one turn of it. */
export class Bridge {
  readonly #engine: Engine;
  readonly #options: RunOptions;
  readonly #paused: PausedCalls;
  readonly #turns = new Batcher<FrameworkCall, Ticket>(
    (calls) => this.#turn(calls),
    (calls) => {
      const tools = new Set(calls.map(({ tool }) => tool));
      return calls.every(({ tool }) => this.lacking(tool).every((producer) => tools.has(producer)));
    },
  );
  #run: LocalRun;

  constructor(engine: Engine, options: RunOptions, defers: Deferral) {
    this.#engine = engine;
    this.#paused = new PausedCalls(engine.store, options.threadId);
    this.#run = engine.begin(options);
    const { settings } = this.#run.driver;
    settings.onInterrupt = route(settings.onInterrupt, defers);
    this.#options = { ...options, onInterrupt: settings.onInterrupt };
  }

  /** The calls that have not ended. */
  get open(): Ticket[] {
    return [...this.#run.journal.open].map((call) => new Ticket(this.#run, call));
  }

  /** Whether a call of this tool must be approved. */
  isGated(tool: string): boolean {
    const { driver, journal } = this.#run;
    return driver.settings.approve && !journal.header.dryRun && this.#engine.graph.entry(tool)!.destructive;
  }

  /** Whether the call would get past validation. */
  admits({ tool, args }: FrameworkCall): boolean {
    return !this.#run.executor.admit(tool, args).error;
  }

  /** The tools that `tool` waits for, that have not succeeded yet and that only the model can call. */
  lacking(tool: string): string[] {
    const { graph } = this.#engine;
    return graph.node(tool).needs.flatMap((edge) => {
      if (this.#run.journal.tool(edge.tool).successes > 0) return [];
      if (edge.kind !== 'tool') return edge.tool;
      const producer = graph.entry(edge.tool)!;
      return isReadOnly(producer) && !producer.inputSchema.required?.length ? [] : edge.tool;
    });
  }

  /** Resolves when the call's turn has ended or paused. */
  submit(call: FrameworkCall): Promise<Ticket> {
    return this.#turns.add(call);
  }

  /** The same call, if its turn once paused. A set that has made no call yet takes over that invocation. */
  async find(call: FrameworkCall): Promise<Ticket | undefined> {
    const ticket = await this.findByKey(keyOf(call));
    if (ticket?.call.tool.name !== call.tool) return undefined;
    const { args } = ticket.run.executor.admit(call.tool, call.args);
    return textOf(args) === textOf(ticket.call.planned.args) ? ticket : undefined;
  }

  async findByKey(key: string | undefined): Promise<Ticket | undefined> {
    const address = key === undefined ? undefined : await this.#paused.find(key);
    const run = address && (await this.#open(address.run));
    if (!run || run.journal.header.dryRun !== this.#run.journal.header.dryRun) return undefined;
    if (this.#run.journal.calls.length === 0) this.#run = run;
    return new Ticket(run, run.journal.calls[address.call]!);
  }

  /** Answering again changes nothing, and waits for what the first answer started. */
  async answer(ticket: Ticket, answers: Record<string, unknown>, signal?: AbortSignal): Promise<void> {
    await ticket.run.resume(answers, this.#signalOf([signal]));
  }

  async #open(id: string): Promise<LocalRun | undefined> {
    if (id === this.#run.id) return this.#run;
    try {
      return await this.#engine.reopen(id, this.#options, async (run) => run);
    } catch (thrown) {
      if (thrown instanceof Error && thrown.message === unknownRun(id).message) return undefined;
      throw thrown;
    }
  }

  #turn(calls: readonly FrameworkCall[]): Promise<Ticket[]> {
    const run = this.#run;
    const signal = this.#signalOf(calls.map((call) => call.signal));
    return run.hold(async () => {
      const requests = calls.map(({ id, tool, args }) => ({ id, tool, args }));
      const before = run.journal.turns.length;
      const outcome = await this.#engine.turn(run, requests, { signal });
      // Another turn may have been planned while this one waited for the store.
      const turn = run.journal.turns.slice(before).find((one) => one.calls[0]!.id === outcome.calls[0]!.id)!;
      const tickets = calls.map((_, at) => new Ticket(run, turn.calls[at]!));
      if (turn.open === 0) return tickets;
      // Finished siblings too: a framework may run the whole step again when it resumes.
      for (const [at, key] of calls.map(keyOf).entries()) {
        if (key !== undefined) await this.#paused.add(key, { run: run.id, call: turn.calls[at]!.index });
      }
      return tickets;
    });
  }

  #signalOf(signals: readonly (AbortSignal | undefined)[]): AbortSignal {
    return AbortSignal.any(
      [...new Set([this.#options.signal, ...signals])].filter((one) => one !== undefined),
    );
  }
}

function keyOf({ key, id }: FrameworkCall): string | undefined {
  return key ?? id;
}

function textOf(args: Sealed | undefined): string | undefined {
  return args && canonical(args.json);
}

function route(handler: InterruptHandler | undefined, defers: Deferral): InterruptHandler {
  return (prompt, question) => {
    if (defers(question, handler !== undefined)) return LEAVE_OPEN;
    if (handler) return handler(prompt, question);
    if (question.optional) return undefined;
    throw new Error(
      'Nobody can be asked, because the host gave no onInterrupt. Do not retry; tell the user.',
    );
  };
}
