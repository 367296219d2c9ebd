// Calls in a LangGraph graph that has a checkpointer. LangGraph resumes or retries a task by running it again from its
// start, so each call finds its run by a ticket. A write also leaves a receipt in the checkpoint, in case the store
// loses the run. A write that failed fails again, since another result could lead the node down another path, where it
// would make other writes or give an answer to another question.

import { type CallError, callError, messageOf } from '../../errors.js';
import type { Answers } from '../../host.js';
import { ensure } from '../../maps.js';
import {
  begin,
  type Host,
  openAlone,
  type Shown,
  shownOf,
  tryPlainly,
  type Underway,
  vaultFor,
} from '../../run/alone.js';
import { aborted, delegates, endedAsking, questionsOf, type ToolCall } from '../../run/index.js';
import { ANY } from '../../schema/rule.js';
import { digest } from '../../tokens.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { failed } from './approvals.js';
import { GraphAnswers } from './graph-answers.js';
import { type Past, TaskCheckpoints, type TaskConfig } from './graph-checkpoints.js';
import { GraphOrder } from './graph-order.js';
import { addTicket, asksOf, CALL_PREFIX, findFormer, findTickets, makeRoom } from './tickets.js';
import { reopenCall, type Ticket } from './tickets.js';
import { type FrameworkHost, withOptions } from './tool-set.js';

/** What LangGraph tells a call of the node's retry policy. */
interface Occasion {
  /** Which attempt this is. It is lost if the tool is invoked inside a lambda or another tool. */
  readonly nodeAttempt?: number;
  /** True in each retry, but also in the first step of a resumed graph. */
  readonly isResuming: boolean;
}

/** A call of a task, with the names under which each execution finds it again. */
interface TaskCall extends ToolCall {
  /** It only reads, so nothing is lost if it runs again. */
  readonly mayRepeat: boolean;
  /** The key of its tickets. */
  readonly key: string;
  /** Its name in a receipt. */
  readonly mark: string;
}

/** By run, the calls that this process is starting. A run's claim keeps out only other processes until it has its call. */
const beginnings = new Map<string, Promise<unknown>>();

/** One execution of a task, which may make several calls. It includes the further attempts of a retry policy. */
export class GraphTask {
  readonly #name: string;
  readonly #answers: GraphAnswers;
  readonly #checkpoints: TaskCheckpoints;
  readonly #calls: Promise<unknown>[] = [];
  /** By attempt, how often each call has been made. A branch of one attempt may go on beside the next. */
  readonly #counts = new Map<number, Map<string, number>>();
  readonly #order: GraphOrder;
  /** The attempt in which the task made its first call. */
  readonly #firstAttempt: number;
  #asking: Promise<unknown> = Promise.resolve();

  constructor(config: TaskConfig, invocation: object, attempt = 1) {
    this.#name = config.checkpoint_ns;
    this.#checkpoints = new TaskCheckpoints(config, invocation);
    this.#answers = new GraphAnswers(config, this.#checkpoints);
    this.#order = new GraphOrder(config);
    this.#firstAttempt = attempt;
  }

  /** Says that a call is about to come which may have a question. Must be said before the task's other work goes on. */
  expectQuestion(): void {
    this.#answers.hide();
  }

