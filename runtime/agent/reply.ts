import { showCall, showOutput } from '../call/present.js';
import type { Call } from '../graph/journal.js';
import type { CallOutcome } from '../host.js';
import type { Stop } from './loop.js';
import { usageOf } from './model/usage.js';
import type { Caller } from './nested-run.js';
import type { Reply } from './options.js';
import { type LoopRun, read } from './state.js';

/** `inner` has, by key, the runs of the agents that worked for it. */
export function replyOf(
  run: LoopRun,
  { reason, isComplete, text, finalCall }: Stop,
  inner: ReadonlyMap<string, Caller> = new Map(),
): Reply {
  const { id, journal, driver, executor, interrupts } = run;
  const result = finalCall && showOutput(finalCall.ending!, executor);
  const isMemberText = typeof result === 'string' && driver.settings.isDelegated?.(finalCall!.tool.name);
  return {
    id,
    status: isComplete ? 'completed' : reason === 'paused' ? reason : 'failed',
    calls: [
      ...journal.calls.map((call) => show(run, call)),
      ...[...inner].flatMap(([key, { run }]) => doubtsOf(key, run)),
    ],
    interrupts,
    text: isMemberText ? result : text,
    result,
    usage: { ...(read(run, 'usage') ?? usageOf()) },
    threadId: journal.header.threadId ?? '',
    stopReason: reason,
  };
}

function show({ driver, executor }: LoopRun, call: Call): CallOutcome {
  return showCall(call, !call.ending && driver.pathOf(call).isInDoubt, executor);
}

/** An inner agent's calls are its own affair, except those that the host must settle. */
function doubtsOf(key: string, run: LoopRun): CallOutcome[] {
  const open = [...run.journal.open].map((call) => ({ ...show(run, call), id: `${key}/${call.id}` }));
  return open.filter(({ error }) => error);
}
