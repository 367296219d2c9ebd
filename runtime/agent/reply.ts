import type { LocalRun } from '../call/engine.js';
import { showCall, showOutput } from '../call/present.js';
import type { Stop } from './loop.js';
import { usageOf } from './model/usage.js';
import type { Reply } from './options.js';
import { read } from './state.js';

export function replyOf(run: LocalRun, { reason, isComplete, text, finalCall }: Stop): Reply {
  const { id, journal, driver, executor, interrupts } = run;
  const result = finalCall && showOutput(finalCall.ending!, executor);
  const isMemberText = typeof result === 'string' && driver.settings.isDelegated?.(finalCall!.tool.name);
  return {
    id,
    status: isComplete ? 'completed' : reason === 'paused' ? reason : 'failed',
    calls: journal.calls.map((call) =>
      showCall(call, !call.ending && driver.pathOf(call).isInDoubt, executor),
    ),
    interrupts,
    text: isMemberText ? result : text,
    result,
    usage: { ...(read(run, 'usage') ?? usageOf()) },
    threadId: journal.header.threadId ?? '',
    stopReason: reason,
  };
}
