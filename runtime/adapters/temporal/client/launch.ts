import {
  type ApplicationFailure,
  type Client,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { digest } from '../../../tokens.js';
import { bytesOf, LARGEST_PIECE, MAX_PAYLOAD_BYTES, split } from '../pieces.js';
import { REQUEST_INCOMPLETE, REQUEST_SIGNAL, type StartInput } from '../protocol.js';

/** The key in a workflow's memo of the digest of a request that comes in pieces. */
const MEMO = 'toolwright.request';

export interface Launch {
  readonly workflow: string;
  readonly id: string;
  readonly taskQueue: string;
  readonly terms: StartInput;
  readonly request: object;
}

/** Starts a run unless its id is taken. A large request that did not arrive whole can be sent again. */
export async function launch(client: Client, given: Launch, isAfterFailure = false): Promise<void> {
  const { workflow, id, taskQueue, terms, request } = given;
  const text = JSON.stringify(request);
  const pieces = bytesOf(text) > MAX_PAYLOAD_BYTES ? split(text, LARGEST_PIECE) : [];
  const memo = pieces[0] ? { [MEMO]: await digest(text) } : undefined;
  let handle: WorkflowHandle;
  try {
    handle = await client.workflow.start(workflow, {
      workflowId: id,
      taskQueue,
      memo,
      // A second run under one id would repeat its idempotency keys.
      workflowIdReusePolicy: isAfterFailure ? 'ALLOW_DUPLICATE_FAILED_ONLY' : 'REJECT_DUPLICATE',
      args: [{ ...(memo ? { requestPieces: pieces.length } : request), ...terms }],
    });
  } catch (thrown) {
    if (!(thrown instanceof WorkflowExecutionAlreadyStartedError)) throw thrown;
    handle = client.workflow.getHandle(id);
    const { status, type, memo: { [MEMO]: known } = {} } = await handle.describe();
    if (status.name === 'FAILED' && !isAfterFailure && (await neverBegan(handle)))
      return launch(client, given, true);
    // The pieces of two requests must never be mixed, and a run that lacks some would keep this caller waiting.
    if (type !== workflow || (known && known !== memo?.[MEMO]))
      throw new Error(`The id "${id}" is taken by another request. Send that one again, or use a new id.`);
    if (status.name !== 'RUNNING' || !known) return;
  }
  try {
    for (const [at, piece] of pieces.entries()) await handle.signal(REQUEST_SIGNAL, at, piece);
  } catch (thrown) {
    // The run had the other pieces from an earlier try, and has ended.
    if (!(thrown instanceof WorkflowNotFoundError)) throw thrown;
  }
}

function neverBegan(handle: WorkflowHandle): Promise<boolean> {
  return handle.result().then(
    () => false,
    ({ cause }: { cause?: ApplicationFailure }) => cause?.type === REQUEST_INCOMPLETE,
  );
}
