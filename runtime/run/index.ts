// The door to running tools, for toolboxes, agents and adapters. There are two more, which a program loads only with
// an adapter that needs them: `alone.ts` for the calls of a loop that is not ours, and `remote.ts` for Temporal.

// A toolbox's core opens sessions, which take calls and answers and tell each call's status.
export { checkGrants, type ToolCall, unknownTool } from '../call/admit.js';
export { AROUND, type Around, showEnding } from '../call/events.js';
export { aborted, type Job, unknownOutcome } from '../call/job.js';
export { callPlainly, checkCounts } from '../call/kernel.js';
export { ToolGraph } from '../tool/graph.js';
export type { CallStatus } from './call-status.js';
export { CORE, Core, coreOf, type SessionOptions } from './core.js';
export { FinalCalls } from './final-calls.js';
export { historyOf, type RunHistory } from './history.js';
export { DISPOSABLE, isUnknownRun, unknownRun } from './ledger.js';
export { holding, type LockKey, refuseOwnLock } from './locks.js';
export type { PlannedCall } from './run.js';
export type { Session, TurnOptions } from './session.js';
export type { Delegated, Delegation, Terms } from './terms.js';

// What a model is told of tools and of their results.
export { definitionOf, definitionsOf, type ToolDefinition } from '../call/definitions.js';
export { render, type Renderable, type Rendered, textOf, withHandle } from '../call/render.js';
export type { Media } from '../secrets/blobs.js';
export { RESULT_HANDLE } from '../tool/inputs.js';
export { defineOffer, type Offer, type OfferCall, Offering, offeringOf } from './offer.js';
export type { OfferOption, OfferParts } from './offer.js';

// For an agent or a script that works for a call.
export { answersFor, delegateTo, expose, labelOfWork } from './nesting.js';
export { nestedJournals, nestedSessions, openCopy, openNested } from './nesting.js';
export { addToThread, callsOfTool, lastTurnOf, questionsOf, refuse } from './planner.js';
export { alongside, checkRequest, endedAsking, onLeave } from './planner.js';
export { bequeath, openScript } from './nesting.js';
export { isScript, RUN_CODE, untrustedToolsOf } from './untrusted.js';
export { delegates, howOf, isWrite, lineOf, reportedWrites } from './write-notes.js';
export { withoutArgs, WriteNotes, writesNoted, writesOf } from './write-notes.js';
