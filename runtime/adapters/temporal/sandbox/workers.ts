import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  scheduleActivity,
} from '@temporalio/workflow';
import { bytesOf } from '../pieces.js';
import {
  type ActivityLimits,
  activityName,
  BLOCKED,
  type AgentOperations,
  type Envelope,
  type Operations,
  PIECES_MISSING,
  REFUSED,
  type StartInput,
} from '../protocol.js';
import { ActivityOrder } from './activity-order.js';
import { NoRoom, Room } from './room.js';
import { LostResult, Transfers } from './transfers.js';

type All = Operations & AgentOperations;

/** The operations that a run does without once its history is full. The others serve to end it. */
const NEW_WORK: readonly (keyof All)[] = [
  'check',
  'checkPreconditions',
  'compare',
  'needsApproval',
  'ask',
  'execute',
  'model',
];

export interface ActivityTerms {
  /** Tells it from others of its name that may be due at the same time. */
  readonly about?: string;
  /** Shown beside the activity in Temporal's UI. */
  readonly summary?: string;
  /** It may have an effect, so Temporal must not repeat it. */
  readonly isWrite?: boolean;
  /** The caller deals with an activity that was lost. Otherwise that blocks the run. */
  readonly mayBeLost?: boolean;
  readonly signal?: AbortSignal;
  /** Is told that a provider has refused the request, before that blocks the run. */
  readonly onRefusal?: () => void;
}

/** A workflow's way to its activities. A step that cannot be done now waits for a resume, and loses nothing. */
export class Workers {
  /** Why the run cannot go on. */
  blocked: string | undefined;
  /** Whether `stop` has been called. */
  isStopped = false;
  /** Is told when the run becomes blocked, and gives what to wait for before the step is tried again. */
  onBlocked: (() => () => Promise<void>) | undefined;
  /** 0.1.0 began this run, so it must schedule just what that release did. */
  readonly isOld: boolean;
  /** Of the release that began this run. */
  readonly journalVersion: number;
  readonly room: Room;
  readonly #identity: Envelope;
  readonly #limits: ActivityLimits;
  /** Apart from the workflow's own, so that calls are recorded as aborted before their activities end. */
  readonly #root = new CancellationScope({ cancellable: false });
  readonly #order: ActivityOrder;
  readonly #transfers: Transfers;
  readonly #running = new Map<CancellationScope, AbortSignal | undefined>();
  readonly #watched = new WeakSet<AbortSignal>();

  constructor(identity: Envelope, journalVersion: number, { activities = {}, serverLimits }: StartInput) {
    this.journalVersion = journalVersion;
    this.isOld = journalVersion === 1;
    this.room = new Room(serverLimits);
    this.#transfers = new Transfers(this.room);
    this.#order = new ActivityOrder(this.#root, this.isOld ? undefined : this.room.maxPending);
    this.#identity = identity;
    this.#limits = activities;
  }

