import {
  ApplicationFailure,
  type Client,
  CancelledFailure,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
} from '@temporalio/client';
import { Vault } from '../../call/vault.js';
import { ToolError } from '../../errors.js';
import type { CallRequest, Interrupt, Outcome, PrivateData, RunOptions } from '../../host.js';
import { permissionFlags } from '../../tools/permissions.js';
import { unpackOutcome } from './outcomes.js';
import {
  type ActivityLimits,
  FORM_QUERY,
  PROTOCOL_VERSION,
  RESUME_UPDATE,
  RUN_WORKFLOW,
  STATE_QUERY,
  WAIT_UPDATE,
  type WireOutcome,
  type WireState,
} from './protocol.js';
import { checkCounts, sealAnswers, sealCalls } from './requests.js';

/** Options of a `TemporalToolbox`. */
export interface TemporalToolboxOptions {
  /** The queue that the toolbox's workers poll. */
  readonly taskQueue: string;
  /** Values to keep out of what is sent, under the keys by which the workers know them. */
  readonly privateData?: PrivateData;
  readonly activities?: ActivityLimits;
}

/** Options of `TemporalToolbox#run` and `start`. */
export interface TemporalRunOptions extends Pick<
  RunOptions,
  'threadId' | 'dryRun' | 'grants' | 'maxConcurrency'
> {
  /** The run's id, and its workflow's. An id that is already taken starts nothing. Defaults to a UUID. */
  readonly id?: string;
  /** Kept out of what is sent, like the client's. The workers need their own way to find it. */
  readonly privateData?: PrivateData;
}

/** What a run is doing now. */
export interface TemporalRunState {
  readonly id: string;
  readonly threadId: string | undefined;
  readonly status: Outcome['status'] | 'running' | 'blocked';
  /** As they were when the run last stopped. */
  readonly calls: Outcome['calls'];
  readonly interrupts: readonly Interrupt[];
  /** Why it is blocked. */
  readonly reason?: string;
}

/** Starts and steers runs on the workers of one task queue. It needs none of the tools' code. */
export class TemporalToolbox {
  readonly #client: Client;
  readonly #options: TemporalToolboxOptions;

  constructor(client: Client, options: TemporalToolboxOptions) {
    if (!options?.taskQueue) throw new TypeError('Give the taskQueue that the workers poll.');
    checkCounts({ ...options.activities });
    this.#client = client;
    this.#options = options;
  }

  /** Starts a run and gives its id, without waiting for a worker. */
  async start(calls: readonly CallRequest[], options: TemporalRunOptions = {}): Promise<string> {
    const input = { calls: sealCalls(calls, this.#vault(options.privateData)) };
    return this.#start(RUN_WORKFLOW, input, options);
  }

  /** Starts a run and waits until it ends or pauses. */
  async run(calls: readonly CallRequest[], options?: TemporalRunOptions): Promise<Outcome> {
    return this.wait(await this.start(calls, options));
  }

  /** Waits until a run ends or pauses. Throws if it is blocked. */
  wait(id: string): Promise<Outcome> {
    return this.#update(id, (handle) => handle.executeUpdate(WAIT_UPDATE));
  }

  /** Answers by interrupt id, then waits. A bad answer throws and consumes nothing; a repeat runs nothing again. */
  resume(
    id: string,
    answers: Readonly<Record<string, unknown>> = {},
    options: Pick<TemporalRunOptions, 'privateData'> = {},
  ): Promise<Outcome> {
    return this.#update(id, async (handle) => {
      const vault = this.#vault(options.privateData);
      const input = await sealAnswers(answers, vault, (key) => handle.query(FORM_QUERY, key));
      return handle.executeUpdate(RESUME_UPDATE, { args: [input] });
    });
  }

