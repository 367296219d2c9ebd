// One request to a model: its retries, the reading of its stream, and what its failure means.

import { sleep, unlessAborted } from '../../abortable.js';
import { messageOf } from '../../errors.js';
import type {
  CallableModel,
  Content,
  Finish,
  ModelRequest,
  ModelResponse,
  ProviderData,
  StreamPart,
} from './protocol.js';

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
    const result = await unlessAborted(() => tryOnce(model, request, onPart), signal);
    if (!result || signal?.aborted) return { message: 'aborted', retryable: false };
    if ('content' in result || !result.retryable || attempt > maxRetries) return result;

    const backoff = FIRST_DELAY_MS * 2 ** (attempt - 1) * (1 - Math.random() / 4);
    const delayMs = Math.max(0, Math.ceil(result.retryAfterMs ?? Math.min(backoff, LONGEST_DELAY_MS)));
    if (delayMs > LONGEST_DELAY_MS) return result;
    onRetry(result, attempt, delayMs);
    await sleep(delayMs, signal);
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
    return shown ? { ...failure, retryable: false, isRefusal: false, isUnclear: false } : failure;
  }
}

interface OpenText {
  readonly type: 'text' | 'reasoning';
  text: string;
  providerMetadata?: ProviderData;
}

/** Gathers a stream into what `doGenerate` would have given. Throws unless the model finished. */
async function readStream(
  stream: ReadableStream<StreamPart>,
  onPart: (part: StreamPart) => void,
): Promise<ModelResponse> {
  const content: Content[] = [];
  const open = new Map<string, OpenText>();
  let finish: Finish | undefined;

  for await (const part of stream) {
    if (part.type === 'error') throw part.error;
    onPart(part);
    if (part.type === 'finish') finish = part;
    else if (part.type === 'tool-call' || part.type === 'custom' || part.type === 'file') content.push(part);
    else {
      const [type, stage] = part.type.split('-');
      if ((type !== 'text' && type !== 'reasoning') || stage === 'file') continue;
      const key = type + part.id;
      let text = open.get(key);
      if (!text) {
        text = { type, text: '' };
        open.set(key, text);
        content.push(text);
      }
      text.text += part.delta ?? '';
      // A provider's signature arrives in the metadata of the last delta, so the latest metadata is kept.
      text.providerMetadata = part.providerMetadata ?? text.providerMetadata;
      if (stage === 'end') open.delete(key);
    }
  }

  // When a connection closes early a v4 SDK says `interrupted`, and a v3 one makes up a finish with no reason.
  const { unified, raw }: { unified?: string; raw?: string } = finish?.finishReason ?? {};
  if (!finish || unified === 'interrupted' || (unified === 'other' && !raw))
    throw new Error('it ended early.');
  return { content, finishReason: finish.finishReason, usage: finish.usage };
}

/** A failed request to a model. It keeps nothing of the request, which an SDK's own errors carry whole. */
export interface Failure {
  readonly message: string;
  readonly statusCode?: number;
  readonly retryable: boolean;
  /** The provider or its SDK objected to something in the request. */
  readonly isRefusal?: boolean;
  /** It may be an outage or an objection. Some servers answer a file that they cannot read with 404 or 500. */
  readonly isUnclear?: boolean;
  /** The provider objected to the request's size. */
  readonly isFull?: boolean;
  /** How long the provider asked us to wait. */
  readonly retryAfterMs?: number;
}

/** The fields of the AI SDK's `APICallError`. An error inside a stream is a plain object with fewer. */
interface ProviderError {
  readonly name?: string;
  readonly error?: unknown;
  /** A gateway's error has the headers here. */
  readonly cause?: ProviderError;
  readonly statusCode?: number;
  readonly isRetryable?: boolean;
  readonly responseHeaders?: Readonly<Record<string, string>>;
}

/** How providers and local servers say that a request is too large for the model. */
const FULL =
  /context.(length|window|size|limit)|too (long|large|many (tokens|images)|much media)|(prompt|input|model|reduce the) length|token count|model token limit|tokens \+ |max_tokens must be at least 1, got -/i;

/** With `accepted` the provider had begun to answer, so there was nothing wrong with the request. */
function failureOf(thrown: unknown, accepted: boolean): Failure {
  const { name, error, cause, statusCode, isRetryable, responseHeaders }: ProviderError = Object(thrown);
  const refused = statusCode !== undefined && statusCode >= 400;
  const text = messageOf(error ?? thrown);
  // A rate limit may speak of tokens too, and passes by itself, unless this one request exceeds it.
  const isFull = statusCode === 413 || (statusCode === 429 ? /request too large/i : FULL).test(text);
  const retryable = refused
    ? [408, 409, 429].includes(statusCode) || statusCode >= 500
    : accepted || isRetryable === true;
  return {
    message: accepted ? `The stream broke: ${text}` : text,
    statusCode: refused ? statusCode : undefined,
    retryable: retryable && !isFull,
    isUnclear: !retryable || accepted || statusCode === 500,
    isFull,
    isRefusal:
      isFull ||
      (!accepted && ([400, 415, 422].includes(statusCode!) || /^AI_(Unsupported|InvalidPrompt)/.test(name!))),
    retryAfterMs: retryAfterOf(responseHeaders ?? cause?.responseHeaders),
  };
}

/** `Retry-After` holds seconds or a date. */
function retryAfterOf(headers: Readonly<Record<string, string>> = {}): number | undefined {
  const after = headers['retry-after'] ?? '';
  return [
    Number(headers['retry-after-ms'] || NaN),
    Number(after || NaN) * 1000,
    Date.parse(after) - Date.now(),
  ].find(Number.isFinite);
}
