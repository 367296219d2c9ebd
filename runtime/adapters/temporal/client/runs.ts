import { type Client, type WorkflowHandle } from '@temporalio/client';
import type { Reply } from '../../../agent/options.js';
import { ModelError } from '../../../agent/reply.js';
import { messageOf } from '../../../errors.js';
import type { Interrupt, Outcome, PrivateData, RunOptions, Settlement } from '../../../host.js';
import { checkCounts } from '../../../run/index.js';
import type { Checker } from '../../../secrets/finder.js';
import { type Vault, vaultOf } from '../../../secrets/vault.js';
import { checkerOf, type SigningOptions } from '../../../stores/signing.js';
import type { WaitingFilter } from '../../../stores/store.js';
import { matches } from '../../../stores/waiting.js';
import { unpackOutcome } from '../outcomes.js';
import {
  type ActivityLimits,
  AGENT_WORKFLOW,
  DECIDE_UPDATE,
  type Decision,
  FORM_QUERY,
  RESUME_UPDATE,
  RUN_WORKFLOW,
  type ServerLimits,
  STATE_QUERY,
  WAIT_UPDATE,
  type WireOutcome,
  type WireState,
} from '../protocol.js';
import { explained, recorded, resultOf, whenReady, wholeOutcome } from './endings.js';
import { launch } from './launch.js';
import { nameOf, sealAnswers, sealSettlement, termsOf } from './requests.js';

/** Options of a `TemporalToolbox` or a `TemporalAgent`. */
export interface TemporalOptions extends SigningOptions {
  /** The queue that the toolbox's workers poll. */
  readonly taskQueue: string;
  /** Values to keep out of what is sent, under the keys by which the workers know them. */
  readonly privateData?: PrivateData;
  readonly activities?: ActivityLimits;
  /** For a server whose limits are not Temporal's defaults. */
  readonly serverLimits?: ServerLimits;
}

/** Options of a run on Temporal. */
export interface TemporalRunOptions extends Pick<
  RunOptions,
  'threadId' | 'answeredBy' | 'dryRun' | 'grants' | 'maxConcurrency'
> {
  /** The run's id, and its workflow's. An id that is already taken starts nothing. Defaults to a UUID. */
  readonly id?: string;
  /** Kept out of what is sent, like the client's. The workers need their own way to find it. */
  readonly privateData?: PrivateData;
}

export type ResumeOptions = Pick<TemporalRunOptions, 'privateData' | 'answeredBy'>;

/** What a run is doing now. */
export interface TemporalRunState {
  readonly id: string;
  readonly threadId: string | undefined;
  /** The agent whose invocation it is. */
  readonly agent?: string;
  readonly status: Outcome['status'] | 'running' | 'blocked';
  /** As they were when the run last stopped. */
  readonly calls: Outcome['calls'];
  readonly interrupts: readonly Interrupt[];
  /** Why it is blocked. */
  readonly reason?: string;
}

/** Steers runs on the workers of one task queue. */
export abstract class TemporalRuns<Result extends Outcome> {
  readonly #client: Client;
  readonly #options: TemporalOptions;
  readonly #checker: Checker;

  constructor(client: Client, options: TemporalOptions) {
    if (!options?.taskQueue) throw new TypeError('Give the taskQueue that the workers poll.');
    checkCounts({ ...options.activities, ...options.serverLimits });
    this.#client = client;
    this.#options = options;
    this.#checker = checkerOf(options);
  }

  /** Waits until a run ends or pauses. Throws if it is blocked. */
  wait(id: string): Promise<Result> {
    return this.#update(id, (handle) => handle.executeUpdate(WAIT_UPDATE));
  }

