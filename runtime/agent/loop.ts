import type { StopReason } from '../agent-events.js';
import type { NamedRequest } from '../call/planning.js';
import type { Call } from '../graph/journal.js';
import { Duties, namesOf } from './duties.js';
import { userMessage } from './messages.js';
import type { Failure } from './model/failure.js';
import type { Message, ToolChoice } from './model/protocol.js';
import { type Offer, REEVALUATE } from './offer.js';
import { checkVersion, type LoopRun, type Progress, read, write } from './state.js';
import { askModel, type Assignment } from './step.js';
import { readHistory, writeExchange } from './thread.js';
import { Transcript } from './transcript.js';

export type Answers = Readonly<Record<string, unknown>>;

/** Where a loop stopped. */
export interface Stop {
  readonly reason: StopReason;
  readonly isComplete: boolean;
  readonly text: string;
  readonly finalCall?: Call;
  readonly failure?: Failure;
}

/** After these a resume goes on. */
const RESUMABLE: readonly StopReason[] = ['paused', 'outcome_unknown', 'model_error'];

/**
 * Asks the model and runs its calls as turns of one run, until there is a reason to stop. It reads where it
 * is from the journal, so a resume is the same loop again. The run must be held, and have its request.
 */
export class Loop {
  readonly #job: Assignment;
  readonly #run: LoopRun;
  readonly #offer: Offer;
  readonly #duties: Duties;
  readonly #transcript: Transcript;
  readonly #isForced: boolean;
  #preamble: readonly Message[] | undefined;
  #failure: Failure | undefined;

  constructor(job: Assignment) {
    const { run, profile } = job;
    const request = read(run, 'request')!;
    checkVersion(request);
    this.#job = job;
    this.#run = run;
    this.#offer = profile.offer(run.driver.settings.grants);
    this.#isForced = request.forceFinalTool;
    this.#duties = new Duties(run.journal, this.#offer, request.forceFinalTool);
    this.#transcript = new Transcript(run);
    if (!this.#transcript.messages[0]) this.#transcript.add(userMessage(request.prompt));
  }

  async advance(answers?: Answers): Promise<Stop> {
    const { run, profile, signal, parent } = this.#job;
    const about = { runId: run.id, agent: profile.name };
    let reason = read(run, 'stop');
    if (reason) return this.#stop(reason);

    run.driver.emit(() => ({ type: 'agent_start', ...about, threadId: run.journal.header.threadId, parent }));
    try {
      if (answers) await run.resume(answers, signal);
      while (!reason) reason = await this.#next();
      if (!RESUMABLE.includes(reason)) write(run, 'stop', reason);
      const waiting = this.#transcript.pendingResults() ?? [];
      await writeExchange(this.#job, this.#transcript.messages.concat(waiting));
      return this.#stop(reason);
    } finally {
      run.driver.emit(() => ({ type: 'agent_end', ...about, stopReason: reason }));
    }
  }

  get #progress(): Progress {
    return read(this.#run, 'progress') ?? { steps: 0, text: '' };
  }

  #stop(reason: StopReason): Stop {
    const { finalCall } = this.#duties;
    const needsResult = this.#isForced || this.#offer.final?.alwaysExecute;
    const isComplete = reason === 'final_tool' || (reason === 'answer' && !needsResult);
    return { reason, isComplete, text: this.#progress.text, finalCall, failure: this.#failure };
  }

  /** Does one thing, or says why nothing is left to do. */
  async #next(): Promise<StopReason | undefined> {
    const { run, profile, signal } = this.#job;
    if (run.journal.open.size > 0) return run.interrupts[0] ? 'paused' : 'outcome_unknown';
    const results = this.#transcript.pendingResults();
    if (results) this.#transcript.add(results);
    if (signal?.aborted) return 'aborted';

    const { owed, finalCall } = this.#duties;
    const { steps, text, answered } = this.#progress;
    if (finalCall && !owed[0]) return 'final_tool';
    if (answered) {
      if (answered !== 'answer' || !owed[0]) return answered;
      const calls = this.#duties.unprompted();
      if (calls[0]) return this.#turn(calls);
    }
    const stepsLeft = (profile.options.maxSteps ?? 20) - steps;
    if (stepsLeft <= 0) return 'max_steps';
    if (answered) {
      this.#transcript.add(userMessage(`You have not finished: call ${namesOf(owed)} now.`));
      write(run, 'progress', { steps, text });
    }
    if (owed[0] && (answered || (this.#isForced && stepsLeft === 1)))
      return this.#step({ type: 'tool', toolName: owed[0].name });
    return this.#step({ type: owed[0] && this.#isForced ? 'required' : 'auto' });
  }

  async #step(choice: ToolChoice): Promise<StopReason | undefined> {
    const { run, profile, signal } = this.#job;
    const { tools } = this.#offer;
    const steps = this.#progress.steps + 1;
    this.#preamble ??= await this.#readPreamble();
    // What has been done so far must outlive a crash during the wait.
    const flushed = run.driver.flush();
    if (flushed) await flushed;
    const response = await askModel(this.#job, steps, {
      prompt: this.#preamble.concat(this.#transcript.messages),
      ...(tools[0] && { tools, toolChoice: profile.canForceTools ? choice : { type: 'auto' } }),
    });
    if (!('content' in response)) {
      if (signal?.aborted) return 'aborted';
      this.#failure = response;
      return 'model_error';
    }

    const { text, calls } = this.#transcript.addStep(response);
    const { unified } = response.finishReason;
    const answered =
      unified === 'length' ? unified : unified === 'content-filter' ? 'content_filter' : 'answer';
    write(run, 'progress', calls[0] ? { steps, text } : { steps, text, answered });
    const real = this.#offer.reevaluates ? calls.filter(({ tool }) => tool !== REEVALUATE) : calls;
    return real[0] && this.#turn(this.#duties.arrange(real), real.length < calls.length);
  }

  async #turn(calls: readonly NamedRequest[], reevaluate = false): Promise<undefined> {
    const { run, profile, signal } = this.#job;
    await profile.engine.turn(run, calls, { signal, reevaluate });
  }

  async #readPreamble(): Promise<Message[]> {
    const { run, profile } = this.#job;
    const { instructions } = profile.options;
    const history = await readHistory(this.#job);
    return instructions
      ? [{ role: 'system', content: run.executor.redactText(instructions) }, ...history]
      : history;
  }
}
