import { messageOf } from '../../errors.js';

/** A failed request to a model. It keeps nothing of the request, which an SDK's own errors carry whole. */
export interface Failure {
  readonly message: string;
  readonly statusCode?: number;
  readonly retryable: boolean;
  /** The provider or its SDK objected to something in the request. */
  readonly isRefusal?: boolean;
  /** It objected to the request's size. */
  readonly isFull?: boolean;
  /** What the provider asked for. */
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
  /context.(length|window|size|limit)|too (long|large|many (tokens|images))|prompt length|token count/i;

/** `accepted`: the provider had begun to answer, so there was nothing wrong with the request. */
export function failureOf(thrown: unknown, accepted: boolean): Failure {
  const { name, error, cause, statusCode, isRetryable, responseHeaders }: ProviderError = Object(thrown);
  const refused = statusCode !== undefined && statusCode >= 400;
  const text = messageOf(error ?? thrown);
  // A rate limit may speak of tokens too, and passes by itself.
  const isFull = statusCode === 413 || (statusCode !== 429 && FULL.test(text));
  return {
    message: accepted ? `The stream broke: ${text}` : text,
    statusCode: refused ? statusCode : undefined,
    retryable:
      !isFull &&
      (refused
        ? [408, 409, 429].includes(statusCode) || statusCode >= 500
        : accepted || isRetryable === true),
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
