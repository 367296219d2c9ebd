// The workers' side of a thread. A terminated workflow never hears how its running writes end, and nothing can read its
// journal. So it shows its thread a write before that starts, and the worker that makes the write leaves the result there.

import { getClient, log } from '@temporalio/activity';
import type { Past } from '../../../agent/history.js';
import { notice, outputOf } from '../../../agent/messages.js';
import type { ResultPart } from '../../../agent/model/protocol.js';
import { KEEP_ALL } from '../../../agent/thread.js';
import type { CallError } from '../../../errors.js';
import { type Job, type ToolGraph, unknownOutcome } from '../../../run/index.js';
import { ASKING, type Ending, failure, NOT_FINISHED } from '../../../run/remote.js';
import type { Json } from '../../../schema/schema.js';
import { deletionKey } from '../../../stores/store.js';
import { isReadOnly } from '../../../tool/registered-tool.js';
import type { SharedWrite, ThreadWriter } from '../protocol.js';
import type { ActivityContext } from './context.js';
import { withProducers } from './plan.js';

const ABANDONED = 'This call was waiting for a person when its run was terminated. Nobody can answer it now.';

type Told = Pick<ResultPart, 'toolCallId' | 'output'>;

/** Adds to a list, unless its thread has been deleted since the run began. */
export async function append(
  { core: { store }, run, isUnnamed }: ActivityContext,
  list: string,
  items: readonly Json[],
  keep: number,
  writer: ThreadWriter,
): Promise<void> {
  // The write is made as a run of the store's, which a deletion from now on would take with it.
  const id = crypto.randomUUID();
  const claim = await store.create(id, run.threadId, isUnnamed);
  try {
    const [deletion = writer.deletion] = await store.get([deletionKey(run.threadId!)]);
    if (deletion === writer.deletion) await store.appendToThread(run.threadId!, list, items, keep, id);
  } finally {
    await claim.release(undefined, true);
  }
}

/** Leaves a write's result with its thread. It never throws, as the workflow must get the result all the same. */
export async function leaveResult(
  context: ActivityContext,
  { tool, callId }: Job,
  ending: Ending,
  { edited, ...writer }: SharedWrite,
): Promise<void> {
  const { core, run } = context;
  const { graph, limits } = core;
  // Only the workflow knows whether the result quotes untrusted text, and could mark the thread for it.
  const isHidden =
    graph.entry(tool)!.withhold || withProducers(core, [tool]).some((name) => graph.entry(name)!.untrusted);
  const output = isHidden
    ? notice(`${tool} ${ending.error ? 'failed, and may have taken' : 'took'} effect. Its result was lost.`)
    : outputOf({ tool, ending: { ...ending, edited }, graph, maxResultChars: limits.maxResultChars });
  const result = { toolCallId: callId, output } satisfies Told as Json;
  await append(context, resultsOf(run.id), [result], KEEP_ALL, writer).catch((error: unknown) =>
    log.warn(`The thread could not be given the result of ${tool}.`, { error }),
  );
}

/** An earlier invocation, with the results that workers left for the calls whose end it never showed. */
export async function withResults({ core, run }: ActivityContext, past: Past): Promise<Past> {
  const last = past.messages.at(-1);
  if (last?.role !== 'tool' || !last.content.some(isOpen)) return past;
  const left = (await core.store.readThread(run.threadId!, resultsOf(past.run))) as unknown as Told[];
  const told = new Map(left.map(({ toolCallId, output }) => [toolCallId, output]));
  const isUntold = (part: ResultPart): boolean => isOpen(part) && !told.has(part.toolCallId);
  const isTerminated = last.content.some(isUntold) && (await wasTerminated(past.run));
  const content = last.content.map((part) => {
    if (isUntold(part)) return isTerminated ? { ...part, output: abandoned(part, core.graph) } : part;
    return isOpen(part) ? { ...part, output: told.get(part.toolCallId)! } : part;
  });
  return { ...past, messages: past.messages.with(-1, { role: 'tool', content }) };
}

/** A thread may also hold runs that Temporal does not know. */
function wasTerminated(runId: string): Promise<boolean> {
  const described = getClient().workflow.getHandle(runId).describe();
  return described.then(
    ({ status }) => status.name === 'TERMINATED',
    () => false,
  );
}

/** What a model is told of a call that a terminated run left open. */
function abandoned({ toolName: tool, output }: ResultPart, graph: ToolGraph): ResultPart['output'] {
  if (output.value === ASKING) return notice(ABANDONED);
  const entry = graph.entry(tool);
  const ending =
    entry && isReadOnly(entry)
      ? failure('aborted', `The run ended before ${tool} did.`)
      : unknownOutcome(tool);
  return outputOf({ tool, ending, graph, maxResultChars: Infinity });
}

function isOpen({ output: { type, value } }: ResultPart): boolean {
  if (type === 'text') return value === NOT_FINISHED || value === ASKING;
  return type === 'error-json' && (value as { error: CallError }).error.code === 'outcome_unknown';
}

function resultsOf(runId: string): string {
  return `write-results:${runId}`;
}
