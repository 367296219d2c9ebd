// Calls in a LangGraph graph that has a checkpointer. LangGraph resumes a task by running it again from its start, so
// each call finds its run by a ticket.

import type { BaseCheckpointSaver } from '@langchain/langgraph';
import { type CallError, callError, messageOf } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import { keepNewest } from '../../maps.js';
import {
  begin,
  type Host,
  openAlone,
  type Shown,
  shownOf,
  tryPlainly,
  type Underway,
} from '../../run/alone.js';
import { questionsOf, refuse, type ToolCall, unknownOutcome } from '../../run/index.js';
import { digest } from '../../tokens.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { failed } from './approvals.js';
import { addTicket, asksOf, CALL_PREFIX, findFormer, findTickets, makeRoom } from './tickets.js';
import { reopenCall, type Ticket } from './tickets.js';
import { type FrameworkHost, withOptions } from './tool-set.js';

/** What LangGraph puts into the `configurable` of a task, in a graph that has a checkpointer. */
export interface TaskConfig {
  readonly thread_id: string;
  /** Names the task. It is the same in each execution of this task, and no other task has it. */
  readonly checkpoint_ns: string;
  /** The checkpoint of each graph around the task by its namespace, outermost first. */
  readonly checkpoint_map: Record<string, string>;
  readonly __pregel_checkpointer: BaseCheckpointSaver;
  readonly __pregel_resume_map?: Record<string, unknown>;
  readonly __pregel_send: (writes: [channel: string, value: unknown][]) => void;
  readonly __pregel_scratchpad: {
    /** The answers by position. */
    readonly resume: unknown[];
    /** A resume value that names no interrupt. It goes to whoever asks first. */
    readonly nullResume?: unknown;
    readonly consumeNullResume: () => unknown;
  };
}

type ShownInterrupt = { readonly id: string; readonly value?: Partial<Interrupt> };

const RESUME = '__resume__';
const NO_TASK = '00000000-0000-0000-0000-000000000000';

const NEEDS_ID =
  'This answer does not say which interrupt it is for. Resume with new Command({ resume: { [interrupt.id]: answer } }).';

/**
 * For each task that has asked a question in this process, the keys of the writes that it has begun. A checkpointer may
 * outlive a memory store, and then only this can tell a write that has lost its ticket from a new one.
 */
const writesByTask = new Map<string, Set<string>>();
const MAX_TASKS = 100_000;

/** One execution of a task, which may make several calls. */
export class GraphTask {
  readonly #name: string;
  readonly #answers: GraphAnswers;
  readonly #calls: Promise<unknown>[] = [];
  readonly #counts = new Map<string, number>();
  readonly #writes: Set<string>;
  /** The task asked its last question in another process. */
  readonly #isFromElsewhere: boolean;
  #asking: Promise<unknown> = Promise.resolve();

