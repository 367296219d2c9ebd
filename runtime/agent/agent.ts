import type { LocalRun } from '../call/engine.js';
import { NO_ANSWERS } from '../call/questions.js';
import { resolveDoubt } from '../call/settlement.js';
import type { ResumeOptions, Settlement } from '../host.js';
import { engineOf, Toolbox } from '../toolbox.js';
import { Delegator } from './delegation.js';
import { streamOf } from './event-stream.js';
import { type Answers, Loop, type Stop } from './loop.js';
import { ModelError } from './model-error.js';
import type { AgentOptions, InvokeOptions, Reply, StreamEvent, TextDelta } from './options.js';
import { Profile, PROFILE } from './profile.js';
import { replyOf } from './reply.js';
import { read, writeRequest } from './state.js';

type OnText = (delta: TextDelta) => void;

/** A toolbox with a model that plans its calls. */
export class Agent extends Toolbox {
  readonly name: string;
  readonly #profile: Profile;
  readonly #delegators = new WeakMap<LocalRun, Delegator>();
  /** An invoke and the resumes that overlap it take turns, or each would ask the model. */
  readonly #queues = new WeakMap<LocalRun, Promise<Reply>>();

  constructor(options: AgentOptions) {
    super(options);
    const engine = engineOf(this);
    engine.finalLast = true;
    engine.delegate = (run, delegation) => this.#delegatorOf(run).delegate(delegation);
    this.#profile = new Profile(engine, options);
    this.name = this.#profile.name;
    Object.defineProperty(this, PROFILE, { value: this.#profile });
  }

  /** Works on a request until it has an answer or must pause. Throws a `ModelError` if the model fails. */
  invoke(prompt: string, options: InvokeOptions = {}): Promise<Reply> {
    return this.#invoke(prompt, options);
  }

  /** As `invoke`, yielding text and events as they come, then the reply. Leaving early aborts it. */
  stream(prompt: string, options: InvokeOptions = {}): AsyncIterable<StreamEvent> {
    return streamOf(options, (own, push) => this.#invoke(prompt, own, push));
  }

  /** Goes on with a paused invocation, given answers by interrupt id. Repeating it runs nothing again. */
  override resume(id: string, answers: Answers = {}, options: ResumeOptions = {}): Promise<Reply> {
    return this.#resume(id, answers, options);
  }

  /** As `resume`, yielding what `stream` does. */
  resumeStream(id: string, answers: Answers = {}, options: ResumeOptions = {}): AsyncIterable<StreamEvent> {
    return streamOf(options, (own, push) => this.#resume(id, answers, own, push));
  }

  /** Ends a paused invocation: its waiting calls become `aborted`. */
  override cancel(id: string): Promise<Reply> {
    return this.#resume(id, {}, { signal: AbortSignal.abort() });
  }

  /** Ends a call that is `outcome_unknown` with what really happened, and goes on with its invocation. */
  override settle(
    id: string,
    callId: string,
    settlement: Settlement,
    options: ResumeOptions = {},
  ): Promise<Reply> {
    return this.#resolve(id, callId, { ...settlement }, options);
  }

  /** Runs a call that is `outcome_unknown` again, and goes on with its invocation. */
  override retry(id: string, callId: string, options: ResumeOptions = {}): Promise<Reply> {
    return this.#resolve(id, callId, 'retry', options);
  }

  #resolve(
    id: string,
    callId: string,
    decision: Settlement | 'retry',
    options: ResumeOptions,
  ): Promise<Reply> {
    return this.#profile.engine.reopen(id, options, async (root) => {
      await this.#delegatorOf(root).withCall(callId, ({ run, profile }, ownId) =>
        resolveDoubt(run, profile.engine.registry, ownId, decision),
      );
      return this.#enqueue(root, NO_ANSWERS, options.signal);
    });
  }

  async #invoke(prompt: string, options: InvokeOptions, onText?: OnText): Promise<Reply> {
    if (typeof prompt !== 'string' || !prompt.trim()) throw new TypeError('The prompt must be some text.');
    const { threadId = crypto.randomUUID(), forceFinalTool = false, signal } = options;
    const run = this.#profile.engine.begin({ ...options, threadId });
    // It checks the team's wiring and learns its secrets, which the prompt may hold.
    this.#delegatorOf(run);
    if (!this.#profile.offer(run.driver.settings.grants).final && forceFinalTool)
      throw new Error(`forceFinalTool needs a finalTool, and ${this.name} has none that is granted.`);
    return run.hold(() => {
      writeRequest(run, prompt, forceFinalTool);
      return this.#enqueue(run, undefined, signal, onText);
    });
  }

  #resume(id: string, answers: Answers, options: ResumeOptions, onText?: OnText): Promise<Reply> {
    return this.#profile.engine.reopen(id, options, (run) =>
      this.#enqueue(run, answers, options.signal, onText),
    );
  }

  #enqueue(run: LocalRun, answers?: Answers, signal?: AbortSignal, onText?: OnText): Promise<Reply> {
    const advance = (): Promise<Reply> => this.#advance(run, answers, signal, onText);
    const reply = Promise.resolve(this.#queues.get(run)).then(advance, advance);
    this.#queues.set(run, reply);
    return reply;
  }

  async #advance(run: LocalRun, answers?: Answers, signal?: AbortSignal, onText?: OnText): Promise<Reply> {
    const delegator = this.#delegatorOf(run);
    delegator.onText = onText;
    const stop = read(run, 'request')
      ? await new Loop({ profile: this.#profile, run, root: run, signal, onText }).advance(answers)
      : await resumeWithoutModel(run, answers ?? {}, signal);
    await delegator.finish();
    const reply = replyOf(run, stop, delegator.runs);
    if (stop.failure) throw new ModelError(stop.failure, reply);
    return reply;
  }

  #delegatorOf(run: LocalRun): Delegator {
    const delegator = this.#delegators.get(run) ?? new Delegator({ profile: this.#profile, run });
    this.#delegators.set(run, delegator);
    return delegator;
  }
}

/** For a run that the host planned itself, with `run` or `begin`. */
async function resumeWithoutModel(run: LocalRun, answers: Answers, signal?: AbortSignal): Promise<Stop> {
  const { status } = await run.resume(answers, signal);
  const reason = status === 'paused' ? status : signal?.aborted ? 'aborted' : 'answer';
  return { reason, isComplete: status === 'completed', text: '' };
}
