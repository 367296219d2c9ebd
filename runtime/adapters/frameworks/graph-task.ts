// Calls in a LangGraph graph that has a checkpointer. LangGraph resumes a task by running it again from its start, and
// hands out its answers by position. So each call finds its run by a ticket, and each position's question is stored.

import type { Interrupt } from '../../host.js';
import {
  begin,
  type Host,
  openAlone,
  type Shown,
  shownOf,
  tryPlainly,
  type Underway,
} from '../../run/alone.js';
import { questionsOf, type ToolCall, unknownOutcome } from '../../run/index.js';
import { digest } from '../../tokens.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { failed } from './approvals.js';
import { addTicket, CALL_PREFIX, findFormer, findTickets, keep, makeRoom } from './tickets.js';
import { reopenCall, type Ticket } from './tickets.js';
import { type FrameworkHost, withOptions } from './tool-set.js';

/** Stands for the question at a position where two different ones have been shown. */
const AMBIGUOUS = '';

/** One execution of a task, which may make several calls. */
export class GraphTask {
  /** The task's name is the same each time that the graph runs this task, and for no other. */
  readonly #name: string;
  readonly #calls: Promise<unknown>[] = [];
  readonly #counts = new Map<string, number>();
  #asking: Promise<unknown> = Promise.resolve();
  /** By position, the id of each question that LangGraph has shown. */
  #asked: (string | null)[] | undefined;
  readonly #answers: unknown[] = [];
  /** The positions whose answers this execution has used. */
  readonly #used = new Set<number>();
  #interrupted: { readonly thrown: unknown } | undefined;

  constructor(name: string) {
    this.#name = name;
  }

