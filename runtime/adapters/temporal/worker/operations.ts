import { activityInfo, cancellationSignal, getClient, log } from '@temporalio/activity';
import { redactMessage } from '../../../agent/messages.js';
import { type Exchange, listOf } from '../../../agent/thread.js';
import { isToolError, messageOf } from '../../../errors.js';
import type { Interrupt } from '../../../host.js';
import { checkGrants, type Core, holding, type Job } from '../../../run/index.js';
import { emitEnd, type Ending, hasSameSafeguards, outgrown } from '../../../run/remote.js';
import type { Json } from '../../../schema/schema.js';
import type { Sealed } from '../../../secrets/sealed.js';
import { unseal } from '../../../secrets/sealing.js';
import { withPlan } from '../outcomes.js';
import {
  AGENT_WORKFLOW,
  type Contract,
  LATE_SIGNAL,
  type Operations,
  type SharedWrite,
} from '../protocol.js';
import { type ActivityContext, type Implementations, Refusal } from './context.js';
import { fitted, keepPiece, readPieces } from './pieces.js';
import { planOf, planTurn } from './plan.js';
import { append, leaveResult } from './threads.js';

export const operations: Implementations<Operations> = {
  plan: planTurn,

  verify(context, contracts, onlyDeclines, known = contracts) {
    const { graph } = context.core;
    const gone = contracts.find(({ tool }) => !graph.entry(tool));
    if (gone && !onlyDeclines) throw changed(gone);
    const isChanged = known.some(({ tool, hash }) => graph.entry(tool)?.hash !== hash);
    const calls = contracts.map(({ tool }) => ({ tool }));
    return isChanged && !gone ? planOf(context, calls) : null;
  },

  check({ core, executor }, contract, job) {
    // A declined call comes here too, and must end whatever has been deployed. Any other is refused by `execute`.
    if (!hasSameSafeguards(contract, core.graph.entry(contract.tool))) return null;
    const refusal = executor.check(job);
    return refusal ? withoutCause(refusal) : null;
  },

  async checkPreconditions({ core, executor, abort, locals }, contract, job, isAsking) {
    verify(core, contract);
    const refusal = await executor.checkPreconditions(job, { abort, locals }, isAsking);
    return refusal ? withoutCause(refusal) : null;
  },

  compare({ core, executor }, contract, arg, a, b) {
    verify(core, contract);
    return executor.isSameInput(contract.tool, arg, a, b);
  },

  needsApproval({ core, executor, abort, locals }, contract, job) {
    verify(core, contract);
    return executor.needsApproval(job, { abort, locals });
  },

  async approvalPrompt({ core, executor, abort, locals }, contract, job) {
    verify(core, contract);
    return (await executor.approvalPrompt(job, { abort, locals })) ?? null;
  },

  readEdit({ executor, locals }, { tool }, question, answer) {
    return executor.readAnswer(tool, question, executor.vault.open(answer), locals);
  },

  async execute(context, contract, job, isPreview, shared) {
    const { core, executor, runId, listeners, locals, abort } = context;
    verify(core, contract);
    // A deploy may have narrowed the grants since the run began.
    const error = checkGrants(core.graph.entry(job.tool)!, core.grants());
    if (error) return { status: 'error', error };
    const isChanged = contract.hash !== core.graph.entry(job.tool)!.hash;
    if (isChanged && !executor.stillFits(job.tool, job.args, locals)) return outgrown(job.tool);

    const signal = cancellationSignal();
    signal.throwIfAborted();
    signal.addEventListener('abort', () => abort.abort(signal.reason));
    const body = (): Promise<Ending | undefined> =>
      executor.execute(job, { runId, listeners, locals, abort, isPreview });
    const { workflowType, taskQueue } = activityInfo();
    const result = (await (workflowType === AGENT_WORKFLOW
      ? holding([taskQueue, job.threadId], body)
      : body()))!;
    if (!isPreview) tellEnd(context, job, result);
    // A body that gave up because its worker is shutting down has not failed: it was lost.
    if (result.error) signal.throwIfAborted();
    if (shared && !result.late) await leaveResult(context, job, result, shared);
    if (!result.late) return withoutCause(result);
    void sendLate(context, job, result.late, shared);
    return { timedOut: activityInfo().activityId };
  },

  async ask({ core, executor, locals }, contract, question, interrupt) {
    verify(core, contract);
    try {
      const handler = executor.handlerOf(contract.tool, question) ?? core.options.onInterrupt;
      const answer = await handler?.(question.prompt, withPlan(unseal(interrupt) as Interrupt));
      if (answer === undefined && !question.optional) return { isLeft: true };
      return executor.readAnswer(contract.tool, question, answer, locals);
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

  /** A person's reason for a denial reaches the workflow without passing a worker, so messages are redacted here. */
  async appendToThread(context, _threadId, list, items, keep, writer = {}) {
    const redacted = (exchange: Exchange): unknown => ({
      ...exchange,
      messages: exchange.messages.map((message) => redactMessage(message, context.executor.vault)),
    });
    const kept = list.startsWith(listOf('')) ? (items as unknown as Exchange[]).map(redacted) : items;
    await append(context, list, kept as Json[], keep, writer);
    return null;
  },

  keepPiece: ({ core, run }, text) => keepPiece(core, run, text),

  readPiece: ({ core }, key) => readPieces(core, [key]),
};

function tellEnd(
  { listeners, runId, executor }: ActivityContext,
  { callId, tool, args }: Job,
  result: Ending,
): void {
  emitEnd(listeners, { runId, callId, tool }, result, executor.vault, { args });
}

/** The activity has ended by the time that a write which timed out does, so the result goes as a signal. */
async function sendLate(
  context: ActivityContext,
  job: Job,
  late: Promise<Ending>,
  shared?: SharedWrite,
): Promise<void> {
  try {
    const { activityId, workflowExecution } = activityInfo();
    const result = await late;
    if (result.error?.code === 'outcome_unknown') return;
    tellEnd(context, job, result);
    if (shared) await leaveResult(context, job, result, shared);
    const sent = await fitted(context.core, context.run, withoutCause(result));
    const handle = getClient().workflow.getHandle(context.runId, workflowExecution?.runId);
    await handle.signal(LATE_SIGNAL, activityId, sent);
  } catch (error) {
    log.warn(`${job.tool} ended after its timeout, and its run could not be told.`, { error });
  }
}

function verify(core: Core, contract: Contract): void {
  if (!hasSameSafeguards(contract, core.graph.entry(contract.tool))) throw changed(contract);
}

function changed({ tool }: Contract): Refusal {
  return new Refusal(
    `${tool} has changed or gone since this run began. The run is intact: resume it on workers that have the ` +
      `earlier version, or cancel it.`,
  );
}

function withoutCause({ cause: _cause, ...result }: Ending): Ending {
  return result;
}
