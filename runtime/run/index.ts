// The door to running tools. Agents and adapters import this file, and nothing else of `run/` or `call/`.

// A toolbox's core opens sessions, which take calls and answers and tell each call's status.
export { CallStatus } from './call-status.js';
export { CORE, Core, coreOf, type SessionOptions } from './core.js';
export { DISPOSABLE, isUnknownRun } from './ledger.js';
export type { PlannedCall } from './planning.js';
export { captureScope, type Scope } from './scope.js';
export type { Session, TurnOptions } from './session.js';
export type { Delegated, Delegation, Terms } from './terms.js';
export { ToolGraph } from './tool-graph.js';

// What a model is told of tools and of their results.
export { isHandleList, USE_RESULTS } from '../call/admit.js';
export { definitionOf, definitionsOf, type ToolDefinition } from './definitions.js';
export { defineOffer, type Offer, type OfferCall, Offering } from './offer.js';
export type { OfferOption, OfferParts, OfferView } from './offer.js';
export { referenceRule } from './references.js';
export type { Media } from '../secrets/blobs.js';
export { render, type Rendered, RESULT_HANDLE, textOf, withHandle } from './render.js';

// For a protocol with no lasting invocation, and for an agent that works for another.
export {
  answersFor,
  expose,
  hasNested,
  labelOfWork,
  nestedJournals,
  openCopy,
  nestedSessions,
  openNested,
} from './nesting.js';
export { bequeath, openScript, scriptOf } from './scripts.js';
export { isScript, mayHoldText, RUN_CODE } from './untrusted.js';
export { expectsApproval } from './forecast.js';
export { type KeptCall, mayBeUntrusted, keptOf, type PastCall, type PastTurn, replay } from './replay.js';

// For a run whose bodies are executed in other processes.
export { readAnswer } from '../call/answers.js';
export type { JobControl } from '../call/control.js';
export { AROUND, type Around, emit, emitEnd } from '../call/events.js';
export type { Executor, LocalExecutor } from '../call/executor.js';
export { failure, unknownOutcome } from '../call/job.js';
export type { Admission, Ending, Job, Question, ReadAnswer, Result } from '../call/job.js';
export { unknownTool } from './nearest.js';
export { checkCounts } from './option-checks.js';
export { checkGrants } from './planning.js';
export { openRemote } from './remote.js';
export type { Threads } from './thread-results.js';
