import type { Answers, ResumeOptions, Settlement } from '../host.js';
import { ensure } from '../maps.js';
import {
  coreOf,
  delegateTo,
  FinalCalls,
  holding,
  type LockKey,
  refuseOwnLock,
  type Session,
  type Terms,
} from '../run/index.js';
import { Toolbox } from '../toolbox.js';
import { Delegator } from './delegation.js';
import { checkEnding } from './duties.js';
import { type Sink, streamOf } from './event-stream.js';
import { type Prompt, readPrompt, redactPrompt, textOfPrompt } from './input.js';
import { Loop, type Stop } from './loop.js';
import type { AgentOptions, InvokeOptions, OutputOption, Reply, StreamEvent } from './options.js';
import { Output } from './output.js';
import { Profile, PROFILE } from './profile.js';
import { ModelError, replyOf } from './reply.js';
import { checkVersion, read, write, writeRequest } from './state.js';
import { enterThread, shareOnLeave } from './thread.js';

type Resuming<Result = unknown> = ResumeOptions & OutputOption<Result>;

/** A toolbox with a model that plans its calls. */
export class Agent extends Toolbox {
  readonly name: string;
  readonly #profile: Profile;
  readonly #delegators = new WeakMap<object, Delegator>();
  readonly #outputs = new WeakMap<object, Output>();
  /** The latest work on each run. An invoke and the resumes that overlap it take turns, or each would ask the model. */
  readonly #queues = new WeakMap<object, Promise<Reply>>();

  constructor(options: AgentOptions) {
    super(options);
    const core = coreOf(this);
    core.delegate = delegateTo((session, delegation) =>
      this.#delegatorOf(session).delegate(session, delegation),
    );
    core.Finals = FinalCalls;
    this.#profile = new Profile(core, options);
    this.name = core.name = this.#profile.name;
    Object.defineProperty(this, PROFILE, { value: this.#profile });
  }

  /** Works on a request until it has an answer or must pause. Throws a `ModelError` if the model fails. */
  invoke<Result = unknown>(prompt: Prompt, options: InvokeOptions<Result> = {}): Promise<Reply<Result>> {
    return this.#invoke(prompt, options) as Promise<Reply<Result>>;
  }

  /** As `invoke`, yielding text and events as they come, then the reply. Leaving early aborts it. */
  stream<Result = unknown>(
    prompt: Prompt,
    options: InvokeOptions<Result> = {},
  ): AsyncIterable<StreamEvent<Result>> {
    return streamOf(options, (own, sink) => this.#invoke(prompt, own, sink)) as AsyncIterable<
      StreamEvent<Result>
    >;
  }

  /** Goes on with a paused invocation, given answers by interrupt id. Repeating it runs nothing again. */
  override resume<Result = unknown>(
    id: string,
    answers: Answers = {},
    options: Resuming<Result> = {},
  ): Promise<Reply<Result>> {
    return this.#resume(id, answers, options) as Promise<Reply<Result>>;
  }

  /** As `resume`, yielding what `stream` does. */
  resumeStream<Result = unknown>(
    id: string,
    answers: Answers = {},
    options: Resuming<Result> = {},
  ): AsyncIterable<StreamEvent<Result>> {
    return streamOf(options, (own, sink) => this.#resume(id, answers, own, sink)) as AsyncIterable<
      StreamEvent<Result>
    >;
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
    options: Resuming = {},
  ): Promise<Reply> {
    return this.#resolve(id, callId, { ...settlement }, options);
  }

  /** Runs a call that is `outcome_unknown` again, and goes on with its invocation. */
  override retry(id: string, callId: string, options: Resuming = {}): Promise<Reply> {
    return this.#resolve(id, callId, 'retry', options);
  }

  #resolve(id: string, callId: string, decision: Settlement | 'retry', options: Resuming): Promise<Reply> {
    return this.#reopen(id, options, async (session) => {
      await this.#delegatorOf(session).decide(session, callId, decision);
      return this.#enqueue(session, undefined, options.signal);
    });
  }

  async #invoke(prompt: Prompt, options: InvokeOptions, sink?: Sink): Promise<Reply> {
    const { threadId = crypto.randomUUID(), forceFinalTool, signal } = options;
    const lock: LockKey = [this.store, threadId, this.name];
    refuseOwnLock(lock);
    const isUnnamed = options.threadId === undefined;
    // Tracking the async context is slow. It is skipped where no tool can learn the thread's id and so lock it.
    const isHidden =
      isUnnamed && !(options.onEvent ?? this.#profile.options.onEvent) && !this.#profile.tellsThread;
    const session = this.#profile.core.open({
      ...options,
      threadId,
      isUnnamed,
      around: isHidden ? undefined : (body) => holding(lock, body),
    });
    // Making the delegator checks the team's wiring and learns its secrets, which the prompt may hold.
    this.#delegatorOf(session);
    checkEnding(this.name, !!this.#profile.offer(session.grants, session.terms.locals).final, options);
    this.#takeOutput(session, options);
    const messages = redactPrompt(await readPrompt(prompt), session.vault);
    return session.hold(() => {
      if (options.output) write(session, 'hasOutput', true);
      writeRequest(session, this.name, { prompt: textOfPrompt(messages), messages, forceFinalTool });
      return this.#enqueue(session, undefined, signal, sink);
    });
  }

