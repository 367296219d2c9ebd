import { activityInfo, ApplicationFailure, CancelledFailure, heartbeat, log } from '@temporalio/activity';
import type { Engine } from '../../../call/engine.js';
import { messageOf } from '../../../call/vault.js';
import type { PrivateData } from '../../../host.js';
import { engineOf, type Toolbox } from '../../../toolbox.js';
import { activityName, BLOCKED, type RunIdentity } from '../protocol.js';
import { type Bench, blocked, operations } from './operations.js';

/** Options of `createActivities`. */
export interface ActivitiesOptions {
  /** One run's own private data, which is looked up before the toolbox's. Every activity asks for it. */
  readonly privateData?: (run: RunIdentity) => PrivateData | undefined | Promise<PrivateData | undefined>;
}

type Operation = (bench: Bench, ...args: never[]) => unknown;

/** The activities that Toolwright's workflows need, for a Temporal `Worker`. One task queue serves one toolbox. */
export function createActivities(box: Toolbox, options: ActivitiesOptions = {}): Record<string, unknown> {
  const engine = engineOf(box);
  // Wrong wiring should stop the worker, rather than every run.
  void engine.graph;
  const activities = Object.entries<Operation>(operations).map(([name, operation]) => [
    activityName(name),
    (identity: RunIdentity, ...args: never[]) =>
      beating(async () => redacting(await benchOf(engine, identity, options), operation, args)),
  ]);
  return Object.fromEntries(activities) as Record<string, unknown>;
}

/** Heartbeats tell Temporal that this worker lives, and bring back a cancellation. */
async function beating(work: () => Promise<unknown>): Promise<unknown> {
  const timer = setInterval(heartbeat, (activityInfo().heartbeatTimeoutMs || 30_000) / 6);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

async function benchOf(engine: Engine, identity: RunIdentity, options: ActivitiesOptions): Promise<Bench> {
  try {
    const privateData = await options.privateData?.(identity);
    return { engine, run: engine.begin({ privateData }), runId: identity.id };
  } catch (error) {
    // It may quote a secret, and without the private data there is no telling.
    log.error('The privateData function of createActivities failed.', { error });
    throw blocked(
      "A worker could not get this run's private data; its log says why. Resume the run to try again.",
    );
  }
}

/** Temporal records what an activity throws in plain text, with its stack and causes. */
async function redacting(bench: Bench, operation: Operation, args: never[]): Promise<unknown> {
  try {
    return await operation(bench, ...args);
  } catch (thrown) {
    const isOurs = thrown instanceof ApplicationFailure && thrown.type === BLOCKED;
    if (isOurs || thrown instanceof CancelledFailure) throw thrown;
    throw ApplicationFailure.retryable(bench.run.executor.redactText(messageOf(thrown)));
  }
}