  /** Throws LangGraph's interrupt if the call must wait. */
  async execute(given: FrameworkHost, call: ToolCall): Promise<Shown> {
    // A checkpointer stores every answer, so a password never goes that way.
    const host = withOptions(given, {
      pauses: ({ kind, inputType }, hasHandler) =>
        kind === 'approval'
          ? given.options.approvals !== 'onInterrupt'
          : !hasHandler && inputType !== 'password',
    });
    const mayRepeat =
      isReadOnly(host.core.graph.entry(call.tool)!) &&
      !!host.core.registry.links.byName.get(call.tool)!.origin.body;
    const started = (mayRepeat && tryPlainly(host, call)) || this.#start(host, call, mayRepeat);
    this.#calls.push(started);
    // The calls ask in the order in which they were made, whichever is ready first.
    const asking = this.#asking.then(async () => {
      const underway = await started;
      if (!('session' in underway) || underway.status.ending) return;
      // The graph stops at the first question, which must not cut off the task's other calls.
      await Promise.allSettled(this.#calls);
      await this.#ask(host, underway);
    });
    this.#asking = asking.catch(() => undefined);
    const underway = await started;
    if (!('session' in underway)) return underway;
    if (!underway.status.ending) await asking;
    return shownOf(underway);
  }

  /** Takes the call as far as it can go: in the run that an earlier execution gave it, or in a new one. */
  async #start(host: Host, call: ToolCall, mayRepeat: boolean): Promise<Underway | Shown> {
    const { threadId, dryRun, signal } = host.options;
    const { id, tool, args } = call;
    // A node of the app's own may make equal calls that have no id.
    const name = JSON.stringify([id, tool, args]);
    const count = this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1).get(name);
    const key = await digest(threadId, !!dryRun, this.#name, name, count);
    const ticket = (await findTickets(host, key))[0] ?? (await this.#migrate(host, call, key));
    const earlier =
      ticket &&
      (await reopenCall(host, ticket, async ({ session, status }) => {
        if (status.ending) return { session, status };
        // An answer comes first. Going on without it could replace its question after a deploy, and so lose a denial.
        const asked = await this.#readAsked(host);
        if (!status.interrupts.some(({ id }) => asked.includes(id))) await session.resume(undefined, signal);
        return { session, status };
      }));
    if (ticket && !earlier && !mayRepeat) return failed(unknownOutcome(tool).error!);
    // A call that an abort cut short starts afresh, unless it may have acted or the host has cancelled its question.
    const wasCut = ({ status }: Underway): boolean =>
      status.ending?.error?.code === 'aborted' &&
      (mayRepeat || !status.hasStarted) &&
      !questionsOf(status)[0];
    if (earlier && !wasCut(earlier)) return earlier;

    for (let isRetry = false; ; isRetry = true) {
      const recorded = withOptions(host, { key, isStored: mayRepeat ? 'onPause' : 'always' });
      const session = openAlone(recorded, CALL_PREFIX);
      const own = { key, tool, run: session.id };
      const underway = await session
        .hold(async () => {
          if (!mayRepeat) await Promise.resolve(session.flush()).then(() => addTicket(host, own));
          return begin(recorded, call, session);
        })
        .catch((thrown: unknown) => {
          if (isRetry || session.calls[0] || (thrown as { code?: string }).code !== 'limit_exceeded')
            throw thrown;
        });
      if (underway && mayRepeat && questionsOf(underway.status).length + session.interrupts.length > 0)
        await addTicket(host, own);
      if (underway) return underway;
      await makeRoom(host);
    }
  }

  /** Earlier versions had one run for a whole step, and noted in it what each task had asked. */
  async #migrate(host: Host, call: ToolCall, key: string): Promise<Ticket | undefined> {
    const { id, tool, args } = call;
    for (const { session, status } of await findFormer(
      host,
      call,
      id ?? `${this.#name} ${tool} ${JSON.stringify(args)}`,
    )) {
      const asked = session.noted(`langgraph:${this.#name}`) as (Pick<Interrupt, 'id'> | null)[] | undefined;
      // A later step may use an id again, and is then a new call.
      if (!asked && status.ending && !session.open[0]) continue;
      if (asked && !(await this.#readAsked(host)).length)
        await this.#saveAsked(
          host,
          asked.map((one) => one?.id ?? null),
        );
      const ticket = { key, tool, run: session.id, call: status.index };
      await addTicket(host, ticket);
      return ticket;
    }
    return undefined;
  }

  async #ask(host: Host, { session, status }: Underway): Promise<void> {
    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { interrupt } = await import('@langchain/langgraph');
    const asked = await this.#readAsked(host);
    await session.hold(async () => {
      while (!status.ending) {
        // Another request of this process may have given the same answer, and be running the call now.
        if (!session.interrupts[0]) await session.resume(undefined, host.options.signal);
        const question = status.interrupts[0] ?? session.interrupts[0];
        if (status.ending || !question) return;
        const shownAt = asked.lastIndexOf(question.id);
        // An answer that LangGraph holds at any other position was meant for another question.
        const position = shownAt < 0 || this.#used.has(shownAt) ? Infinity : shownAt;
        if (position >= this.#answers.length && this.#interrupted) throw this.#interrupted.thrown;
        try {
          while (position >= this.#answers.length) this.#answers.push(interrupt(question));
        } catch (thrown) {
          this.#interrupted = { thrown };
          // LangGraph names an interrupt by its position. Once two questions have stood there, as after a replay from
          // an old checkpoint, an answer could be meant for either, and so counts for neither.
          const at = this.#answers.length;
          asked[at] = (asked[at] ?? question.id) === question.id ? question.id : AMBIGUOUS;
          await this.#saveAsked(host, asked);
          throw thrown;
        }
        this.#used.add(position);
        await session.resume({ [question.id]: this.#answers[position] }, host.options.signal);
      }
    });
  }

  async #readAsked({ core }: Host): Promise<(string | null)[]> {
    const [stored = []] = this.#asked ? [] : await core.store.get([await this.#storeKey()]);
    return (this.#asked ??= stored as string[]);
  }

  async #saveAsked(host: Host, asked: (string | null)[]): Promise<void> {
    this.#asked = asked;
    await keep(
      host,
      await this.#storeKey(),
      Array.from(asked, (id) => id ?? null),
    );
  }

  async #storeKey(): Promise<string> {
    return `langgraph ${await digest(this.#name)}`;
  }
}