  /** Ends a run: its open calls become `aborted`, and running tools see their signal abort. */
  async cancel(id: string): Promise<Outcome> {
    return this.#update(id, async (handle) => {
      await handle.cancel();
      return resultOf(handle);
    });
  }

  /** Asks a worker what a run is doing, without waiting for the run. */
  async state(id: string): Promise<TemporalRunState> {
    const state = await this.#client.workflow
      .getHandle(id)
      .query<WireState>(STATE_QUERY)
      .catch((thrown: unknown) => Promise.reject(explain(id, thrown)));
    const { status, calls, interrupts } = unpackOutcome(state.outcome);
    const { threadId, blocked: reason } = state;
    if (reason !== undefined) return { id, threadId, status: 'blocked', calls, interrupts, reason };
    return { id, threadId, status: state.isBusy ? 'running' : status, calls, interrupts };
  }

  /** The task queue's runs that wait for an answer or for the host. Temporal's list may lag by a moment. */
  async *waiting(): AsyncIterable<TemporalRunState> {
    const queue = JSON.stringify(this.#options.taskQueue);
    const query = `TaskQueue = ${queue} AND ExecutionStatus = "Running" AND WorkflowType STARTS_WITH "toolwright"`;
    for await (const { workflowId } of this.#client.workflow.list({ query })) {
      const state = await this.state(workflowId);
      const isUnfinished = state.calls.some((call) => call.error?.code === 'outcome_unknown');
      if (state.interrupts[0] || state.status === 'blocked' || (state.status === 'failed' && isUnfinished))
        yield state;
    }
  }

  async #start(workflow: string, input: object, options: TemporalRunOptions): Promise<string> {
    const { id = crypto.randomUUID(), threadId, dryRun } = options;
    const { taskQueue, activities } = this.#options;
    const grants = options.grants === undefined ? undefined : permissionFlags(options.grants);
    const maxConcurrency =
      options.maxConcurrency === Infinity ? Number.MAX_SAFE_INTEGER : options.maxConcurrency;
    checkCounts({ maxConcurrency });
    try {
      await this.#client.workflow.start(workflow, {
        workflowId: id,
        taskQueue,
        // A second run under one id would repeat its idempotency keys.
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        args: [{ version: PROTOCOL_VERSION, ...input, threadId, dryRun, grants, maxConcurrency, activities }],
      });
    } catch (thrown) {
      if (!(thrown instanceof WorkflowExecutionAlreadyStartedError)) throw thrown;
    }
    return id;
  }

  async #update(id: string, send: (handle: WorkflowHandle) => Promise<WireOutcome>): Promise<Outcome> {
    const handle = this.#client.workflow.getHandle(id);
    try {
      return unpackOutcome(await send(handle).catch((thrown: unknown) => recorded(handle, thrown)));
    } catch (thrown) {
      throw explain(id, thrown);
    }
  }

  #vault(own: PrivateData | undefined): Vault {
    const vault = new Vault({ privateData: this.#options.privateData ?? {} });
    vault.refresh(own);
    return vault;
  }
}

/** An update that came too late gets the outcome that the run ended with. */
async function recorded(handle: WorkflowHandle, thrown: unknown): Promise<WireOutcome> {
  if ((await handle.describe()).status.name === 'RUNNING') throw thrown;
  return resultOf(handle);
}

async function resultOf(handle: WorkflowHandle): Promise<WireOutcome> {
  try {
    return (await handle.result()) as WireOutcome;
  } catch (thrown) {
    // A cancelled workflow has no result.
    if (!(thrown instanceof WorkflowFailedError && thrown.cause instanceof CancelledFailure)) throw thrown;
    return (await handle.query<WireState>(STATE_QUERY)).outcome;
  }
}

/** Temporal's own messages say only that an update or a workflow failed. */
function explain(id: string, thrown: unknown): unknown {
  if (thrown instanceof WorkflowNotFoundError) {
    return new Error(`Temporal has no run "${id}": it never began, or its history has expired.`, {
      cause: thrown,
    });
  }
  const isWrapped = thrown instanceof WorkflowUpdateFailedError || thrown instanceof WorkflowFailedError;
  const cause = isWrapped ? thrown.cause : undefined;
  if (!cause) return thrown;
  return cause instanceof ApplicationFailure && cause.type === 'invalid_answer'
    ? new ToolError('invalid_answer', cause.message, { retryable: true })
    : new Error(cause.message, { cause: thrown });
}
