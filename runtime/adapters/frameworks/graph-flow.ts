import { AsyncResource } from 'node:async_hooks';
import type { Engine, LocalRun } from '../../call/engine.js';
import type { Interrupt } from '../../host.js';
import type { Json } from '../../schema/schema.js';
import { Batcher } from './batcher.js';
import { Bridge, type FrameworkCall } from './bridge.js';
import type { FrameworkOptions } from './options.js';
import { Ticket } from './ticket.js';

/** A call that has come back from its turn, in the graph's task that made it. */
interface Arrival {
  readonly ticket: Ticket;
  readonly task: string;
  readonly signal: AbortSignal | undefined;
  /** LangGraph's `interrupt`, for this task: it throws, or gives the task's next answer. */
  readonly interrupt: (question: Interrupt) => unknown;
}

/** What a task has put to LangGraph, in order. `null` stands for an answer that was meant for a lost run. */
type Asked = readonly (Interrupt | null)[];

/**
 * Turns questions into LangGraph interrupts. LangGraph resumes a task by running it again, and hands out its
 * answers by position. So one call asks for its whole step, and the run keeps which question had which position.
 */
export class GraphFlow {
  readonly #bridge: Bridge;
  readonly #calls = new Batcher<FrameworkCall, Ticket>((calls) => this.#ticketsOf(calls));
  readonly #steps = new Batcher<Arrival, (() => never) | undefined>((arrivals) => this.#settle(arrivals));

  constructor(engine: Engine, options: FrameworkOptions) {
    // A checkpointer stores every answer, so a password never goes that way.
    this.#bridge = new Bridge(engine, options, ({ kind, inputType }, hasHandler) =>
      kind === 'approval' ? options.approvals !== 'onInterrupt' : !hasHandler && inputType !== 'password',
    );
  }

  async run(call: FrameworkCall, task: string): Promise<Ticket> {
    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { interrupt, GraphInterrupt } = await import('@langchain/langgraph');
    const ticket = await this.#calls.add(call);
    if (!ticket.isWaiting && !ticket.run.journal.notes.has(noteOf(task))) return ticket;

    const rethrow = await this.#steps.add({
      ticket,
      task,
      signal: call.signal,
      interrupt: AsyncResource.bind(interrupt),
    });
    rethrow?.();
    // Another task is asking. This one has nothing to ask, and runs again when that one does.
    if (ticket.isWaiting) throw new GraphInterrupt([]);
    return ticket;
  }

  /** All at once, however slow the store is, so that a step's calls stay together. */
  async #ticketsOf(calls: readonly FrameworkCall[]): Promise<Ticket[]> {
    const known: (Ticket | undefined)[] = [];
    for (const call of calls) known.push(await this.#bridge.find(call));
    return Promise.all(calls.map(async (call, at) => known[at] ?? this.#bridge.submit(call)));
  }

  async #settle(arrivals: readonly Arrival[]): Promise<((() => never) | undefined)[]> {
    const asker = arrivals.reduce((first, one) =>
      one.ticket.call.index < first.ticket.call.index ? one : first,
    );
    const rethrow = await this.#converse(asker, arrivals).then(
      () => undefined,
      (thrown: unknown) => (): never => {
        throw thrown;
      },
    );
    return arrivals.map(({ task }) => (task === asker.task ? rethrow : undefined));
  }

  async #converse({ ticket, task, signal, interrupt }: Arrival, arrivals: readonly Arrival[]): Promise<void> {
    const { run } = ticket;
    const turns = [
      ...new Set(arrivals.filter((one) => one.ticket.run === run).map((one) => one.ticket.call.turn)),
    ];
    const note = (asked: Asked): void => run.note(noteOf(task), JSON.parse(JSON.stringify(asked)) as Json);
    await run.hold(async () => {
      for (let position = 0; ; position++) {
        if (position >= askedBy(run, task).length) await run.driver.settle(turns, () => undefined);
        const asked = askedBy(run, task);
        if (position < asked.length) {
          const question = asked[position];
          const answer = interrupt(question!);
          if (question) await this.#bridge.answer(ticket, { [question.id]: answer }, signal);
          continue;
        }
        const [question] = turns
          .flatMap(({ calls }) => calls)
          .flatMap((call) => new Ticket(run, call).interrupts);
        if (!question) return;
        note([...asked, question]);
        interrupt(question);
        // It did not throw, so LangGraph holds an answer to a question that this run never asked.
        note([...asked, null]);
      }
    });
  }
}

function noteOf(task: string): string {
  return `langgraph:${task}`;
}

function askedBy(run: LocalRun, task: string): Asked {
  return (run.journal.notes.get(noteOf(task)) ?? []) as unknown as Asked;
}
