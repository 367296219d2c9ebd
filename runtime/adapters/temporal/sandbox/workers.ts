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
  type Operations,
  PIECES_MISSING,
  type RunIdentity,
} from '../protocol.js';
import { ActivityOrder } from './activity-order.js';
import { Transfers } from './transfers.js';

type All = Operations & AgentOperations;

export interface Attempt {
  /** Tells it from others of its name that may be due at the same time. */
  readonly about?: string;
  /** Shown beside the activity in Temporal's UI. */
  readonly summary?: string;
  /** It may have an effect, so Temporal must not repeat it. */
  readonly isWrite?: boolean;
  /** The caller deals with an activity that was lost. Otherwise that blocks the run. */
  readonly mayBeLost?: boolean;
  readonly signal?: AbortSignal;
}

/** A workflow's way to its activities. A step that cannot be done now waits for a resume, and loses nothing. */
export class Workers {
  /** Why the run cannot go on. */
  blocked: string | undefined;
  /** Is told when the run becomes blocked, and gives what to wait for before the step is tried again. */
  onBlocked: (() => () => Promise<void>) | undefined;
  /** 0.1.0 began this run, so it must schedule just what that release did. */
  readonly isOld: boolean;
  readonly #identity: RunIdentity;
  readonly #limits: ActivityLimits;
  /** Apart from the workflow's own, so that calls are recorded as aborted before their activities end. */
  readonly #root = new CancellationScope({ cancellable: false });
  readonly #order: ActivityOrder;
  readonly #transfers = new Transfers();
  readonly #running = new Set<CancellationScope>();
  #isStopped = false;

  constructor(identity: RunIdentity, isOld: boolean, limits: ActivityLimits = {}) {
    this.isOld = isOld;
    this.#order = new ActivityOrder(this.#root, !isOld);
    this.#identity = identity;
    this.#limits = limits;
  }

  /** Rejects if the run or `signal` is cancelled, or as `attempt` allows. */
  async call<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    attempt: Attempt = {},
  ): Promise<ReturnType<All[Name]>> {
    for (;;) {
      try {
        return await this.once(name, args, attempt);
      } catch (thrown) {
        if (this.#isStopped || isCancellation(thrown) || !(thrown instanceof ActivityFailure)) throw thrown;
        const { cause } = thrown;
        const isBlocked =
          cause instanceof ApplicationFailure && [BLOCKED, PIECES_MISSING].includes(cause.type!);
        if (!isBlocked && attempt.mayBeLost) throw thrown;
        this.blocked = isBlocked
          ? cause.message
          : `The activity ${activityName(name)} failed: ${cause?.message}. The run is intact: resume it to try again.`;
        const comeBack = this.onBlocked?.();
        await this.#root.run(() => condition(() => this.blocked === undefined));
        if (comeBack) await comeBack();
        if (this.#isStopped || attempt.signal?.aborted) throw thrown;
      }
    }
  }

  /** As `call`, but gives nothing if the run is cancelled meanwhile. */
  async unlessStopped<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    attempt?: Attempt,
  ): Promise<ReturnType<All[Name]> | undefined> {
    try {
      return await this.call(name, args, attempt);
    } catch (thrown) {
      if (this.#isStopped) return undefined;
      throw thrown;
    }
  }

  /** One operation, with Temporal's retries if it is safe to repeat. What is large comes and goes in pieces. */
  async once<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    attempt: Attempt = {},
  ): Promise<ReturnType<All[Name]>> {
    const moving = { about: `${name} ${attempt.about ?? ''}`.trim(), signal: attempt.signal };
    const mover = {
      keep: (text: string) => this.#schedule('keepPiece', [text], bytesOf(text), moving) as Promise<string>,
      read: (key: string) => this.#schedule('readPiece', [key], 0, moving) as Promise<string>,
    };
    const send = async (): Promise<unknown> => {
      if (this.isOld) return this.#schedule(name, args, 0, attempt);
      const { sent, bytes } = await this.#transfers.fit(args, mover);
      return this.#schedule(name, sent, bytes, attempt);
    };
    const result = await send().catch((thrown: unknown) => {
      if (!lacksPieces(thrown)) throw thrown;
      this.#transfers.forget();
      return send();
    });
    return (await this.#transfers.whole(result, mover).catch((thrown: unknown) => {
      // The operation is done, so this must not pass for a failure that did nothing.
      if (!(thrown instanceof ActivityFailure && thrown.cause instanceof ApplicationFailure)) throw thrown;
      const { message, activityType, activityId, retryState, identity, cause } = thrown;
      throw new ActivityFailure(
        message,
        activityType,
        activityId,
        retryState,
        identity,
        new Error(cause.message),
      );
    })) as ReturnType<All[Name]>;
  }

  async #schedule(
    name: keyof All,
    args: readonly unknown[],
    bytes: number,
    { about, summary, isWrite, signal }: Attempt,
  ): Promise<unknown> {
    const { timeout = 3_600_000, heartbeatTimeout = 30_000, maxAttempts = 5 } = this.#limits;
    const scope = new CancellationScope({ cancellable: true, parent: this.#root });
    const cancel = (): void => scope.cancel();
    this.#running.add(scope);
    // It may have aborted while pieces were on their way.
    if (signal?.aborted && !this.isOld) cancel();
    signal?.addEventListener('abort', cancel);
    try {
      return await this.#order.run(about ? `${name} ${about}` : name, bytes, (activityId) =>
        scope.run(() =>
          scheduleActivity(activityName(name), [this.#identity, ...args], {
            activityId,
            summary,
            startToCloseTimeout: timeout,
            heartbeatTimeout,
            retry: { maximumAttempts: isWrite ? 1 : maxAttempts },
            cancellationType: ActivityCancellationType.TRY_CANCEL,
          }),
        ),
      );
    } finally {
      this.#running.delete(scope);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** Whether `stop` has been called. */
  get isStopped(): boolean {
    return this.#isStopped;
  }

  /** Cancels what is running, and gives up what is blocked. */
  stop(): void {
    this.#isStopped = true;
    this.blocked = undefined;
    for (const scope of this.#running) scope.cancel();
  }
}

function lacksPieces(thrown: unknown): boolean {
  return (
    thrown instanceof ActivityFailure &&
    (thrown.cause as ApplicationFailure | undefined)?.type === PIECES_MISSING
  );
}
