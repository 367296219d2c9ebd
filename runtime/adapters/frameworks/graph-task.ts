// Calls in a LangGraph graph that has a checkpointer. LangGraph resumes a task by running it again from its start, so
// each call finds its run by a ticket.

import { callError, messageOf } from '../../errors.js';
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
import { GraphAnswers, type TaskConfig } from './graph-answers.js';
import { addTicket, asksOf, CALL_PREFIX, findFormer, findTickets, makeRoom } from './tickets.js';
import { reopenCall, type Ticket } from './tickets.js';
import { type FrameworkHost, withOptions } from './tool-set.js';

/** One execution of a task, which may make several calls. */
export class GraphTask {
  readonly #name: string;
  readonly #answers: GraphAnswers;
  readonly #calls: Promise<unknown>[] = [];
  readonly #counts = new Map<string, number>();
  #asking: Promise<unknown> = Promise.resolve();

  constructor(config: TaskConfig) {
    this.#name = config.checkpoint_ns;
    this.#answers = new GraphAnswers(config);
  }

  /** Throws LangGraph's interrupt if the call must wait. */
  async execute(given: FrameworkHost, call: ToolCall): Promise<Shown> {
    // A checkpointer stores every answer, so a password never goes that way.
    const host = withOptions(given, {
      pauses: ({ kind, inputType }, hasHandler) =>
        hasHandler
          ? kind === 'approval' && given.options.approvals !== 'onInterrupt'
          : inputType !== 'password',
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
      (await reopenCall(host, ticket, async (underway) => {
        if (underway.status.ending) return underway;
        // An answer comes first. Going on without it could replace its question after a deploy, and so lose a denial.
        const [question] = asksOf(underway);
        if (!question || (await this.#answers.find(question)) === undefined)
          await underway.session.resume(undefined, signal).catch((thrown: unknown) => {
            if (!question || question.inputType === 'password') throw thrown;
          });
        return underway;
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
      // A later step may use an id again, and is then a new call.
      if (!session.noted(`langgraph:${this.#name}`) && status.ending && !session.open[0]) continue;
      const ticket = { key, tool, run: session.id, call: status.index };
      await addTicket(host, ticket);
      return ticket;
    }
    return undefined;
  }

  #ask(host: Host, underway: Underway): Promise<void> {
    const { session, status } = underway;
    return session.hold(async () => {
      while (!status.ending) {
        // Another request of this process may have given the same answer, and be running the call now.
        if (!session.interrupts[0]) await session.resume(undefined, host.options.signal);
        const [question] = asksOf(underway);
        if (status.ending || !question) return;
        const answers = { [question.id]: await this.#answers.take(question) };
        await session.resume(answers, host.options.signal).catch((thrown: unknown) => {
          if (asksOf(underway)[0]?.id !== question.id) throw thrown;
          // The request lacks what the run needs, such as its context. If the call failed, the graph would go on without it.
          const error = callError('invalid_answer', session.vault.redactText(messageOf(thrown)));
          return this.#answers.take({ ...question, error });
        });
      }
    });
  }
}
