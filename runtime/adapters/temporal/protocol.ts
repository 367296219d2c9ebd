// What clients, workflows and activities say to each other. All of it is redacted JSON and ends up in
// histories, which outlive a deploy: a released version never changes meaning.

import type { Usage } from '../../agent-events.js';
import type { Omits } from '../../agent/history.js';
import type { Message, ModelRequest } from '../../agent/model/protocol.js';
import type { Answer } from '../../agent/output.js';
import type { Step } from '../../agent/step.js';
import type { History } from '../../agent/thread.js';
import type { Interrupt, Outcome } from '../../host.js';
import type { ManifestTool } from '../../manifest.js';
import type { Job, Terms } from '../../run/index.js';
import type { Admission, Ending, Question, ReadAnswer, Version } from '../../run/remote.js';
import type { Fields } from '../../schema/kinds.js';
import type { Json, JsonSchema } from '../../schema/schema.js';
import type { Mark, Sealed } from '../../secrets/sealed.js';
import type { Edge } from '../../tool/graph.js';
import type { Permissions } from '../../tool/permissions.js';

export const PROTOCOL_VERSION = 1;

export const RUN_WORKFLOW = 'toolwrightRun';
export const AGENT_WORKFLOW = 'toolwrightAgent';
/** The name must not begin with `toolwright`, since 0.1.0 lists every such workflow as a run. */
export const LOCK_WORKFLOW = 'holdToolwrightTurn';
export const WAIT_UPDATE = 'toolwright.wait';
export const RESUME_UPDATE = 'toolwright.resume';
export const DECIDE_UPDATE = 'toolwright.decide';
export const STATE_QUERY = 'toolwright.state';
export const FORM_QUERY = 'toolwright.form';
export const PAGE_QUERY = 'toolwright.page';
/** Takes a position and a piece of the request's text. */
export const REQUEST_SIGNAL = 'toolwright.request';
/** Takes the id of an activity whose write timed out, and the result that the write has had since. */
export const LATE_SIGNAL = 'toolwright.late';

/** The type of a failure that did nothing, and that trying again at once would not cure. */
export const BLOCKED = 'ToolwrightBlocked';

/** The detail of such a failure if a model's provider has refused the request itself. */
export const REFUSED = 'refused';

/** The type of a failure that did nothing, as a value that it was sent in pieces is not in the worker's store. */
export const PIECES_MISSING = 'ToolwrightPiecesMissing';

/** The type of the failure of a run whose request never arrived whole. Its id may be used again. */
export const REQUEST_INCOMPLETE = 'ToolwrightRequestIncomplete';

/** Which run an activity works for. */
export interface RunIdentity {
  /** The workflow's id. */
  readonly id: string;
  readonly threadId?: string;
}

/** The first argument of every activity. */
export interface Envelope extends RunIdentity {
  /** The workflow made up the thread's id. */
  readonly isUnnamed?: boolean;
  /** A larger result must come back in pieces. Defaults to what a payload holds. */
  readonly maxResultBytes?: number;
}

/** How long a run's activities may take, in milliseconds. */
export interface ActivityLimits {
  /** For one attempt. Defaults to an hour. */
  readonly timeout?: number;
  /** The silence after which a worker counts as lost. Defaults to 30 seconds. */
  readonly heartbeatTimeout?: number;
  /** For activities that are safe to repeat. Defaults to 5. */
  readonly maxAttempts?: number;
}

/** What the Temporal server allows one workflow. The defaults are Temporal's. */
export interface ServerLimits {
  /** `limit.historySize.error`. Defaults to 50 MiB. */
  readonly historyBytes?: number;
  /** `limit.historyCount.error`. Defaults to 51,200. */
  readonly historyEvents?: number;
  /** `limit.numPendingActivities.error`. Defaults to 2,000. */
  readonly pendingActivities?: number;
}

export interface WireCall {
  readonly tool: string;
  readonly args?: unknown;
  /** Where `args` held a private value or a `Date`. */
  readonly marks?: readonly Mark[];
  readonly useResults?: readonly string[];
  readonly id?: string;
}

export interface StartInput {
  readonly version?: number;
  readonly threadId?: string;
  readonly dryRun?: boolean;
  readonly answeredBy?: string;
  readonly grants?: Permissions;
  readonly maxConcurrency?: number;
  readonly activities?: ActivityLimits;
  readonly serverLimits?: ServerLimits;
  /** The request was too large for the input, and its JSON text follows in this many signals. */
  readonly requestPieces?: number;
  /** Whoever started it can fetch an outcome's pages. */
  readonly canPage?: boolean;
}

export interface RunRequest {
  readonly calls: readonly WireCall[];
}

export interface AgentRequest {
  readonly prompt: string;
  /** Present if the prompt is more than text. `prompt` is then the text of the last. */
  readonly messages?: readonly Message[];
  /** The JSON Schema that the answer must fit. */
  readonly output?: Fields;
  readonly forceFinalTool?: boolean;
}

export interface ResumeInput {
  readonly answers?: Readonly<Record<string, Json>>;
  /** By interrupt id, where an answer held a private value or a `Date`. */
  readonly marks?: Readonly<Record<string, readonly Mark[]>>;
  readonly answeredBy?: string;
}

/** The host's word on a call that is `outcome_unknown`. It has one of `retry`, `error` and `output`. */
export interface Decision {
  readonly callId: string;
  readonly retry?: true;
  readonly error?: string;
  /** Empty for a tool that returned nothing. */
  readonly output?: Partial<Sealed>;
}