  #resume(id: string, answers: Answers, options: Resuming, sink?: Sink): Promise<Reply> {
    return this.#reopen(id, options, (session) => this.#enqueue(session, answers, options.signal, sink));
  }

  #reopen(id: string, options: Resuming, work: (session: Session) => Promise<Reply>): Promise<Reply> {
    let lock: LockKey | undefined;
    const around: Terms['around'] = (body) => (lock ? holding(lock, body) : body());
    return this.#profile.core.reopen(id, { ...options, around }, (session) => {
      // A run that the host planned takes no lock.
      if (read(session, 'request')) lock = [this.store, session.header.threadId, this.name];
      if (lock && !read(session, 'stop')) refuseOwnLock(lock);
      this.#takeOutput(session, options);
      return work(session);
    });
  }

  /** Remembers a run's output schema. A resume that lacks it throws before any answer is taken, unless it cancels. */
  #takeOutput(session: Session, { output, signal }: Resuming): void {
    if (output) this.#outputs.set(session.identity, new Output(output));
    else if (read(session, 'hasOutput') && !this.#outputs.has(session.identity) && !signal?.aborted)
      throw new TypeError('This run began with an output schema. The run is intact: give that output again.');
  }

  #enqueue(session: Session, answers?: Answers, signal?: AbortSignal, sink?: Sink): Promise<Reply> {
    const advance = (): Promise<Reply> => this.#advance(session, answers, signal, sink);
    const reply = Promise.resolve(this.#queues.get(session.identity)).then(advance, advance);
    this.#queues.set(session.identity, reply);
    return reply;
  }

  async #advance(session: Session, answers?: Answers, signal?: AbortSignal, sink?: Sink): Promise<Reply> {
    const delegator = this.#delegatorOf(session);
    delegator.sink = sink;
    const output = this.#outputs.get(session.identity);
    const job = { planner: this.#profile, session, root: session };
    const request = read(session, 'request');
    if (request) {
      checkVersion(request);
      shareOnLeave(job);
      await enterThread(this.#profile, delegator.team, session, signal);
    }
    const stop = request
      ? await new Loop({ ...job, output, signal, sink }).advance(answers)
      : await resumeWithoutModel(session, answers, signal);
    await delegator.finish();
    const reply = replyOf(session, stop, this.#profile.members);
    if (stop.failure) throw new ModelError(stop.failure, reply);
    return reply;
  }

  #delegatorOf(session: Session): Delegator {
    return ensure(this.#delegators, session.identity, () => new Delegator(this.#profile, session));
  }
}

/** For a run that the host planned itself, with `run` or `begin`. */
async function resumeWithoutModel(session: Session, answers?: Answers, signal?: AbortSignal): Promise<Stop> {
  const { status } = await session.resume(answers, signal);
  const reason = status === 'paused' ? status : signal?.aborted ? 'aborted' : 'answer';
  return { reason, isComplete: status === 'completed', text: '' };
}
