import { ApplicationFailure } from '@temporalio/activity';
import type { Core } from '../../../run/index.js';
import type { JobControl, LocalExecutor } from '../../../run/remote.js';
import { BLOCKED, type RunIdentity } from '../protocol.js';

/** What one activity works with. The executor has its run's private data. */
export interface ActivityContext extends Omit<JobControl, 'isPreview'> {
  readonly run: RunIdentity;
  readonly isUnnamed?: boolean;
  readonly core: Core;
  readonly executor: LocalExecutor;
}

export type Implementations<All> = {
  readonly [Name in keyof All]: All[Name] extends (...args: infer Args) => infer Value
    ? (context: ActivityContext, ...args: Args) => Value | Promise<Value>
    : never;
};

/** A failure that did nothing, is already redacted, and is not tried again until the run is resumed. */
export class Refusal extends ApplicationFailure {
  constructor(message: string, type = BLOCKED, details?: unknown[]) {
    super(message, type, true, details);
  }
}
