import {
  ApplicationFailure,
  CancelledFailure,
  isGrpcServiceError,
  ServiceError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
} from '@temporalio/client';
import { sleep } from '../../../abortable.js';
import { ToolError } from '../../../errors.js';
import type { Outcome } from '../../../host.js';
import { unpackOutcome } from '../outcomes.js';
import { PAGE_QUERY, STATE_QUERY, type WireOutcome, type WireState } from '../protocol.js';

/** Well above the ten seconds after which Temporal repeats a workflow task. */
const NOT_READY_MS = 60_000;

/** Fetches the pages of an outcome that was too large for one reply. */
export async function wholeOutcome(
  handle: WorkflowHandle,
  outcome: WireOutcome,
): Promise<Outcome & Pick<WireOutcome, 'failure'>> {
  if (!outcome.pages) return unpackOutcome(outcome);
  const { key, count } = outcome.pages;
  let text = '';
  for (let page = 0; page < count; page++)
    text += await handle.query<string, [number, number]>(PAGE_QUERY, key, page);
  return unpackOutcome(JSON.parse(text) as WireOutcome);
}

/**
 * Sends an update. Temporal refuses those for a moment after it has cut several workflow tasks short, as it does while the
 * pieces of a large request arrive. The run goes on meanwhile, so the caller must not take that for its failure.
 */
export async function whenReady<Result>(send: () => Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + NOT_READY_MS; ; await sleep(500, undefined)) {
    try {
      return await send();
    } catch (thrown) {
      const { cause } = thrown as Error;
      const isNotReady = isGrpcServiceError(cause) && cause.details.includes('Workflow Task in failed state');
      if (!isNotReady || Date.now() > deadline) throw thrown;
    }
  }
}

/** An update that came too late gets the outcome that the run ended with. */
export async function recorded(handle: WorkflowHandle, thrown: unknown): Promise<WireOutcome> {
  if ((await handle.describe()).status.name === 'RUNNING') throw thrown;
  return resultOf(handle);
}

export async function resultOf(handle: WorkflowHandle): Promise<WireOutcome> {
  try {
    return (await handle.result()) as WireOutcome;
  } catch (thrown) {
    // A cancelled workflow has no result.
    if (!(thrown instanceof WorkflowFailedError && thrown.cause instanceof CancelledFailure)) throw thrown;
    return (await handle.query<WireState>(STATE_QUERY)).outcome;
  }
}

/** Temporal's own messages say only that a request, an update or a workflow failed. */
export function explained<Result>(id: string, request: Promise<Result>): Promise<Result> {
  return request.catch((thrown: unknown) => Promise.reject(explain(id, thrown)));
}

function explain(id: string, thrown: unknown): unknown {
  if (thrown instanceof WorkflowNotFoundError) {
    return new Error(`Temporal has no run "${id}": it never began, or its history has expired.`, {
      cause: thrown,
    });
  }
  if (thrown instanceof ServiceError && thrown.cause instanceof Error) {
    return new Error(`${thrown.message}: ${thrown.cause.message} (run "${id}")`, { cause: thrown });
  }
  const isWrapped = thrown instanceof WorkflowUpdateFailedError || thrown instanceof WorkflowFailedError;
  const cause = isWrapped ? thrown.cause : undefined;
  if (!cause) return thrown;
  const code = cause instanceof ApplicationFailure && cause.type;
  return code === 'invalid_answer' || code === 'invalid_output'
    ? new ToolError(code, cause.message, { retryable: true })
    : new Error(cause.message, { cause: thrown });
}