  constructor(config: TaskConfig) {
    this.#name = config.checkpoint_ns;
    this.#answers = new GraphAnswers(config);
    const writes = writesByTask.get(this.#name);
    this.#writes = writes ?? new Set();
    this.#isFromElsewhere = this.#answers.hasAsked && !writes;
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
    // The task's name is random and is not stored, so this digest gives away no private value in the arguments.
    const key = await digest(threadId, !!dryRun, this.#name, name, count);
    const ticket = (await findTickets(host, key))[0] ?? (await this.#migrate(host, call, key));
    const earlier =
      ticket &&
      (await reopenCall(host, ticket, async (underway) => {
        if (underway.status.ending) return underway;
        // If the question has an answer, `#ask` resumes with it. Resuming without it could, after a deploy, replace the
        // question and so lose a denial.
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

    const isForgotten = this.#writes.has(key) || (this.#isFromElsewhere && !host.core.store.durable);
    // A write that may have run before goes only as far as a question, which lets a person decide anew.
    const hold = { isOn: isForgotten && !ticket && !mayRepeat && !dryRun };
    for (let isRetry = false; ; isRetry = true) {
      const recorded = withOptions(host, { key, hold, isStored: mayRepeat ? 'onPause' : 'always' });
      const session = openAlone(recorded, CALL_PREFIX);
      const own = { key, tool, run: session.id };
      const underway = await session
        .hold(async () => {
          if (!mayRepeat) {
            await Promise.resolve(session.flush()).then(() => addTicket(host, own));
            this.#writes.add(key);
          }
          const begun = await begin(recorded, call, session);
          if (hold.isOn && !session.interrupts[0]) await refuse(session, begun.status, forgotten(tool));
          hold.isOn = false;
          return begun;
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
    keepNewest(writesByTask, this.#name, this.#writes, MAX_TASKS);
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

function forgotten(tool: string): CallError {
  const advice = 'For the host: The graph has outlived the memory store. Give the toolbox a durable store.';
  return callError(
    'outcome_unknown',
    `${tool} may have run before the graph paused. Do not repeat it; tell the user. ${advice}`,
  );
}

/**
 * The questions and answers of one execution of a task. LangGraph's own `interrupt()` hands out a task's answers by
 * position, and gives a resume value without an id to whoever asks next, so an answer can reach a question that nobody
 * saw. Here each question has an interrupt id of its own, and takes only an answer that cannot be for another.
 */
class GraphAnswers {
  /** Whether the task's last execution stopped at one of these questions. */
  readonly hasAsked: boolean;
  readonly #config: TaskConfig;
  /** The resume value that the execution began with, if that names no interrupt. */
  readonly #unnamed: unknown;
  /** The ids of the questions that this execution has asked, so that it uses each answer once. */
  readonly #used = new Set<string>();
  /** Thrown again for each later question, since a task can show only one. */
  #interrupt: Error | undefined;
  #shown: Promise<ShownInterrupt[]> | undefined;

  /** Must be made before the task's other tools run, so that none of them takes an answer to one of these questions. */
  constructor(config: TaskConfig) {
    const { __pregel_scratchpad: pad, __pregel_send: send } = (this.#config = config);
    this.#unnamed = pad.nullResume;
    // An empty answer, which `take` leaves, says that the task stopped at one of these questions.
    const kept = pad.resume.indexOf(undefined);
    this.hasAsked = kept >= 0;
    if (!this.hasAsked) return;
    pad.resume.length = kept;
    pad.consumeNullResume();
    send([[RESUME, pad.resume]]);
  }

  /** The answer that this execution has brought for a question, unless it has been taken. */
  async find({ id }: Interrupt): Promise<unknown> {
    const named = this.#config.__pregel_resume_map;
    if (this.#used.has(id)) return undefined;
    if (!named) return this.#unnamed !== undefined && (await this.#isAlone(id)) ? this.#unnamed : undefined;
    const own = named[await digest(id)];
    if (own !== undefined) return own;
    // An earlier version showed the question under the id of its position.
    const shown = await this.#shownAs(id);
    return shown && named[shown.id];
  }

  /** Gives the answer to a question, or throws the interrupt that asks it. */
  async take(question: Interrupt): Promise<unknown> {
    const { __pregel_scratchpad: pad, __pregel_send: send, __pregel_checkpointer: saver } = this.#config;
    const answer = await this.find(question);
    const hasUnnamed = this.#unnamed !== undefined;
    // A checkpoint keeps a resume value without an id, and would give it to the next question too. So that value is
    // erased here, even if the app's own `interrupt()` has taken it already.
    if ((hasUnnamed || pad.resume.length > 0) && this.#used.size === 0)
      for (const place of this.#checkpoints()) await saver.putWrites(place, [[RESUME, undefined]], NO_TASK);
    const wasAnswered = this.#used.has(question.id);
    this.#used.add(question.id);
    if (answer !== undefined) return (pad.consumeNullResume(), answer);
    const lacksId =
      hasUnnamed && !wasAnswered && !this.#config.__pregel_resume_map && (await this.#shownAs(question.id));
    if (this.#interrupt) throw this.#interrupt;

    // Loaded only inside a graph, so that LangChain alone is enough for the rest.
    const { GraphInterrupt } = await import('@langchain/langgraph');
    const value = lacksId ? { ...question, error: callError('invalid_answer', NEEDS_ID) } : question;
    const interrupts = [{ id: await digest(question.id), value }];
    // LangGraph reads `interrupts` only of the error that ends the task. So the getter learns that this question is the
    // one shown, and leaves an empty answer to tell the next execution of that.
    const get = (): unknown => (send([[RESUME, [...pad.resume, undefined]]]), interrupts);
    this.#interrupt = new GraphInterrupt(interrupts);
    throw Object.defineProperty(this.#interrupt, 'interrupts', { get, enumerable: false });
  }

  /**
   * Whether a resume value without an id can only be for this question. In a subgraph, the checkpoint may have kept the
   * value from an earlier answer.
   */
  async #isAlone(id: string): Promise<boolean> {
    if (this.#checkpoints()[1] || !(await this.#shownAs(id))) return false;
    return (await this.#shown!).every(({ value }) => value?.id === id);
  }

  /** The interrupt by which the graph last showed the question with this id, if it did. */
  async #shownAs(id: string): Promise<ShownInterrupt | undefined> {
    return (await (this.#shown ??= this.#readShown())).find(({ value }) => value?.id === id);
  }

  /** A task shows only one of the interrupts that are thrown in it, so only the outermost graph knows what was shown. */
  async #readShown(): Promise<ShownInterrupt[]> {
    for (const place of this.#checkpoints()) {
      const writes = (await this.#config.__pregel_checkpointer.getTuple(place))?.pendingWrites;
      if (writes)
        return writes.flatMap(([, channel, value]) => (channel === '__interrupt__' ? (value as []) : []));
    }
    return [];
  }

  #checkpoints(): { configurable: object }[] {
    return Object.entries(this.#config.checkpoint_map).map(([checkpoint_ns, checkpoint_id]) => ({
      configurable: { ...this.#config, checkpoint_ns, checkpoint_id },
    }));
  }
}
