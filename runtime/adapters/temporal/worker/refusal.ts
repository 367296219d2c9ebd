import { ApplicationFailure } from '@temporalio/activity';
import { BLOCKED } from '../protocol.js';

/** A failure that is already redacted. */
export class Refusal extends ApplicationFailure {
  constructor(message: string, type = BLOCKED) {
    super(message, type, true);
  }
}