/** An outcome as JSON, with what it takes to bring back its `Date`s, `URL`s and plans. */
export interface WireOutcome extends Outcome {
  readonly marks?: readonly Mark[];
  /** The positions of the calls whose output is a `DryRunOutcome`. */
  readonly plans?: readonly number[];
  /** The agent's `result` is a `DryRunOutcome`. */
  readonly isPlan?: true;
  /** Why the agent could not ask its model again. */
  readonly failure?: string;
  /** It was too large. This one is a stand-in without calls, and the real one's JSON is fetched page by page. */
  readonly pages?: { readonly key: number; readonly count: number };
}

export interface WireState {
  readonly agent?: string;
  readonly threadId?: string;
  readonly isBusy: boolean;
  readonly blocked?: string;
  /** The last outcome. While the run is busy, it has the questions that are open now. */
  readonly outcome: WireOutcome;
}

/** A question, and the type of the parameter that it fills. */
export interface Form {
  readonly question: Omit<Question, 'id'>;
  readonly schema: JsonSchema;
  /** The tool or the toolbox has a handler for it. */
  readonly isHandled?: boolean;
}

export interface ToolFacts {
  readonly entry: ManifestTool;
  readonly forms: readonly Form[];
  /** For a call without arguments, which is what the scheduler adds. */
  readonly bare: Admission;
  /** It has an `approvalPrompt`. */
  readonly writesPrompt?: true;
}

/** The manifest data that one turn needs, and the verdict on each call's arguments. */
export interface Plan {
  readonly tools: readonly ToolFacts[];
  readonly edges: readonly (readonly [string, readonly Edge[]])[];
  /** Empty for a tool that does not exist. */
  readonly admissions: readonly Admission[];
  readonly grants: number;
  readonly approve: boolean;
  readonly untrusted?: Terms['untrusted'];
  readonly approvalTtlMs?: number;
  /** The toolbox has an `onInterrupt`. */
  readonly hasHandler: boolean;
  readonly maxConcurrency?: number;
  readonly maxResultChars?: number;
  /** Changes each time the run's thread is deleted. */
  readonly deletion?: Json;
}

/** What an agent's loop needs to know. Its instructions, settings and schemas stay with the workers. */
export interface Brief {
  /** The agent's tools, as the plan of a turn without calls. */
  readonly plan: Plan;
  readonly prompt: string;
  readonly messages?: readonly Message[];
  readonly name: string;
  /** The workflow's own information has a made-up one in a replay. */
  readonly taskQueue: string;
  readonly maxSteps?: number;
  readonly maxHistory?: number;
  readonly always: readonly ManifestTool[];
  readonly final?: ManifestTool;
  readonly reevaluates: boolean;
}

export interface AgentOperations {
  brief(prompt: string, grants: number, messages?: readonly Message[]): Brief;
  history(): Omit<History, 'past'>;
  /** With `addsHistory` the prompt has only the run's own messages, and the worker reads the thread's. */
  model(
    step: number,
    grants: number,
    request: Pick<ModelRequest, 'prompt' | 'toolChoice'> &
      Pick<AgentRequest, 'output'> & { readonly usage?: Usage; readonly omits?: Omits },
    addsHistory?: boolean,
  ): Step | 'stopped';
  readOutput(output: Fields, text: string): Answer;
}

/** A write took longer than its `timeoutMs`. If it does end, a signal names this activity. */
export interface TimedOut {
  readonly timedOut: string;
}

/** The version of a tool that a run knows. */
export interface Contract extends Version {
  readonly tool: string;
}

/** Each is registered as `toolwright.<name>`, and takes an `Envelope` first. */
export interface Operations {
  plan(calls: readonly WireCall[]): Plan;
  /**
   * Gives the facts of these tools and their producers, if a tool that the run knows has changed. It refuses one of
   * `contracts` that is gone, unless a person only declines.
   */
  verify(contracts: readonly Contract[], onlyDeclines?: boolean, known?: readonly Contract[]): Plan | null;
  check(contract: Contract, job: Job): Ending | null;
  /** Whether two results are equal in all that the parameter `arg` declares. */
  compare(contract: Contract, arg: string, a: Sealed, b: Sealed): boolean;
  needsApproval(contract: Contract, job: Job): boolean;
  checkPreconditions(contract: Contract, job: Job, isAsking: boolean): Ending | null;
  approvalPrompt(contract: Contract, job: Job): string | null;
  /** Reads an approval that has other arguments. */
  readEdit(contract: Contract, question: Question, answer: Sealed): ReadAnswer;
  /** `isPreview` marks the dry run that gives an approval its plan. */
  execute(contract: Contract, job: Job, isPreview: boolean, shared?: SharedWrite): Ending | TimedOut;
  /** With `isLeft` the handler gave no answer. */
  ask(
    contract: Contract,
    question: Question,
    interrupt: Sealed,
  ): ReadAnswer & { readonly thrown?: string; readonly isLeft?: true };
  settle(contract: Contract, decision: Decision): Ending;
  readThread(threadId: string, list: string, last?: number): readonly Json[];
  appendToThread(
    threadId: string,
    list: string,
    items: readonly Json[],
    keep: number,
    writer?: ThreadWriter,
  ): null;
  /** Gives the piece's key. */
  keepPiece(text: string): string;
  readPiece(key: string): string;
}

/** What a run knew of its thread when it began. */
export type ThreadWriter = Pick<Plan, 'deletion'>;

/** Says that the run's thread shows a write as unfinished, and is to get its result from the worker. */
export type SharedWrite = ThreadWriter & Pick<Ending, 'edited'>;

export function activityName(operation: string): string {
  return `toolwright.${operation}`;
}

export function isPassword({ inputType }: Pick<Interrupt, 'inputType'>): boolean {
  return inputType === 'password';
}

/** JSON has no `Infinity`. */
export function toCount(count: number | undefined): number | undefined {
  return count === Infinity ? Number.MAX_SAFE_INTEGER : count;
}
