import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  scheduleActivity,
} from '@temporalio/workflow';
import {
  type ActivityLimits,
  activityName,
  BLOCKED,
  type AgentOperations,
  type Operations,
  type RunIdentity,
} from '../protocol.js';
import { ActivityOrder } from './activity-order.js';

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
  readonly #identity: RunIdentity;
  readonly #limits: ActivityLimits;
  /** Apart from the workflow's own, so that calls are recorded as aborted before their activities end. */
  readonly #root = new CancellationScope({ cancellable: false });
  readonly #order = new ActivityOrder(this.#root);
  readonly #running = new Set<CancellationScope>();
  #isStopped = false;

  constructor(identity: RunIdentity, limits: ActivityLimits = {}) {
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
        const isBlocked = cause instanceof ApplicationFailure && cause.type === BLOCKED;
        if (!isBlocked && attempt.mayBeLost) throw thrown;
        this.blocked = isBlocked
          ? cause.message
          : `The activity ${activityName(name)} failed: ${cause?.message}. The run is intact: resume it to try again.`;
        await this.#root.run(() => condition(() => this.blocked === undefined));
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

  /** One activity, with Temporal's retries if it is safe to repeat. */
  async once<Name extends keyof All>(
    name: Name,
    args: Parameters<All[Name]>,
    { about, summary, isWrite, signal }: Attempt = {},
  ): Promise<ReturnType<All[Name]>> {
    const { timeout = 3_600_000, heartbeatTimeout = 30_000, maxAttempts = 5 } = this.#limits;
    const scope = new CancellationScope({ cancellable: true, parent: this.#root });
    const cancel = (): void => scope.cancel();
    this.#running.add(scope);
    signal?.addEventListener('abort', cancel);
    try {
      const activityId = await this.#order.join(about ? `${name} ${about}` : name);
      return await scope.run(() =>
        scheduleActivity(activityName(name), [this.#identity, ...args], {
          activityId,
          summary,
          startToCloseTimeout: timeout,
          heartbeatTimeout,
          retry: { maximumAttempts: isWrite ? 1 : maxAttempts },
          cancellationType: ActivityCancellationType.TRY_CANCEL,
        }),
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
