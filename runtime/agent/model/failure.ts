import { messageOf } from '../../errors.js';

/** A failed request to a model. It keeps nothing of the request, which an SDK's own errors carry whole. */
export interface Failure {
  readonly message: string;
  readonly statusCode?: number;
  readonly retryable: boolean;
  /** The provider or its SDK objected to something in the request. */
  readonly isRefusal?: boolean;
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

/** `accepted`: the provider had begun to answer, so there was nothing wrong with the request. */
export function failureOf(thrown: unknown, accepted: boolean): Failure {
  const { name, error, cause, statusCode, isRetryable, responseHeaders }: ProviderError = Object(thrown);
  const refused = statusCode !== undefined && statusCode >= 400;
  const text = messageOf(error ?? thrown);
  return {
    message: accepted ? `The stream broke: ${text}` : text,
    statusCode: refused ? statusCode : undefined,
    retryable: refused
      ? [408, 409, 429].includes(statusCode) || statusCode >= 500
      : accepted || isRetryable === true,
    isRefusal:
      !accepted && (statusCode === 400 || statusCode === 422 || name === 'AI_UnsupportedFunctionalityError'),
    retryAfterMs: retryAfterOf(responseHeaders ?? cause?.responseHeaders),
  };
}

/** `Retry-After` holds seconds or a date. */
function retryAfterOf(headers: Readonly<Record<string, string>> = {}): number | undefined {
  const after = headers['retry-after'] ?? '';
  return [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
  ].find(Number.isFinite);
}