  /** Throws LangGraph's interrupt if the call must wait. */
  async execute(given: FrameworkHost, call: ToolCall, { nodeAttempt, isResuming }: Occasion): Promise<Shown> {
    // The first attempt of a new step is always known, even to a call that has lost `nodeAttempt`.
    const attempt = isResuming ? (nodeAttempt ?? this.#firstAttempt + this.#order.retries) : 0;
    const counts = ensure(this.#counts, attempt, () => new Map());
    const keepOrder = this.#order.begin(given);
    // A checkpointer stores every answer, so a password never goes that way.
    const host = withOptions(given, {
      pauses: ({ kind, inputType }, hasHandler) =>
        hasHandler
          ? kind === 'approval' && given.options.approvals !== 'onInterrupt'
          : inputType !== 'password',
    });
    const { entry, origin } = host.core.registry.links.byName.get(call.tool)!;
    const mayRepeat =
      isReadOnly(entry) && !!origin.body && !entry.dependencies.some(({ kind }) => kind === 'agent');
    // Reading the receipts costs as much as loading the graph's state. A step that this invocation has just made has none
    // but those of a concurrent invocation, which a durable store knows of too. In a subgraph, `isResuming` tells only
    // of the outer graph, so the step may be old all the same.
    const isNew = !isResuming && !this.#checkpoints.isNested && host.core.store.durable;
    const started =
      (mayRepeat && tryPlainly(host, call)) ||
      this.#start(host, call, mayRepeat, counts, mayRepeat || isNew ? undefined : this.#checkpoints.past());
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
    const [underway] = await Promise.all([started, this.#answers.decide()]);
    if (!('session' in underway)) return underway;
    if (!underway.status.ending) await asking;
    if (!mayRepeat) await keepOrder(underway);
    return shownOf(underway);
  }

  /** Takes the call as far as it can go: in the run that an earlier execution gave it, or in a new one. */
  async #start(
    host: Host,
    given: ToolCall,
    mayRepeat: boolean,
    counts: Map<string, number>,
    reading: Promise<Past> | undefined,
  ): Promise<Underway | Shown> {
    const { threadId, dryRun } = host.options;
    const { id, tool, args } = given;
    // The count tells apart the equal calls that a node of the app's own may make.
    const digestOf = (...parts: unknown[]): Promise<string> => {
      const name = JSON.stringify(parts);
      const count = counts.set(name, (counts.get(name) ?? 0) + 1).get(name);
      return digest(threadId, !!dryRun, this.#name, name, count);
    };
    // The task's name is random and is not in the store, so a reader of the store cannot test guesses of the arguments.
    // A reader of the checkpointer does have that name, so a mark is made without private values.
    const [key, mark, past] = await Promise.all([
      digestOf(id, tool, args),
      digestOf(id ?? [vaultFor(host).seal(args, ANY).json], tool),
      reading,
    ]);
    const call = { ...given, mayRepeat, key, mark };

    const begun = [...(past?.runs.get(mark) ?? [])];
    const tickets = await findTickets(host, key);
    if (begun.some((run) => !tickets.some((ticket) => ticket.run === run))) return failed(forgotten(tool));
    const ticket = standing(tickets) ?? (await this.#migrate(host, call));
    const earlier = ticket && (await this.#reopen(host, call, ticket));
    if (!earlier) return ticket && !mayRepeat ? failed(forgotten(tool)) : this.#begin(host, call, ticket);
    // An agent that worked for the call may have written before the call itself could start.
    const startsAfresh = wasCut(earlier, mayRepeat) && !(begun[0] && delegates(earlier.status));
    return startsAfresh ? this.#begin(host, call, ticket) : earlier;
  }

  async #reopen(host: Host, call: TaskCall, ticket: Ticket): Promise<Underway | undefined> {
    await beginnings.get(ticket.run)?.catch(() => undefined);
    const noting = this.#withReceipt(host, call, () => ticket.run);
    return reopenCall(noting, ticket, async (underway) => {
      if (underway.status.ending) return underway;
      // If the question has an answer, `#ask` resumes with it. Resuming without it could, after a deploy, replace the
      // question and so lose a denial.
      const [question] = asksOf(underway);
      if (!question || (await this.#answers.find(question)) === undefined)
        await underway.session
          .resume(await this.#lateAnswers(underway), host.options.signal)
          .catch((thrown: unknown) => {
            if (!question || question.inputType === 'password') throw thrown;
          });
      return underway;
    });
  }

  /** The answers to approvals that the call has since replaced. A decline among them still counts. */
  async #lateAnswers({ status }: Underway): Promise<Answers | undefined> {
    const late: [string, unknown][] = [];
    for (const question of questionsOf(status)) {
      const answer = question.kind === 'approval' ? await this.#answers.find(question) : undefined;
      if (answer !== undefined) late.push([question.id, answer]);
    }
    return late[0] && Object.fromEntries(late);
  }

  /** Makes the call in a new run, unless another execution of the task gets there first. */
  async #begin(
    host: Host,
    call: TaskCall,
    replaced?: Ticket,
    hasMadeRoom = false,
  ): Promise<Underway | Shown> {
    const { mayRepeat, key, id, tool, args } = call;
    const noting = this.#withReceipt(host, call, () => own.run);
    const recorded = withOptions(noting, { key, isStored: mayRepeat ? 'onPause' : 'always' });
    const session = openAlone(recorded, CALL_PREFIX);
    const own: Ticket = { key, tool, run: session.id, replaces: replaced?.run };
    const beginning = session.hold(async () => {
      if (!mayRepeat) {
        await session.flush();
        await addTicket(host, own);
        const first = standing(await findTickets(host, key)) ?? own;
        if (first.run !== own.run) return first;
      }
      return begin(recorded, { id, tool, args }, session);
    });
    beginnings.set(own.run, beginning);
    let begun: Underway | Ticket;
    try {
      begun = await beginning.finally(() => beginnings.delete(own.run));
    } catch (thrown) {
      if (hasMadeRoom || session.calls[0] || (thrown as { code?: string }).code !== 'limit_exceeded')
        throw thrown;
      await makeRoom(host);
      return this.#begin(host, call, replaced, true);
    }
    if ('run' in begun) return (await this.#reopen(host, call, begun)) ?? failed(forgotten(tool));
    if (mayRepeat && questionsOf(begun.status).length + session.interrupts.length > 0)
      await addTicket(host, own);
    return begun;
  }

  /** A host under which no write begins until the checkpointer has the call's receipt. */
  #withReceipt(host: Host, { mark }: TaskCall, runOf: () => string): Host {
    return withOptions(host, {
      around: async (body, { entry, mayHaveActed }) => {
        if (!mayHaveActed) return body();
        try {
          await this.#checkpoints.add({ call: mark, run: runOf() });
        } catch (cause) {
          const message = `${entry.name} did not run, because the graph's checkpointer failed.`;
          return { status: 'error', error: callError('tool_failed', message, true), cause };
        }
        return host.options.signal?.aborted ? aborted(entry.name) : body();
      },
    });
  }

  /** Earlier versions had one run for a whole step, and noted in it what each task had asked. */
  async #migrate(host: Host, call: TaskCall): Promise<Ticket | undefined> {
    const { id, tool, args, key } = call;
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

/** The ticket of a call's latest attempt. If several executions began that attempt at once, the first ticket counts. */
function standing(newestFirst: readonly Ticket[]): Ticket | undefined {
  return newestFirst.reduceRight<Ticket | undefined>(
    (last, one) => (one.replaces === last?.run ? one : last),
    undefined,
  );
}

function forgotten(tool: string): CallError {
  const advice =
    "For the host: The toolbox's store no longer has this call. Give every process one durable store.";
  return callError(
    'outcome_unknown',
    `${tool} may have run when the graph last took this step. Do not repeat it; tell the user. ${advice}`,
  );
}

/** Whether an abort cut the call short before it could act. A call that ended at a question was cancelled by the host. */
function wasCut({ status }: Underway, mayRepeat: boolean): boolean {
  const error = status.ending?.error;
  return (
    error?.code === 'aborted' &&
    (mayRepeat || error.message === aborted(status.tool).error!.message) &&
    !endedAsking(status)
  );
}
