// One call, from valid arguments to a redacted result. `admit.ts` has validated the arguments already, when the
// call was planned, so that nobody is asked to approve a call that could never run.

import type { Middleware, ToolContext } from '../host.js';
import type { Fields } from '../schema/kinds.js';
import type { Vault } from '../secrets/vault.js';
import { isReadOnly, type RegisteredTool } from '../tool/registered-tool.js';
import type { JobControl } from './control.js';
import { inject } from './inject.js';
import { type Job, type Result, unknownOutcome } from './job.js';
import { failureOf, resultOf } from './output.js';
import { isAsyncGenerator, Reporter } from './progress.js';

/** It does not reject: whatever goes wrong is in the result. */
export async function call(
  tool: RegisteredTool,
  job: Job,
  control: JobControl,
  vault: Vault,
  middleware: readonly Middleware[],
): Promise<Result> {
  const { callId, idempotencyKey, threadId, dryRun } = job;
  const reporter = new Reporter(tool, callId, control, vault);
  try {
    // Inject: private data, and what producers, agents and people gave.
    const hidden = inject(tool, job, vault);
    if (!(hidden instanceof Map)) return hidden;
    const args = vault.open(job.args) as Fields;
    const context = (): ToolContext => ({
      signal: control.abort.signal,
      callId,
      idempotencyKey,
      threadId,
      dryRun,
      locals: control.locals,
      progress: (progress) => reporter.report(progress),
    });

    // Middleware, and inside the last of them the body.
    const enter = async (depth: number): Promise<unknown> => {
      const wrap = middleware[depth];
      if (!wrap) {
        const value = await tool.origin.body!({ args, hidden, dryRun, context });
        return isAsyncGenerator(value) ? reporter.drain(value) : value;
      }
      const shown = {
        tool: tool.name,
        callId,
        args: vault.show(job.args) as Fields,
        ...(dryRun && { dryRun }),
      };
      return wrap(shown, () => enter(depth + 1));
    };
    let returned: unknown;
    try {
      returned = await enter(0);
    } finally {
      reporter.isOver = true;
      vault.renew();
    }

    // Project onto the declared type, and redact.
    return await resultOf(tool, returned, dryRun, vault, { callId, args });
  } catch (thrown) {
    const isWrite = !dryRun && !isReadOnly(tool.entry);
    const result = failureOf(thrown, vault);
    return isWrite && gaveUp(thrown, control.abort.signal)
      ? { ...result, ...unknownOutcome(tool.name) }
      : result;
  }
}

/** A request that is dropped halfway may have arrived all the same. */
function gaveUp(thrown: unknown, signal: AbortSignal): boolean {
  return (
    signal.aborted &&
    (thrown === signal.reason || /abort|cancel|timeout/i.test(String((thrown as Error)?.name)))
  );
}
