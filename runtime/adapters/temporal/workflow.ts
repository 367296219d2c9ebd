// `toolwright/temporal/workflow`: everything that this imports must run in Temporal's sandbox.

import { ApplicationFailure, patched, uuid4, workflowInfo } from '@temporalio/workflow';
import {
  type AgentRequest,
  PROTOCOL_VERSION,
  type RunRequest,
  type StartInput,
  type WireOutcome,
} from './protocol.js';
import { AgentRun } from './sandbox/agent-run.js';
import { Handlers } from './sandbox/handlers.js';
import { ToolRun } from './sandbox/tool-run.js';
import { Workers } from './sandbox/workers.js';

export { holdToolwrightTurn } from './sandbox/thread-lock.js';

/** Runs one turn of calls, as `Toolbox#run` does, and stays open until none is left. */
export async function toolwrightRun(input: StartInput & Partial<RunRequest>): Promise<WireOutcome> {
  const hasCalls = Array.isArray(input?.calls) && input.calls.every((call) => typeof call?.tool === 'string');
  if (!hasCalls && !input?.requestPieces) {
    throw ApplicationFailure.nonRetryable('Give { calls }, an array of { tool, args } that names each tool.');
  }
  return serve(ToolRun, input);
}

/** Works on one request, as `Agent#invoke` does, and stays open until the agent has finished. */
export async function toolwrightAgent(input: StartInput & Partial<AgentRequest>): Promise<WireOutcome> {
  const hasPrompt = typeof input?.prompt === 'string' && (input.prompt.trim() || input.messages);
  if (!hasPrompt && !input?.requestPieces) {
    throw ApplicationFailure.nonRetryable('Give { prompt }, with some text.');
  }
  return serve(AgentRun, { ...input, threadId: input.threadId ?? uuid4() }, input.threadId === undefined);
}

function serve(
  Run: typeof ToolRun | typeof AgentRun,
  input: StartInput,
  isUnnamed?: boolean,
): Promise<WireOutcome> {
  if ((input.version ?? PROTOCOL_VERSION) > PROTOCOL_VERSION) {
    throw ApplicationFailure.nonRetryable('This run was started by a newer Toolwright. Upgrade the workers.');
  }
  const id = workflowInfo().workflowId;
  // A history is replayed by the rules under which it was made.
  const version = !patched('journal-2') ? 1 : !patched('journal-3') ? 2 : 3;
  const workers = new Workers({ id, threadId: input.threadId, isUnnamed }, version, input);
  return new Handlers(new Run(id, input, workers)).serve();
}
