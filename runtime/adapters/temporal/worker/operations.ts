import { ApplicationFailure, cancellationSignal } from '@temporalio/activity';
import type { Engine, LocalRun } from '../../../call/engine.js';
import type { Job, JobControl, Result } from '../../../call/executor.js';
import { failureOf, resultOf } from '../../../call/output.js';
import { checkGrants } from '../../../call/planning.js';
import { showEnding } from '../../../call/present.js';
import { unseal } from '../../../call/sealing.js';
import { messageOf } from '../../../call/vault.js';
import type { Sealed } from '../../../graph/records.js';
import type { HookPayload, Interrupt } from '../../../host.js';
import { withPlan } from '../outcomes.js';
import { BLOCKED, changedTool, type Contract, type Operations } from '../protocol.js';
import { planTurn } from './plan.js';

/** What one activity works with. `run` is never started: it lends its executor, vault and listeners. */
export interface Bench {
  readonly engine: Engine;
  readonly run: LocalRun;
}

export type Implementations<All> = {
  readonly [Name in keyof All]: All[Name] extends (...args: infer Args) => infer Value
    ? (bench: Bench, ...args: Args) => Value | Promise<Value>
    : never;
};

export const operations: Implementations<Operations> = {
  plan({ engine, run }, calls) {
    try {
      return planTurn(engine, run, calls);
    } catch (thrown) {
      throw new Refusal(run.executor.redactText(messageOf(thrown)));
    }
  },

  verify({ engine }, contracts) {
    for (const contract of contracts) verify(engine, contract);
    return null;
  },

  check({ engine, run }, contract, job) {
    verify(engine, contract);
    const refusal = run.executor.check(job);
    return refusal ? withoutCause(refusal) : null;
  },

  async execute(bench, contract, job, isPreview) {
    const { engine } = bench;
    verify(engine, contract);
    // A deploy may have narrowed the grants since the run began.
    const error = checkGrants(engine.graph.entry(job.tool)!, engine.grants());
    if (error) return { status: 'error', error };

    const signal = cancellationSignal();
    const abort = new AbortController();
    signal.throwIfAborted();
    signal.addEventListener('abort', () => abort.abort(signal.reason));
    const result = await (isPreview
      ? bench.run.executor.execute(job, { abort })
      : observe(bench, job, abort));
    // A body that gave up because its worker is shutting down has not failed: it was lost.
    if (result.error) signal.throwIfAborted();
    return withoutCause(result);
  },

  async ask({ engine, run }, contract, question, interrupt) {
    verify(engine, contract);
    const { executor } = run;
    try {
      const handler = executor.handlerOf(contract.tool, question) ?? run.driver.settings.onInterrupt;
      const answer = await handler?.(question.prompt, withPlan(unseal(interrupt) as Interrupt));
      return executor.readAnswer(contract.tool, question, answer);
    } catch (thrown) {
      return { thrown: executor.redactText(messageOf(thrown)) };
    }
  },

  settle({ engine, run }, contract, { error, output }) {
    verify(engine, contract);
    const { vault } = run.executor;
    if (!output) return withoutCause(failureOf(error, vault));
    const returned = output.json === undefined ? undefined : vault.open(output as Sealed);
    const result = resultOf(engine.registry.links.byName.get(contract.tool)!, returned, false, vault);
    if (result.error) throw new Refusal(`The call is not settled. ${result.error.message}`, 'invalid_output');
    return result;
  },

  readThread: ({ engine }, ...args) => engine.store.readThread(...args),

  async appendToThread({ engine }, ...args) {
    await engine.store.appendToThread(...args);
    return null;
  },
};

/** A failure that is already redacted. */
export class Refusal extends ApplicationFailure {
  constructor(message: string, type = BLOCKED) {
    super(message, type, true);
  }
}

function verify(engine: Engine, { tool, hash }: Contract): void {
  if (engine.graph.entry(tool)?.hash !== hash) throw new Refusal(changedTool(tool));
}

/** Runs a body, and tells the toolbox's `onEvent` of it. */
async function observe({ run }: Bench, job: Job, abort: AbortController): Promise<Result> {
  const { driver, executor } = run;
  const call = { runId: run.id, callId: job.callId, tool: job.tool };
  const onHookError: JobControl['onHookError'] = (stage, message) =>
    driver.emit(() => ({ type: 'hook_error', ...call, stage, message }));
  driver.emit(() => ({ type: 'call_start', ...call, args: executor.show(job.args) as HookPayload['args'] }));
  const result = await executor.execute(job, { abort, onHookError });
  const { cause } = result;
  driver.emit(() => ({
    type: 'call_end',
    ...call,
    ...showEnding(result, executor),
    ...(cause !== undefined && { cause }),
  }));
  return result;
}

function withoutCause({ cause: _cause, ...result }: Result): Result {
  return result;
}
