import type { StopReason, Usage } from '../agent-events.js';
import type { Answers } from '../host.js';
import {
  type CallStatus,
  checkRequest,
  type PlannedCall,
  type Session,
  type TurnOptions,
} from '../run/index.js';
import { Duties, namesOf } from './duties.js';
import type { Sink } from './event-stream.js';
import { lastStepOf } from './history.js';
import { userMessage } from './messages.js';
import type { MediaPart, ToolChoice } from './model/protocol.js';
import type { Failure } from './model/request.js';
import { type Menu, REEVALUATE } from './menu.js';
import type { AgentOptions } from './options.js';
import type { Answer, Output } from './output.js';
import { addUsage, checkVersion, read, type Standing, usageOf, write } from './state.js';
import type { StepRequest, StepResult } from './step.js';
import { type History, readHistory, writeExchange } from './thread.js';
import { Transcript } from './transcript.js';

/** Where a loop stopped. */
export interface Stop {
  readonly reason: StopReason;
  readonly isComplete: boolean;
  readonly text: string;
  readonly files?: readonly MediaPart[];
  readonly finalCall?: CallStatus;
  /** The answer, as its schema reads it. */
  readonly value?: unknown;
  readonly failure?: Failure;
}

/** The reasons to stop after which an invocation can be resumed. */
const RESUMABLE: readonly StopReason[] = ['paused', 'outcome_unknown', 'model_error'];

/**
 * Asks the model and runs its calls as turns of one run, until there is a reason to stop. It reads where it
 * is from the journal, so a resume is the same loop again. The run must be held, and have its request.
 */
export class Loop {
  readonly #job: Assignment;
  readonly #session: Session;
  readonly #menu: Omit<Menu, 'tools'>;
  readonly #duties: Duties;
  readonly #transcript: Transcript;
  readonly #isForced: boolean;
  #history: History | undefined;
  #callIds: Set<string> | undefined;
  #failure: Failure | undefined;
  #answer: Answer | undefined;

