import type { Failure } from './model/failure.js';
import type { Reply } from './options.js';

/** A model could not be reached, refused a request or broke off, and retrying did not help. */
export class ModelError extends Error {
  override name = 'ModelError';
  /** The HTTP status, if the provider refused. */
  readonly statusCode: number | undefined;
  /** The invocation until then: its calls have taken effect. */
  readonly reply: Reply;

  constructor({ message, statusCode }: Pick<Failure, 'message' | 'statusCode'>, reply: Reply) {
    super(message);
    this.statusCode = statusCode;
    this.reply = reply;
  }
}
