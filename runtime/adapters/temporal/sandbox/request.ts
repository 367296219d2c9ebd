import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  setHandler,
} from '@temporalio/workflow';
import { PARTIAL_REQUEST_MS } from '../../../stores/lifetimes.js';
import { REQUEST_INCOMPLETE, REQUEST_SIGNAL, type StartInput } from '../protocol.js';
import type { Workers } from './workers.js';

/** What the client asks for: the input itself, or what follows it in pieces. Nothing if the run is cancelled first. */
export async function requestOf<Request>(
  input: StartInput & Partial<Request>,
  workers: Workers,
): Promise<Request | undefined> {
  const count = input.requestPieces;
  if (!count) return input as Request;
  const pieces = new Map<number, string>();
  setHandler(defineSignal<[number, string]>(REQUEST_SIGNAL), (at, text) => void pieces.set(at, text));
  await CancellationScope.nonCancellable(() =>
    condition(() => pieces.size === count || workers.isStopped, PARTIAL_REQUEST_MS),
  );
  if (workers.isStopped) return undefined;
  if (pieces.size < count)
    throw ApplicationFailure.nonRetryable(
      'The client did not send the whole request. Nothing has run.',
      REQUEST_INCOMPLETE,
    );
  return JSON.parse(Array.from({ length: count }, (_, at) => pieces.get(at)).join('')) as Request;
}