  /** Rejects if the run or `signal` is cancelled, with `NoRoom`, or with `LostResult` if `attempt` allows. */
  async call<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    attempt: ActivityTerms = {},
  ): Promise<ReturnType<All[Name]>> {
    for (;;) {
      try {
        return await this.once(name, args, attempt);
      } catch (thrown) {
        const isLost = thrown instanceof ActivityFailure || thrown instanceof LostResult;
        if (this.isStopped || !isLost) throw thrown;
        const cause = (thrown.cause ?? thrown) as Error;
        const isBlocked = [BLOCKED, PIECES_MISSING].includes(typeOf(thrown)!);
        if (!isBlocked && attempt.mayBeLost) throw new LostResult(cause.message);
        if (isCancellation(thrown)) throw thrown;
        this.blocked = isBlocked
          ? cause.message
          : `The activity ${activityName(name)} failed: ${cause.message}. The run is intact: resume it to try again.`;
        if ((cause as ApplicationFailure).details?.[0] === REFUSED) attempt.onRefusal?.();
        const comeBack = this.onBlocked?.();
        await this.#root.run(() => condition(() => this.blocked === undefined));
        if (comeBack) await comeBack();
        if (this.isStopped || attempt.signal?.aborted) throw thrown;
      }
    }
  }

  /** As `call`, but gives nothing if the run is cancelled meanwhile, or its history is full. */
  async unlessStopped<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    attempt?: ActivityTerms,
  ): Promise<ReturnType<All[Name]> | undefined> {
    try {
      return await this.call(name, args, attempt);
    } catch (thrown) {
      if (this.isStopped || thrown instanceof NoRoom) return undefined;
      throw thrown;
    }
  }

  /** One operation, with Temporal's retries if it is safe to repeat. What is large comes and goes in pieces. */
  async once<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    attempt: ActivityTerms = {},
  ): Promise<ReturnType<All[Name]>> {
    const mayBeRefused = NEW_WORK.includes(name) && !this.isOld;
    const keep = (text: string): Promise<string> =>
      this.#schedule('keepPiece', [text], bytesOf(text), moving(name, attempt), mayBeRefused);
    const send = async (): Promise<unknown> => {
      if (this.isOld) return this.#schedule(name, args, 0, attempt);
      const { sent, bytes } = await this.#transfers.fit(args, keep);
      return this.#schedule(name, sent, bytes, attempt, mayBeRefused);
    };
    const result = await send().catch((thrown: unknown) => {
      if (typeOf(thrown) !== PIECES_MISSING) throw thrown;
      // The store has lost some, so all are sent again.
      this.#transfers.sent.clear();
      return send();
    });
    return (await this.whole(name, result, attempt)) as ReturnType<All[Name]>;
  }

  /** An operation's result, fetched if it came as pieces. */
  whole(name: keyof All, result: unknown, attempt: ActivityTerms): Promise<unknown> {
    const read = (key: string): Promise<string> =>
      this.#schedule('readPiece', [key], 0, moving(name, attempt));
    return this.#transfers.whole(result, read).catch((thrown: Error) => {
      // The operation is done, so this must not pass for a failure that did nothing.
      throw thrown.cause instanceof ApplicationFailure ? new LostResult(thrown.cause.message) : thrown;
    });
  }

  async #schedule<Result>(
    name: keyof All,
    args: readonly unknown[],
    bytes: number,
    { about, summary, isWrite, signal }: ActivityTerms,
    mayBeRefused = false,
  ): Promise<Result> {
    const { timeout = 3_600_000, heartbeatTimeout = 30_000, maxAttempts = 5 } = this.#limits;
    const scope = new CancellationScope({ cancellable: true, parent: this.#root });
    this.#running.set(scope, signal);
    // It may have aborted while pieces were on their way.
    if (signal?.aborted && !this.isOld) scope.cancel();
    if (signal) this.#watch(signal);
    try {
      return await this.#order.run(about ? `${name} ${about}` : name, bytes, (activityId) => {
        if (mayBeRefused && this.room.isFull) throw new NoRoom(this.room.reason);
        const start = (maxResultBytes?: number): Promise<Result> =>
          scope.run(() =>
            scheduleActivity(activityName(name), [{ ...this.#identity, maxResultBytes }, ...args], {
              activityId,
              summary,
              startToCloseTimeout: timeout,
              heartbeatTimeout,
              retry: { maximumAttempts: isWrite ? 1 : maxAttempts },
              cancellationType: ActivityCancellationType.TRY_CANCEL,
            }),
          );
        return name === 'execute' ? this.room.reserve(this.#order.pending, start) : start();
      });
    } finally {
      this.#running.delete(scope);
    }
  }

  /** One listener serves all of a signal's activities, as Node warns of more than ten. */
  #watch(signal: AbortSignal): void {
    if (this.#watched.has(signal)) return;
    this.#watched.add(signal);
    signal.addEventListener('abort', () => {
      for (const [scope, own] of this.#running) if (own === signal) scope.cancel();
    });
  }

  /** Cancels what is running, and gives up what is blocked. */
  stop(): void {
    this.isStopped = true;
    this.blocked = undefined;
    for (const scope of this.#running.keys()) scope.cancel();
  }
}

/** The type of the failure that an activity threw. */
function typeOf(thrown: unknown): string | null | undefined {
  return ((thrown as Error).cause as ApplicationFailure | undefined)?.type;
}

/** The terms of an activity that moves a piece for an operation. */
function moving(name: string, { about = '', signal }: ActivityTerms): ActivityTerms {
  return { about: `${name} ${about}`.trim(), signal };
}