  /** Answers by interrupt id, then waits. A bad answer throws and consumes nothing; a repeat runs nothing again. */
  resume(
    id: string,
    answers: Readonly<Record<string, unknown>> = {},
    options: ResumeOptions = {},
  ): Promise<Result> {
    return this.#updateOwn(id, async (handle) => {
      const vault = this.vault(options.privateData);
      const input = await sealAnswers(answers, vault, (key) => handle.query(FORM_QUERY, key));
      return handle.executeUpdate(RESUME_UPDATE, {
        args: [{ ...input, answeredBy: nameOf(options, vault) }],
      });
    });
  }

  /** Ends a call that is `outcome_unknown` with what really happened, and goes on with its run. */
  async settle(
    id: string,
    callId: string,
    settlement: Settlement,
    options: Pick<TemporalRunOptions, 'privateData'> = {},
  ): Promise<Result> {
    return this.#decide(id, { callId, ...sealSettlement(settlement, this.vault(options.privateData)) });
  }

  /** Runs a call that is `outcome_unknown` again, under the same `idempotencyKey`, and goes on with its run. */
  retry(id: string, callId: string): Promise<Result> {
    return this.#decide(id, { callId, retry: true });
  }

  /** Ends a run: its open calls become `aborted`, and running tools see their signal abort. */
  async cancel(id: string): Promise<Result> {
    return this.#update(id, async (handle) => {
      await handle.cancel();
      return resultOf(handle);
    });
  }

  /** Asks a worker what a run is doing, without waiting for the run. */
  async state(id: string): Promise<TemporalRunState> {
    const handle = this.#client.workflow.getHandle(id);
    const state = await explained(id, handle.query<WireState>(STATE_QUERY));
    const { status, calls, ...last } = await explained(id, wholeOutcome(handle, state.outcome));
    const { interrupts } = state.isBusy ? unpackOutcome(state.outcome) : last;
    const { threadId, agent, blocked: reason } = state;
    // A workflow that was terminated still answers a query with what it was doing then.
    if ((await explained(id, handle.describe())).status.name === 'TERMINATED')
      return { id, threadId, agent, status: 'failed', calls, interrupts: [] };
    if (reason !== undefined) return { id, threadId, agent, status: 'blocked', calls, interrupts, reason };
    return { id, threadId, agent, status: state.isBusy ? 'running' : status, calls, interrupts };
  }

  /**
   * The task queue's runs that wait for an answer or for the host, oldest first. One that cannot be read counts as
   * blocked. Temporal's list may lag by a moment.
   */
  async *waiting(filter: WaitingFilter = {}): AsyncIterable<TemporalRunState> {
    let left = filter.limit ?? Infinity;
    const queue = JSON.stringify(this.#options.taskQueue);
    const query = `TaskQueue = ${queue} AND ExecutionStatus = "Running" AND WorkflowType IN ("${RUN_WORKFLOW}", "${AGENT_WORKFLOW}")`;
    // Temporal lists the newest first, and not every server can sort.
    const ids: string[] = [];
    for await (const { workflowId } of this.#client.workflow.list({ query })) ids.push(workflowId);
    for (const workflowId of ids.reverse()) {
      if (left <= 0) return;
      const state = await this.state(workflowId).catch((thrown: unknown) => unreadable(workflowId, thrown));
      const calls = state.calls.filter(
        ({ status, error }) => status === 'waiting' || error?.code === 'outcome_unknown',
      );
      const isInDoubt = state.status === 'failed' && calls.some(({ error }) => error);
      if (
        !(state.interrupts[0] || state.status === 'blocked' || isInDoubt) ||
        !matches({ ...state, calls }, filter)
      )
        continue;
      left--;
      yield state;
    }
  }

  protected async launch(workflow: string, request: object, options: TemporalRunOptions): Promise<string> {
    const { id = crypto.randomUUID() } = options;
    const { taskQueue, activities, serverLimits } = this.#options;
    const terms = { ...termsOf(options, this.vault(options.privateData)), activities, serverLimits };
    await explained(id, launch(this.#client, { workflow, id, taskQueue, terms, request }));
    return id;
  }

  #decide(id: string, decision: Decision): Promise<Result> {
    return this.#updateOwn(id, (handle) => handle.executeUpdate(DECIDE_UPDATE, { args: [decision] }));
  }

  /** A task queue serves one toolbox or agent, so it says whose run this is. */
  async #updateOwn(id: string, send: (handle: WorkflowHandle) => Promise<WireOutcome>): Promise<Result> {
    const { taskQueue } = await explained(id, this.#client.workflow.getHandle(id).describe());
    if (taskQueue === this.#options.taskQueue) return this.#update(id, send);
    throw new Error(
      `This run belongs to the task queue "${taskQueue}". It is intact: answer it there, or cancel it.`,
    );
  }

  async #update(id: string, send: (handle: WorkflowHandle) => Promise<WireOutcome>): Promise<Result> {
    const handle = this.#client.workflow.getHandle(id);
    const outcome = await explained(
      id,
      whenReady(() => send(handle)).catch((thrown: unknown) => recorded(handle, thrown)),
    );
    const { failure, ...result } = await explained(id, wholeOutcome(handle, outcome));
    if (failure !== undefined) throw new ModelError({ message: failure }, result as Reply);
    return result as Result;
  }

  protected vault(own: PrivateData | undefined): Vault {
    return vaultOf(this.#options.privateData, own, this.#checker);
  }
}

function unreadable(id: string, thrown: unknown): TemporalRunState {
  const reason = `Its state could not be read: ${messageOf(thrown)}`;
  return { id, threadId: undefined, status: 'blocked', calls: [], interrupts: [], reason };
}
