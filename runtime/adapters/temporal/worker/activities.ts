import { activityInfo, ApplicationFailure, CancelledFailure, heartbeat, log } from '@temporalio/activity';
import { profileOf } from '../../../agent/profile.js';
import { messageOf } from '../../../errors.js';
import type { PrivateData } from '../../../host.js';
import { coreOf, definitionsOf } from '../../../run/index.js';
import { checkerOf, type SigningOptions } from '../../../stores/signing.js';
import type { Toolbox } from '../../../toolbox.js';
import { activityName, type Envelope, type RunIdentity } from '../protocol.js';
import { agentOperations } from './agent-operations.js';
import { type ActivityContext, Refusal } from './context.js';
import { operations } from './operations.js';
import { fitted, joined } from './pieces.js';

/** Options of `createActivities`. Its `signingKey` defaults to that of the toolbox's store. */
export interface ActivitiesOptions extends SigningOptions {
  /** One run's own private data, which is looked up before the toolbox's. Every activity asks for it. */
  readonly privateData?: (run: RunIdentity) => PrivateData | undefined | Promise<PrivateData | undefined>;
  /** One run's `locals`, which never reach Temporal. It is asked each time a tool or `beforeStep` is about to run. */
  readonly locals?: (run: RunIdentity) => unknown;
}

const NO_STORE =
  'This run names a thread, and a worker has no store to keep it in: a restart would lose it. Give the toolbox or ' +
  'agent of every worker one postgresStore, or store: memoryStore() if that loss is meant. Then resume the run.';

type Activities = Record<string, (...args: never[]) => Promise<unknown>>;
type Operation = (context: ActivityContext, ...args: never[]) => unknown;

/** The activities that Toolwright's workflows need, for a Temporal `Worker`. One task queue serves one toolbox. */
export function createActivities(box: Toolbox, options: ActivitiesOptions = {}): Activities {
  const core = coreOf(box);
  const profile = profileOf(box);
  const checker = (options.signingKey === undefined && core.store.checker) || checkerOf(options);
  // Wrong wiring should stop the worker, rather than every run.
  definitionsOf(core);

  /** The operations that run the host's own code do. Those that offer tools or admit calls do if a tool is customised. */
  function needsLocals(name: string): boolean {
    if (['execute', 'needsApproval', 'approvalPrompt', 'checkPreconditions'].includes(name)) return true;
    if (name === 'model' && profile?.options.beforeStep) return true;
    const mayAdmit = ['plan', 'verify', 'brief', 'model', 'ask', 'readEdit'].includes(name);
    return mayAdmit && core.registry.tools.some(({ origin }) => origin.describe);
  }

  async function perform(
    name: string,
    operation: Operation,
    envelope: Envelope,
    args: never[],
  ): Promise<unknown> {
    const { isUnnamed, maxResultBytes, ...run } = envelope;
    if (run.threadId !== undefined && !isUnnamed && !core.options.store) throw new Refusal(NO_STORE);
    const executor = core.executor();
    executor.vault.keyring.checker = checker;
    await fromHost('private data', async () =>
      executor.vault.keyring.refresh(await options.privateData?.(run)),
    );
    const locals = needsLocals(name) ? await fromHost('locals', () => options.locals?.(run)) : undefined;
    const { onEvent } = core.options;
    const listeners = onEvent ? [onEvent] : [];
    const abort = new AbortController();
    const context = { core, executor, run, isUnnamed, runId: run.id, locals, listeners, abort };
    try {
      const whole = await Promise.all(args.map((argument) => joined(core, argument)));
      return await fitted(core, run, await operation(context, ...(whole as never[])), maxResultBytes);
    } catch (thrown) {
      if (thrown instanceof Refusal || thrown instanceof CancelledFailure) throw thrown;
      // Temporal records what an activity throws in plain text, with its stack and causes.
      throw ApplicationFailure.retryable(executor.vault.redactText(messageOf(thrown)));
    }
  }

  const activities = Object.entries<Operation>({ ...operations, ...agentOperations(profile) }).map(
    ([name, operation]) => [
      activityName(name),
      (envelope: Envelope, ...args: never[]) => {
        // Heartbeats tell Temporal that this worker lives, and bring back a cancellation.
        const timer = setInterval(heartbeat, (activityInfo().heartbeatTimeoutMs || 30_000) / 6);
        return perform(name, operation, envelope, args).finally(() => clearInterval(timer));
      },
    ],
  );
  return Object.fromEntries(activities) as Activities;
}

/** An error of the host's function may quote a secret that it failed to give, so it goes only to the worker's log. */
async function fromHost(what: string, get: () => unknown): Promise<unknown> {
  try {
    return await get();
  } catch (error) {
    log.error(`The function that gives createActivities a run's ${what} failed.`, { error });
    throw new Refusal(
      `A worker could not get this run's ${what}; its log says why. Resume the run to try again.`,
    );
  }
}
