import { activityInfo, ApplicationFailure, CancelledFailure, heartbeat, log } from '@temporalio/activity';
import { profileOf } from '../../../agent/profile.js';
import { messageOf } from '../../../errors.js';
import type { PrivateData } from '../../../host.js';
import { type Core, coreOf, definitionsOf } from '../../../run/index.js';
import type { Toolbox } from '../../../toolbox.js';
import { activityName, type RunIdentity } from '../protocol.js';
import { agentOperations } from './agent-operations.js';
import { type ActivityContext, operations } from './operations.js';
import { fitted, joined } from './pieces.js';
import { Refusal } from './refusal.js';

/** Options of `createActivities`. */
export interface ActivitiesOptions {
  /** One run's own private data, which is looked up before the toolbox's. Every activity asks for it. */
  readonly privateData?: (run: RunIdentity) => PrivateData | undefined | Promise<PrivateData | undefined>;
  /** One run's `locals`, which never reach Temporal. It is asked each time a tool or `beforeStep` is about to run. */
  readonly locals?: (run: RunIdentity) => unknown;
}

const FORGETFUL =
  "This worker's threads are in its memory: a restart loses them, and no other worker sees them. Give its " +
  'toolbox or agent a postgresStore or sqliteStore, or store: memoryStore() if that is meant.';

type Activities = Record<string, (...args: never[]) => Promise<unknown>>;
type Operation = (context: ActivityContext, ...args: never[]) => unknown;

/** The activities that Toolwright's workflows need, for a Temporal `Worker`. One task queue serves one toolbox. */
export function createActivities(box: Toolbox, options: ActivitiesOptions = {}): Activities {
  const core = coreOf(box);
  // Wrong wiring should stop the worker, rather than every run.
  definitionsOf(core);
  let isWarningDue = !core.options.store;
  const all = { ...operations, ...agentOperations(profileOf(box)) };
  const activities = Object.entries<Operation>(all).map(([name, operation]) => [
    activityName(name),
    (identity: RunIdentity, ...args: never[]) =>
      beating(async () => {
        if (isWarningDue && identity.threadId !== undefined) {
          isWarningDue = false;
          process.emitWarning(FORGETFUL, { code: 'TOOLWRIGHT_THREADS_IN_MEMORY' });
        }
        const context = await contextOf(core, identity, options);
        const isPrepared = name === 'model' && profileOf(box)?.options.beforeStep !== undefined;
        const locals = isPrepared || needsLocals(core, name) ? await localsOf(identity, options) : undefined;
        return redacting({ ...context, locals }, operation, args);
      }),
  ]);
  return Object.fromEntries(activities) as Activities;
}

/** The operations that run a tool's own code do. Those that offer tools or admit calls do if a tool is customised. */
function needsLocals({ registry }: Core, operation: string): boolean {
  if (['execute', 'needsApproval', 'approvalPrompt', 'checkPreconditions'].includes(operation)) return true;
  const mayAdmit = ['plan', 'verify', 'brief', 'model', 'ask', 'readEdit'].includes(operation);
  return mayAdmit && registry.tools.some(({ origin }) => origin.describe);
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

async function contextOf(
  core: Core,
  identity: RunIdentity,
  options: ActivitiesOptions,
): Promise<ActivityContext> {
  try {
    const executor = core.executor();
    executor.vault.keyring.refresh(await options.privateData?.(identity));
    const { onEvent } = core.options;
    return { core, executor, run: identity, runId: identity.id, listeners: onEvent ? [onEvent] : [] };
  } catch (error) {
    // The error may quote a secret, and cannot be redacted without the private data. So it goes only to the log.
    log.error('The privateData function of createActivities failed.', { error });
    throw new Refusal(
      "A worker could not get this run's private data; its log says why. Resume the run to try again.",
    );
  }
}

async function localsOf(identity: RunIdentity, options: ActivitiesOptions): Promise<unknown> {
  try {
    return await options.locals?.(identity);
  } catch (error) {
    log.error('The locals function of createActivities failed.', { error });
    throw new Refusal(
      "A worker could not get this run's locals; its log says why. Resume the run to try again.",
    );
  }
}

/** Temporal records what an activity throws in plain text, with its stack and causes. */
async function redacting(context: ActivityContext, operation: Operation, args: never[]): Promise<unknown> {
  try {
    const { core, run } = context;
    const whole = await Promise.all(args.map((argument) => joined(core, argument)));
    return await fitted(core, run, await operation(context, ...(whole as never[])));
  } catch (thrown) {
    if (thrown instanceof Refusal || thrown instanceof CancelledFailure) throw thrown;
    throw ApplicationFailure.retryable(context.executor.vault.redactText(messageOf(thrown)));
  }
}
