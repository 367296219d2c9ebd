// The door for a run whose bodies are executed in other processes, as on Temporal.

import { Run, type RunSetup } from './run.js';
import { Session } from './session.js';
import type { Terms } from './terms.js';

export { invalidAnswer, readAnswer } from '../call/answers.js';
export { emit, emitEnd } from '../call/events.js';
export type { Executor, LocalExecutor } from '../call/executor.js';
export { type Admission, type Ending, failure, type JobControl } from '../call/job.js';
export type { Question, ReadAnswer } from '../call/job.js';
export { ASKING, NOT_FINISHED } from '../call/render.js';
export { isHandleList } from '../tool/inputs.js';
export { hasSameSafeguards, outgrown, type Version, versionOf } from './deploys.js';
export type { Threads } from './memory.js';
export { askerOf } from './planner.js';
export { ReleasedMemory, ReleasedScheduler } from './released-rules.js';
export type { Scope } from './session.js';
export { mayHoldText } from './untrusted.js';

/**
 * Begins a run that no toolbox of this process is behind, and that its caller keeps alive. The result opens a
 * session on it for each request.
 */
export function openRemote(
  setup: Omit<RunSetup, 'keeper' | 'isStored' | 'onUse'>,
): (terms: Terms) => Session {
  const run = new Run(setup);
  return (terms) => new Session(run, terms);
}
