// Calls in a LangGraph graph that has a checkpointer. LangGraph resumes or retries a task by running it again from its
// start, so each call finds its run by a ticket. A write also leaves a receipt in the checkpoint, in case the store
// loses the run.

import { type CallError, callError, messageOf } from '../../errors.js';
import type { Answers } from '../../host.js';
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
import { aborted, endedAsking, questionsOf, type ToolCall } from '../../run/index.js';
import { ANY } from '../../schema/rule.js';
import { digest } from '../../tokens.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { failed } from './approvals.js';
import { GraphAnswers } from './graph-answers.js';
import { type Receipt, TaskCheckpoint, type TaskConfig } from './graph-checkpoints.js';
import { addTicket, asksOf, CALL_PREFIX, findFormer, findTickets, makeRoom } from './tickets.js';
import { reopenCall, type Ticket } from './tickets.js';
import { type FrameworkHost, withOptions } from './tool-set.js';

/** What LangGraph tells of the circumstances of a call. */
interface Occasion {
  /** Which attempt of the node's retry policy this is. */
  readonly attempt?: number;
  /** The ids of all the calls that a `ToolNode` runs together in this task. */
  readonly stepCalls?: readonly (string | undefined)[];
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
  readonly #checkpoint: TaskCheckpoint;
  readonly #calls: Promise<unknown>[] = [];
  /** How often each call has been made in the present attempt. */
  readonly #counts = new Map<string, number>();
  readonly #ids = new Set<string | undefined>();
  #attempt = 1;
  #asking: Promise<unknown> = Promise.resolve();

  constructor(config: TaskConfig) {
    this.#name = config.checkpoint_ns;
    this.#answers = new GraphAnswers(config);
    this.#checkpoint = new TaskCheckpoint(config);
  }

