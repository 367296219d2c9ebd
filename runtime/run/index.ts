// The door to running tools. Agents and adapters import this file, and nothing else of `run/` or `call/`.

// A toolbox's core opens sessions, which take calls and answers and tell each call's status.
export { showEnding } from '../call/events.js';
export { callPlainly } from '../call/kernel.js';
export { ToolGraph } from '../tool/graph.js';
export type { CallStatus } from './call-status.js';
export { CORE, Core, coreOf, type SessionOptions } from './core.js';
export { historyOf, type RunHistory } from './history.js';
export { unknownRun } from './ledger.js';
export { holding, type LockKey, refuseOwnLock } from './locks.js';
export type { PlannedCall } from './run.js';
export type { Scope } from './session.js';
export type { Session, TurnOptions } from './session.js';
export type { Delegated, Delegation, Terms } from './terms.js';

// What a model is told of tools and of their results.
export type { ToolCall } from '../call/admit.js';
export { isHandleList, RESULT_HANDLE } from '../tool/inputs.js';
export { definitionOf, definitionsOf, type ToolDefinition } from '../call/definitions.js';
export { render, type Renderable, type Rendered, textOf, withHandle } from '../call/render.js';
export type { Media } from '../secrets/blobs.js';
export { defineOffer, type Offer, type OfferCall, Offering, offeringOf } from './offer.js';
export type { OfferOption, OfferParts } from './offer.js';

// For a call of a loop that is not ours.
export { begin, mayAsk, openAlone, prolongHandles, reopenAlone, shownOf, tryPlainly } from './alone.js';
export type { Host, Shown, Underway } from './alone.js';
export { digest, randomToken } from './handles.js';
export { DISPOSABLE, isUnknownRun } from './ledger.js';

// For an agent or a script that works for a call.
export { answersFor, expose, labelOfWork, nestedJournals, nestedSessions } from './nesting.js';
export { addToThread, askerOf, callsOfTool, lastTurnOf, refuse } from './planner.js';
export { delegateTo } from './nesting.js';
export { openCopy, openNested, openRemote } from './nesting.js';
export { noteWrite, writesNoted, writesOf } from './scripts.js';
export { bequeath, openScript } from './scripts.js';
export { isScript, mayHoldText, RUN_CODE } from './untrusted.js';

// For a run whose bodies are executed in other processes.
export { checkGrants } from '../call/admit.js';
export { invalidAnswer, readAnswer } from '../call/answers.js';
export { AROUND, type Around, emit, emitEnd } from '../call/events.js';
export type { Executor, LocalExecutor } from '../call/executor.js';
export { failure, unknownOutcome } from '../call/job.js';
export type { Admission, Ending, Job, JobControl, Question, ReadAnswer } from '../call/job.js';
export { unknownTool } from '../call/admit.js';
export { checkCounts } from '../call/kernel.js';
export { hasSameSafeguards, outgrown, type Version, versionOf } from './deploys.js';
export type { Threads } from './memory.js';
export { ReleasedMemory, ReleasedScheduler } from './released-rules.js';