  constructor(job: Assignment) {
    const { session, planner } = job;
    const request = read(session, 'request')!;
    checkVersion(request);
    this.#job = job;
    this.#session = session;
    this.#menu = planner.offer(session.grants, session.terms.locals);
    this.#isForced = request.forceFinalTool;
    this.#duties = new Duties(session, this.#menu, request.forceFinalTool);
    this.#transcript = new Transcript(session);
    if (!this.#transcript.messages[0]) this.#transcript.add(userMessage(request.prompt));
  }

  async advance(answers?: Answers): Promise<Stop> {
    const { session, planner, signal, parent } = this.#job;
    const about = { runId: session.id, agent: planner.name };
    let reason = read(session, 'stop');
    if (reason) return this.#stop(reason);
    // Even if no call is open, as after a model's failure, the next step may call any tool.
    if (!signal?.aborted) checkRequest(session);

    session.emit(() => ({ type: 'agent_start', ...about, threadId: session.header.threadId, parent }));
    try {
      if (answers || session.open[0]) await session.resume(answers, signal);
      while (!reason) reason = await this.#next();
      if (!RESUMABLE.includes(reason)) write(session, 'stop', reason);
      await writeExchange(this.#job);
      return await this.#stop(reason);
    } finally {
      session.emit(() => ({ type: 'agent_end', ...about, stopReason: reason }));
    }
  }

  get #standing(): Standing {
    return read(this.#session, 'progress') ?? { steps: 0, text: '' };
  }

  async #stop(reason: StopReason): Promise<Stop> {
    const { finalCall } = this.#duties;
    const needsResult = this.#isForced || this.#menu.final?.alwaysExecute;
    const isComplete =
      reason === 'final_tool' || reason === 'stopped' || (reason === 'answer' && !needsResult);
    const { text } = this.#standing;
    const answer = isComplete ? (this.#answer ?? (await this.#job.output?.read(text))) : undefined;
    const files = this.#transcript.messages
      .flatMap(({ role, content }) => (role === 'assistant' ? content : []))
      .filter((part) => part.type === 'media');
    return { reason, isComplete, text, files, finalCall, value: answer?.value, failure: this.#failure };
  }

  /** Takes the invocation's next step, or gives the reason why it has stopped. */
  async #next(): Promise<StopReason | undefined> {
    const { session, planner, signal } = this.#job;
    if (session.open[0])
      return signal?.aborted ? 'aborted' : session.interrupts[0] ? 'paused' : 'outcome_unknown';
    const results = this.#transcript.pendingResults();
    if (results) this.#transcript.add(results);
    if (signal?.aborted) return 'aborted';

    const { owed, finalCall } = this.#duties;
    const { steps, text, answered } = this.#standing;
    if (finalCall && !owed[0]) return 'final_tool';
    const { output } = this.#job;
    this.#answer = output && answered === 'answer' && !owed[0] ? await output.read(text) : undefined;
    if (answered === 'length' || answered === 'content_filter') return answered;
    if (answered === 'answer' && !owed[0] && !this.#answer?.complaint) return answered;

    // From here on, a model that has `answered` did so too early or not well enough.
    const unprompted = answered ? this.#duties.unprompted() : [];
    if (unprompted[0]) return this.#turn(unprompted);
    const stepsLeft = (planner.options.maxSteps ?? 20) - steps;
    if (stepsLeft <= 0) return 'max_steps';
    if (answered) {
      const complaint = owed[0]
        ? `You have not finished: call ${namesOf(owed)} now.`
        : (this.#answer?.complaint ?? 'Your reply was empty. Go on.');
      this.#transcript.add(userMessage(complaint));
      write(session, 'progress', { steps, text });
    }
    if (owed[0] && (answered || (this.#isForced && stepsLeft === 1)))
      return this.#step({ type: 'tool', toolName: owed[0].name });
    return this.#step({ type: owed[0] && this.#isForced ? 'required' : 'auto' });
  }

  async #step(toolChoice: ToolChoice): Promise<StopReason | undefined> {
    const { session, root, planner, alias = planner.name, signal, sink } = this.#job;
    const standing = this.#standing;
    const steps = standing.steps + 1;
    const { past, callIds } = (this.#history ??= await (planner.history?.() ??
      readHistory(session, alias, planner.options.maxHistory)));
    this.#callIds ??= new Set([...callIds, ...session.calls.map(({ id }) => id)]);
    // What has been done so far must outlive a crash during the wait.
    const flushed = session.flush();
    if (flushed) await flushed;
    const prompt = this.#transcript.messages;
    const used = (): Usage => read(root, 'usage') ?? usageOf();
    const schema = this.#job.output?.jsonSchema;
    const taken = steps > 1 ? lastStepOf(prompt) : 0;
    const onRefusal = (): void => write(session, 'progress', { ...standing, taken });
    const response = await planner.ask(session, {
      step: steps,
      past,
      prompt,
      cut: read(session, 'omits')?.[session.id],
      toolChoice,
      schema,
      usage: used(),
      signal,
      sink,
      onRefusal,
    });
    if (response === 'stopped') return response;
    if (!('content' in response)) {
      const { text, isRefusal } = response;
      if (!signal?.aborted) {
        if (isRefusal) onRefusal();
        this.#failure = response;
        return 'model_error';
      }
      // The user has read this text, and may refer to it.
      if (text?.trim()) {
        this.#transcript.add({ role: 'assistant', content: [{ type: 'text', text }] });
        write(session, 'progress', { steps, text });
      }
      return 'aborted';
    }

    const {
      omits = {},
      isEmpty,
      finishReason: { unified },
    } = response;
    write(root, 'usage', addUsage(used(), usageOf(response.usage)));
    if (Object.keys(omits)[0]) write(session, 'omits', { ...read(session, 'omits'), ...omits });
    const { text, calls } = this.#transcript.addStep(response, this.#callIds);
    const answered =
      unified === 'content-filter'
        ? 'content_filter'
        : unified === 'length'
          ? unified
          : isEmpty
            ? 'empty'
            : 'answer';
    // A model that stays silent when it is asked again would do so for every later message of the thread too.
    const isRefused =
      answered === 'content_filter' || (answered === 'empty' && steps > 1 && prompt.at(-1)!.role === 'user');
    write(session, 'progress', { steps, text, ...(!calls[0] && { answered, ...(isRefused && { taken }) }) });
    const real = this.#menu.reevaluates ? calls.filter(({ tool }) => tool !== REEVALUATE) : calls;
    return real[0] && this.#turn(this.#duties.arrange(real), real.length < calls.length);
  }

  async #turn(calls: readonly PlannedCall[], reevaluate = false): Promise<undefined> {
    const { session, planner, signal } = this.#job;
    // The model still sees the handles of the thread's earlier invocations, so no new result may have one of them.
    const shown = this.#history?.handles[0] && new Map(this.#history.handles);
    const numbered = shown ? calls.map((call) => ({ ...call, after: shown.get(call.tool) })) : calls;
    const options = { signal, reevaluate };
    await (planner.turn?.(session, numbered, options) ?? session.turn(numbered, options));
  }
}

/** As much of an agent as its loop uses, whether its model and tools are in this process or elsewhere. */
export interface Planner {
  readonly name: string;
  readonly options: Pick<AgentOptions, 'maxSteps' | 'maxHistory'>;
  /** For a planner that adds the thread's messages to each request itself. */
  history?(): Promise<History>;
  /** Each exchange has all of the run's messages, as in the Temporal histories of earlier releases. */
  readonly sharesWhole?: boolean;
  offer(grants: number, locals: unknown): Omit<Menu, 'tools'>;
  ask(session: Session, request: StepRequest): Promise<StepResult>;
  /** Runs a turn's calls in place of `session.turn`. */
  turn?(session: Session, calls: readonly PlannedCall[], options: TurnOptions): Promise<unknown>;
}

/** One agent at work on one run, from an invoke or a resume until it stops. */
export interface Assignment {
  readonly planner: Planner;
  /** The name under which the thread keeps its messages. It differs from its own if a teammate has that too. */
  readonly alias?: string;
  readonly session: Session;
  /** The session of the outermost run, which records the tokens that all its agents use. */
  readonly root: Session;
  /** What its answer must fit. */
  readonly output?: Pick<Output, 'jsonSchema' | 'read'>;
  readonly signal?: AbortSignal;
  readonly parent?: { readonly runId: string; readonly callId: string };
  /** Makes its requests streaming ones. */
  readonly sink?: Sink;
}
