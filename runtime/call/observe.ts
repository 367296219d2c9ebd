// What watches a call and cannot change it: the `call_start` event, and the tool's hooks.

import { messageOf } from '../errors.js';
import type { ToolHook } from '../host.js';
import type { Fields } from '../schema/kinds.js';
import type { Vault } from '../secrets/vault.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import type { JobControl } from './control.js';
import { AROUND, type Around, emit, showEnding } from './events.js';
import { failure, type Job, type Result } from './job.js';

export function observe(
  tool: RegisteredTool,
  job: Job,
  { runId, listeners, abort }: JobControl,
  vault: Vault,
  work: () => Promise<Result>,
): Promise<Result> {
  const { beforeExecute, afterExecute } = tool.origin.live;
  const about = { tool: tool.name, callId: job.callId };
  const args = (): Fields => vault.show(job.args) as Fields;

  async function tell(hook: unknown, result?: Result): Promise<void> {
    const stage = result ? 'after' : 'before';
    const shown = result && showEnding(result, vault);
    try {
      await (hook as ToolHook)({ stage, ...about, args: args(), result: shown?.output, error: shown?.error });
    } catch (thrown) {
      const message = vault.redactText(messageOf(thrown));
      emit(listeners, () => ({ type: 'hook_error', runId, ...about, stage, message }));
    }
  }

  async function hooked(): Promise<Result> {
    if (beforeExecute) await tell(beforeExecute);
    if (abort.signal.aborted) return failure('aborted', `${tool.name} was aborted before it ran.`);
    const result = await work();
    if (afterExecute) await tell(afterExecute, result);
    return result;
  }

  let run = beforeExecute || afterExecute ? hooked : work;
  for (const returned of emit(listeners, () => ({ type: 'call_start', runId, ...about, args: args() }))) {
    const around = (returned as { [AROUND]?: Around } | undefined)?.[AROUND];
    const inner = run;
    if (around) run = () => around(inner);
  }
  return run();
}