  /** Throws LangGraph's interrupt if the call must wait. */
  async execute(
    given: FrameworkHost,
    call: ToolCall,
    { attempt = 1, stepCalls = [] }: Occasion,
  ): Promise<Shown> {
    if (attempt > this.#attempt) this.#counts.clear();
    this.#attempt = Math.max(attempt, this.#attempt);
    this.#ids.add(call.id);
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
    const started = (mayRepeat && tryPlainly(host, call)) || this.#start(host, call, mayRepeat);
    this.#calls.push(started);
    // The calls ask in the order in which they were made, whichever is ready first.
    const asking = this.#asking.then(async () => {
      const underway = await started;
      if (!('session' in underway) || underway.status.ending) return;
      // The graph stops at the first question, which must not cut off the task's other calls.
      await Promise.allSettled(this.#calls);
      await this.#ask(
        host,
        underway,
        stepCalls.some((id) => !this.#ids.has(id)),
      );
    });
    this.#asking = asking.catch(() => undefined);
    const [underway] = await Promise.all([started, this.#answers.withhold()]);
    if (!('session' in underway)) return underway;
    if (!underway.status.ending) await asking;
    return shownOf(underway);
  }

  /** Takes the call as far as it can go: in the run that an earlier execution gave it, or in a new one. */
  async #start(host: Host, given: ToolCall, mayRepeat: boolean): Promise<Underway | Shown> {
    const { threadId, dryRun } = host.options;
    const { id, tool, args } = given;
    const digestOf = (name: string, count: number): Promise<string> =>
      digest(threadId, !!dryRun, this.#name, name, count);
    // The task's name is random and is not in the store, so a reader of the store cannot test guesses of the arguments.
    // A reader of the checkpointer does have that name, so a mark is made without private values.
    const name = JSON.stringify([id, tool, args]);
    const openName = JSON.stringify([id ?? [vaultFor(host).seal(args, ANY).json], tool]);
    const count = this.#count(name);
    const [key, mark, past] = await Promise.all([
      digestOf(name, count),
      digestOf(openName, this.#count(openName)),
      mayRepeat ? undefined : this.#checkpoint.past(),
    ]);
    const call = { ...given, mayRepeat, key, mark };

    const receipts = past?.receipts.filter((one) => one.call === mark) ?? [];
    const tickets = await findTickets(host, key);
    if (receipts.some(({ run }) => !tickets.some((ticket) => ticket.run === run)))
      return failed(forgotten(tool));
    const ticket = standing(tickets) ?? (await this.#migrate(host, call));
    const earlier = ticket && (await this.#reopen(host, call, ticket));
    if (!earlier) return ticket && !mayRepeat ? failed(forgotten(tool)) : this.#begin(host, call, ticket);
    // If the node itself went on to repeat a failed call, it must fail again so that the node finds that repeat.
    const isRetried =
      mayRetry(host, earlier) &&
      (await this.#followsError()) &&
      !(await findTickets(host, await digestOf(name, count + 1)))[0];
    return isRetried || wasCut(earlier, mayRepeat) ? this.#begin(host, call, ticket) : earlier;
  }

  /** Tells apart the equal calls that a node of the app's own may make. */
  #count(name: string): number {
    return this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1).get(name)!;
  }

  /** Whether a retry policy or the host runs the task again because it threw, and not to give it an answer. */
  async #followsError(): Promise<boolean> {
    return this.#attempt > 1 || (!this.#answers.hasAny && (await this.#checkpoint.past()).hasFailed);
  }

  async #reopen(host: Host, { mark }: TaskCall, ticket: Ticket): Promise<Underway | undefined> {
    await beginnings.get(ticket.run)?.catch(() => undefined);
    const noting = this.#withReceipt(host, () => ({ call: mark, run: ticket.run }));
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
    const { mayRepeat, key, mark, ...made } = call;
    const noting = this.#withReceipt(host, () => ({ call: mark, run: own.run }));
    const recorded = withOptions(noting, { key, isStored: mayRepeat ? 'onPause' : 'always' });
    const session = openAlone(recorded, CALL_PREFIX);
    const own: Ticket = { key, tool: call.tool, run: session.id, replaces: replaced?.run };
    const beginning = session.hold(async () => {
      if (!mayRepeat) {
        await session.flush();
        await addTicket(host, own);
        const first = standing(await findTickets(host, key)) ?? own;
        if (first.run !== own.run) return first;
      }
      return begin(recorded, made, session);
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
    if ('run' in begun) return (await this.#reopen(host, call, begun)) ?? failed(forgotten(call.tool));
    if (mayRepeat && questionsOf(begun.status).length + session.interrupts.length > 0)
      await addTicket(host, own);
    return begun;
  }

  /** A host under which no write begins until the checkpointer has the call's receipt. */
  #withReceipt(host: Host, receiptOf: () => Receipt): Host {
    return withOptions(host, {
      around: async (body, { entry, mayHaveActed }) => {
        if (!mayHaveActed) return body();
        try {
          await this.#checkpoint.add(receiptOf());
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

  #ask(host: Host, underway: Underway, hasRivals: boolean): Promise<void> {
    const { session, status } = underway;
    return session.hold(async () => {
      while (!status.ending) {
        // Another request of this process may have given the same answer, and be running the call now.
        if (!session.interrupts[0]) await session.resume(undefined, host.options.signal);
        const [question] = asksOf(underway);
        if (status.ending || !question) return;
        const answers = { [question.id]: await this.#answers.take(question, hasRivals) };
        await session.resume(answers, host.options.signal).catch((thrown: unknown) => {
          if (asksOf(underway)[0]?.id !== question.id) throw thrown;
          // The request lacks what the run needs, such as its context. If the call failed, the graph would go on without it.
          const error = callError('invalid_answer', session.vault.redactText(messageOf(thrown)));
          return this.#answers.take({ ...question, error }, hasRivals);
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

/** Whether a call has failed in a way that a retry may mend. A script or an agent may have made writes before it failed. */
function mayRetry({ core }: Host, { status: { ending, hasStarted, tool } }: Underway): boolean {
  const error = ending?.error;
  if (!error || ['approval_denied', 'aborted', 'outcome_unknown'].includes(error.code)) return false;
  return (
    !hasStarted ||
    (!!core.registry.links.byName.get(tool)?.origin.body && (error.code === 'tool_failed' || error.retryable))
  );
}
