import type { StopReason } from '../agent-events.js';
import type { Answers } from '../host.js';
import type { CallStatus, PlannedCall, Session } from '../run/index.js';
import type { Assignment } from './assignment.js';
import { Duties, namesOf } from './duties.js';
import { userMessage } from './messages.js';
import { Acceptable } from './model/acceptable.js';
import type { Failure } from './model/failure.js';
import type { ToolChoice } from './model/protocol.js';
import { addUsage, usageOf } from './model/usage.js';
import { type Offer, REEVALUATE } from './offer.js';
import type { Answer } from './output.js';
import { checkVersion, read, type Standing, write } from './state.js';
import { type History, readHistory, writeExchange } from './thread.js';
import { Transcript } from './transcript.js';

/** Where a loop stopped. */
export interface Stop {
  readonly reason: StopReason;
  readonly isComplete: boolean;
  readonly text: string;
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
  readonly #offer: Omit<Offer, 'tools'>;
  readonly #duties: Duties;
  readonly #transcript: Transcript;
  readonly #isForced: boolean;
  /** The thread's messages and then the transcript's, as far as the model has been sent them. */
  readonly #sent = new Acceptable();
  #history: History | undefined;
  #failure: Failure | undefined;
  #answer: Answer | undefined;

  constructor(job: Assignment) {
    const { session, planner } = job;
    const request = read(session, 'request')!;
    checkVersion(request);
    this.#job = job;
    this.#session = session;
    this.#offer = planner.offer(session.grants);
    this.#isForced = request.forceFinalTool;
    this.#duties = new Duties(session, this.#offer, request.forceFinalTool);
    this.#transcript = new Transcript(session);
    if (!this.#transcript.messages[0]) this.#transcript.add(userMessage(request.prompt));
  }

  async advance(answers?: Answers): Promise<Stop> {
    const { session, planner, signal, parent } = this.#job;
    const about = { runId: session.id, agent: planner.name };
    let reason = read(session, 'stop');
    if (reason) return this.#stop(reason);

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
    const needsResult = this.#isForced || this.#offer.final?.alwaysExecute;
    const isComplete = reason === 'final_tool' || (reason === 'answer' && !needsResult);
    const { text } = this.#standing;
    const answer = isComplete ? (this.#answer ?? (await this.#job.output?.read(text))) : undefined;
    return { reason, isComplete, text, finalCall, value: answer?.value, failure: this.#failure };
  }

  /** Does one thing, or says why nothing is left to do. */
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
    const complaint = this.#answer?.complaint;
    if (answered && !complaint) {
      if (answered !== 'answer' || !owed[0]) return answered;
      const calls = this.#duties.unprompted();
      if (calls[0]) return this.#turn(calls);
    }
    const stepsLeft = (planner.options.maxSteps ?? 20) - steps;
    if (stepsLeft <= 0) return 'max_steps';
    if (answered) {
      this.#transcript.add(userMessage(complaint ?? `You have not finished: call ${namesOf(owed)} now.`));
      write(session, 'progress', { steps, text });
    }
    if (owed[0] && (answered || (this.#isForced && stepsLeft === 1)))
      return this.#step({ type: 'tool', toolName: owed[0].name });
    return this.#step({ type: owed[0] && this.#isForced ? 'required' : 'auto' });
  }

  async #step(toolChoice: ToolChoice): Promise<StopReason | undefined> {
    const { session, root, planner, signal, onText } = this.#job;
    const steps = this.#standing.steps + 1;
    this.#history ??= await this.#readHistory();
    // What has been done so far must outlive a crash during the wait.
    const flushed = session.flush();
    if (flushed) await flushed;
    const prompt = this.#sent.messages;
    for (const message of this.#transcript.messages.slice(prompt.length - this.#history.messages.length))
      this.#sent.add(message);
    const response = await planner.ask(session, {
      step: steps,
      prompt,
      toolChoice,
      schema: this.#job.output?.jsonSchema,
      signal,
      onText,
    });
    if (!('content' in response)) {
      if (signal?.aborted) return 'aborted';
      this.#failure = response;
      return 'model_error';
    }

    write(root, 'usage', addUsage(read(root, 'usage') ?? usageOf(), usageOf(response.usage)));
    const { text, calls } = this.#transcript.addStep(response);
    const { unified } = response.finishReason;
    const answered =
      unified === 'length' ? unified : unified === 'content-filter' ? 'content_filter' : 'answer';
    write(session, 'progress', calls[0] ? { steps, text } : { steps, text, answered });
    const real = this.#offer.reevaluates ? calls.filter(({ tool }) => tool !== REEVALUATE) : calls;
    return real[0] && this.#turn(this.#duties.arrange(real), real.length < calls.length);
  }

  async #readHistory(): Promise<History> {
    const { session, planner, alias = planner.name } = this.#job;
    const history = await (planner.history?.() ?? readHistory(session, alias, planner.options.maxHistory));
    this.#transcript.avoid(history.callIds);
    for (const message of history.messages) this.#sent.add(message);
    return history;
  }

  async #turn(calls: readonly PlannedCall[], reevaluate = false): Promise<undefined> {
    const { session, planner, signal } = this.#job;
    // The model still sees the handles of the thread's earlier invocations, so no new result may have one of them.
    const shown = this.#history?.handles[0] && new Map(this.#history.handles);
    const numbered = shown ? calls.map((call) => ({ ...call, after: shown.get(call.tool) })) : calls;
    await planner.turn(session, numbered, { signal, reevaluate });
  }
}
