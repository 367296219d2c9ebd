import { messageOf } from '../../errors.js';

/** A failed request to a model. It keeps nothing of the request, which an SDK's own errors carry whole. */
export interface Failure {
  readonly message: string;
  readonly statusCode?: number;
  readonly retryable: boolean;
  /** What the provider asked for. */
  readonly retryAfterMs?: number;
}

/** The fields of the AI SDK's `APICallError`. An error inside a stream is a plain object with fewer. */
interface ProviderError {
  readonly error?: unknown;
  readonly statusCode?: number;
  readonly isRetryable?: boolean;
  readonly responseHeaders?: Readonly<Record<string, string>>;
}

/** `accepted`: the provider had begun to answer, so there was nothing wrong with the request. */
export function failureOf(thrown: unknown, accepted: boolean): Failure {
  const { error, statusCode, isRetryable, responseHeaders }: ProviderError = Object(thrown);
  const refused = statusCode !== undefined && statusCode >= 400;
  const text = messageOf(error ?? thrown);
  return {
    message: accepted ? `The stream broke: ${text}` : text,
    statusCode: refused ? statusCode : undefined,
    retryable: refused
      ? statusCode === 408 || statusCode === 429 || statusCode >= 500
      : accepted || isRetryable === true,
    retryAfterMs: retryAfterOf(responseHeaders),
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
