import { ApplicationFailure, cancellationSignal } from '@temporalio/activity';
import { isToolError, messageOf } from '../../../errors.js';
import type { Interrupt } from '../../../host.js';
import { checkGrants, type Core, emitEnd } from '../../../run/index.js';
import type { JobControl, LocalExecutor, Result } from '../../../run/index.js';
import type { Sealed } from '../../../secrets/sealed.js';
import { unseal } from '../../../secrets/sealing.js';
import { withPlan } from '../outcomes.js';
import { BLOCKED, changedTool, type Contract, type Operations } from '../protocol.js';
import { planTurn } from './plan.js';

/** What one activity works with. The executor has its run's private data. */
export interface ActivityContext extends Pick<JobControl, 'runId' | 'listeners'> {
  readonly core: Core;
  readonly executor: LocalExecutor;
}

export type Implementations<All> = {
  readonly [Name in keyof All]: All[Name] extends (...args: infer Args) => infer Value
    ? (context: ActivityContext, ...args: Args) => Value | Promise<Value>
    : never;
};

export const operations: Implementations<Operations> = {
  plan({ core, executor }, calls) {
    try {
      return planTurn(core, executor, calls);
    } catch (thrown) {
      throw new Refusal(executor.vault.redactText(messageOf(thrown)));
    }
  },

  verify({ core }, contracts) {
    for (const contract of contracts) verify(core, contract);
    return null;
  },

  check({ core, executor }, contract, job) {
    verify(core, contract);
    const refusal = executor.check(job);
    return refusal ? withoutCause(refusal) : null;
  },

  needsApproval({ core, executor }, contract, job) {
    verify(core, contract);
    return executor.needsApproval(job);
  },

  async execute({ core, executor, runId, listeners }, contract, job, isPreview) {
    verify(core, contract);
    // A deploy may have narrowed the grants since the run began.
    const error = checkGrants(core.graph.entry(job.tool)!, core.grants());
    if (error) return { status: 'error', error };

    const signal = cancellationSignal();
    const abort = new AbortController();
    signal.throwIfAborted();
    signal.addEventListener('abort', () => abort.abort(signal.reason));
    const result = (await executor.execute(job, { runId, listeners, abort, isPreview }))!;
    if (!isPreview) emitEnd(listeners, { runId, callId: job.callId, tool: job.tool }, result, executor.vault);
    // A body that gave up because its worker is shutting down has not failed: it was lost.
    if (result.error) signal.throwIfAborted();
    return result.late ? null : withoutCause(result);
  },

  async ask({ core, executor }, contract, question, interrupt) {
    verify(core, contract);
    try {
      const handler = executor.handlerOf(contract.tool, question) ?? core.options.onInterrupt;
      const answer = await handler?.(question.prompt, withPlan(unseal(interrupt) as Interrupt));
      return executor.readAnswer(contract.tool, question, answer);
    } catch (thrown) {
      return { thrown: executor.vault.redactText(messageOf(thrown)) };
    }
  },

  async settle({ core, executor }, contract, { error, output }) {
    verify(core, contract);
    if (!output) return withoutCause(await executor.settle(contract, { error: error! }));
    const returned = output.json === undefined ? undefined : executor.vault.open(output as Sealed);
    try {
      return await executor.settle(contract, { output: returned });
    } catch (thrown) {
      throw isToolError(thrown) ? new Refusal(thrown.message, thrown.code) : thrown;
    }
  },

  readThread: ({ core }, ...args) => core.store.readThread(...args),

  async appendToThread({ core }, ...args) {
    await core.store.appendToThread(...args);
    return null;
  },
};

/** A failure that is already redacted. */
export class Refusal extends ApplicationFailure {
  constructor(message: string, type = BLOCKED) {
    super(message, type, true);
  }
}

function verify(core: Core, { tool, hash }: Contract): void {
  if (core.graph.entry(tool)?.hash !== hash) throw new Refusal(changedTool(tool));
}

function withoutCause({ cause: _cause, ...result }: Result): Result {
  return result;
}
