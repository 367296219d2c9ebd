import { type Failure, failureOf } from './failure.js';
import type { CallableModel, ModelRequest, ModelResponse, StreamPart } from './protocol.js';
import { readStream } from './read-stream.js';

const FIRST_DELAY_MS = 500;

/** A provider that asks for a longer wait than this has run out of quota, which the host should hear of. */
const LONGEST_DELAY_MS = 60_000;

export interface RequestOptions {
  readonly maxRetries: number;
  /** Makes the request a streaming one. */
  readonly onPart?: (part: StreamPart) => void;
  readonly onRetry: (failure: Failure, attempt: number, delayMs: number) => void;
}

/** One step of a model, with retries. Nothing of a failed attempt is kept, so none of its calls can run. */
export async function requestStep(
  model: CallableModel,
  request: ModelRequest,
  { maxRetries, onPart, onRetry }: RequestOptions,
): Promise<ModelResponse | Failure> {
  const signal = request.abortSignal;
  for (let attempt = 1; ; attempt++) {
    const result = await unlessAborted(tryOnce(model, request, onPart), signal);
    if (!result || signal?.aborted) return { message: 'aborted', retryable: false };
    if ('content' in result || !result.retryable || attempt > maxRetries) return result;

    const backoff = FIRST_DELAY_MS * 2 ** (attempt - 1) * (1 - Math.random() / 4);
    const delayMs = Math.max(0, Math.ceil(result.retryAfterMs ?? Math.min(backoff, LONGEST_DELAY_MS)));
    if (delayMs > LONGEST_DELAY_MS) return result;
    onRetry(result, attempt, delayMs);
    let timer: ReturnType<typeof setTimeout> | undefined;
    await unlessAborted(new Promise((resolve) => (timer = setTimeout(resolve, delayMs))), signal);
    clearTimeout(timer);
    if (signal?.aborted) return result;
  }
}

async function tryOnce(
  model: CallableModel,
  request: ModelRequest,
  onPart: RequestOptions['onPart'],
): Promise<ModelResponse | Failure> {
  let accepted = false;
  let shown = false;
  try {
    let response: ModelResponse;
    if (onPart) {
      const { stream } = await model.doStream(request);
      accepted = true;
      response = await readStream(stream, (part) => {
        request.abortSignal?.throwIfAborted();
        shown ||= part.type === 'text-delta' && !!part.delta;
        onPart(part);
      });
    } else response = await model.doGenerate(request);
    const { unified, raw } = response.finishReason;
    return unified === 'error'
      ? { message: `It stopped with ${raw ?? 'an error'}.`, retryable: !shown }
      : response;
  } catch (error) {
    const failure = failureOf(error, accepted);
    // Text that the host has shown cannot be taken back, and another attempt would repeat it.
    return shown ? { ...failure, retryable: false, isRefusal: false } : failure;
  }
}

/** Not every model heeds its signal. `work` must not reject. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  if (!signal) return work;
  return new Promise((resolve) => {
    const stop = (): void => resolve(undefined);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void work.then((value) => {
      signal.removeEventListener('abort', stop);
      resolve(value);
    });
  });
}
