// What a host passes to a toolbox and gets back.

import type { AgentEvent } from './agent-events.js';
import type { CallError } from './errors.js';
import type { Choice, InputType } from './manifest.js';
import type { DryRunOutcome } from './tool/dry-run.js';
import type { Permissions } from './tool/permissions.js';
import type { DynamicTool } from './tool/registered-tool.js';

/**
 * A parameter of this type is hidden from the model and filled by the runtime.
 * @toolwright ToolContext
 */
export interface ToolContext<Locals = unknown> {
  /** Aborts when the run does, or the tool's `timeoutMs` has passed. */
  readonly signal: AbortSignal;
  readonly callId: string;
  /** Unique to this call, and the same after a resume or a restart. */
  readonly idempotencyKey: string;
  readonly threadId: string | undefined;
  readonly dryRun: boolean;
  /** What the request gave as `locals`. */
  readonly locals: Locals;
  /** Tells listeners and MCP clients how far the call has come. */
  readonly progress: (progress: Progress) => void;
}

/** How far a call has come. */
export interface Progress {
  readonly done?: number;
  readonly total?: number;
  readonly message?: string;
}

/** A call to make. */
export interface CallRequest {
  /** A name, a function tool, a class tool or a dynamic tool. */
  readonly tool:
    string | DynamicTool | ((...args: never[]) => unknown) | (abstract new (...args: never[]) => unknown);
  /** An object or JSON text. */
  readonly args?: unknown;
  /** Handles, such as `ORDERS_lookup#2`, that pick among a producer's results. */
  readonly useResults?: readonly string[];
  /** The call's id in the outcome, events and hooks. Defaults to its handle. */
  readonly id?: string;
}

/** What became of one call. */
export interface CallOutcome {
  readonly id: string;
  readonly tool: string;
  readonly status: 'ok' | 'error' | 'skipped' | 'waiting';
  /** Redacted. A refused call has what it was sent, which may be any text, unless that is over 100 kB. */
  readonly args?: unknown;
  /** With `invalid_output`, the declared fields of what the tool returned. */
  readonly output?: unknown;
  readonly error?: CallError;
  /** The `answeredBy` of its approval. */
  readonly approvedBy?: string;
}

/** What the host has found out about a call that is `outcome_unknown`: its result, or why it failed. */
export type Settlement = { readonly output: unknown } | { readonly error: string };

/** A question for a person. */
export interface Interrupt {
  readonly id: string;
  readonly kind: 'input' | 'approval';
  readonly tool: string;
  readonly callId: string;
  /** Of an input: the parameter that it fills. */
  readonly arg?: string;
  readonly prompt: string;
  readonly inputType: InputType;
  readonly choices?: readonly Choice[];
  /** It may be left unanswered. */
  readonly optional?: true;
  /** Why the last answer was refused. */
  readonly error?: CallError;
  /** Of an approval: the arguments that it is bound to. */
  readonly args?: Readonly<Record<string, unknown>>;
  /** Of an approval: what tools, agents and people gave for hidden parameters, if anything. */
  readonly injected?: Readonly<Record<string, unknown>>;
  /** Of an approval, where the tool can dry-run. */
  readonly plan?: DryRunOutcome;
  /** Of an approval: the untrusted tools whose text the model had read when it asked for the call. */
  readonly untrusted?: readonly string[];
  /** Of an approval under `approvalTtlMs`: when it lapses, as an ISO date-time. */
  readonly expiresAt?: string;
}

/** Answers a question, at once or with a promise. With `undefined` the run pauses, or an optional question is skipped. */
export type InterruptHandler = (prompt: string, request: Interrupt) => unknown;

/** What became of one turn. */
export interface Outcome {
  /** The invocation's id, which `resume` takes. */
  readonly id: string;
  readonly status: 'completed' | 'failed' | 'paused';
  /** The requested calls in their order, then those that the runtime added. */
  readonly calls: readonly CallOutcome[];
  readonly interrupts: readonly Interrupt[];
}

/** What a hook is told, redacted. */
export interface HookPayload {
  readonly stage: 'before' | 'after';
  readonly tool: string;
  readonly callId: string;
  readonly args: Readonly<Record<string, unknown>>;
  readonly result?: unknown;
  readonly error?: CallError;
}

/** Observes a call. It is awaited, and cannot change or fail the call. */
export type ToolHook = (payload: HookPayload) => unknown;

/** The call that a middleware wraps. */
export interface MiddlewareCall extends Pick<ToolContext, 'locals' | 'threadId'> {
  readonly tool: string;
  readonly callId: string;
  /** A redacted copy: changing it changes no call. */
  readonly args: Readonly<Record<string, unknown>>;
  /** The body is only asked for a plan, in a dry run or for an approval. */
  readonly dryRun?: true;
}

/** Wraps a tool's body, which `next` enters. What it returns or throws counts as the body's. */
export type Middleware = (call: MiddlewareCall, next: () => Promise<unknown>) => unknown;

/** An answer to an approval that says more than yes or no. */
export interface ApprovalAnswer {
  readonly approve: boolean;
  /** Why not. The model is told. */
  readonly reason?: string;
  /** Replace all the model's arguments, and are checked like them. */
  readonly args?: Readonly<Record<string, unknown>>;
  /** Approves the tool's later calls in this thread too, except under the untrusted rule. */
  readonly always?: boolean;
}

/** Answers by the id of their interrupt. An approval takes yes or no, or an `ApprovalAnswer`. */
export type Answers = Readonly<Record<string, unknown>>;

interface CallEvent {
  readonly runId: string;
  readonly callId: string;
  readonly tool: string;
}

interface CallEnd extends CallEvent, Pick<CallOutcome, 'status' | 'args' | 'output' | 'error'> {
  readonly type: 'call_end';
  /** What the tool threw. */
  readonly cause?: unknown;
}

/** What `onEvent` is told, redacted. Every call has one `call_end`; a `call_start` means its body is entered. */
export type ToolEvent =
  | (CallEvent & { readonly type: 'call_start'; readonly args: Readonly<Record<string, unknown>> })
  | CallEnd
  /** `output` is what an async generator yielded, if that fits the tool's result type. */
  | (CallEvent & Progress & { readonly type: 'progress'; readonly output?: unknown })
  | AgentEvent
  | (CallEvent & { readonly type: 'interrupt'; readonly interrupt: Interrupt })
  | (CallEvent & {
      readonly type: 'hook_error';
      readonly stage: 'before' | 'after';
      readonly message: string;
    })
  | {
      readonly type: 'enrichment';
      readonly phase: 'reevaluate_accrued';
      readonly source: 'dependency' | 'llm';
      readonly triggerTool: string;
      readonly targetTool: string;
    };

/** Private values by key. */
export type PrivateData = Record<string, unknown>;

/** Options of `resume`. A run keeps its thread, its dry-run flag and its grants. */
export interface ResumeOptions {
  /** Must be the run's own thread, if given. */
  readonly threadId?: string;
  readonly signal?: AbortSignal;
  /** Who gives the answers. It is stored with them, and shown as `approvedBy`. */
  readonly answeredBy?: string;
  /** Looked up before the toolbox's. */
  readonly privateData?: PrivateData;
  /** Data of the request for tools to read, such as the signed-in user. It is neither shown, stored nor redacted. */
  readonly locals?: unknown;
  /** Narrows the toolbox's grants, and never widens them. */
  readonly grants?: Permissions;
  /** Stands in for the toolbox's. */
  readonly onInterrupt?: InterruptHandler;
  /** Called as well as the toolbox's. */
  readonly onEvent?: (event: ToolEvent) => unknown;
}

/** Options of `run` and `begin`, and of `call`. */
export interface RunOptions extends ResumeOptions {
  /** The conversation that this invocation belongs to. */
  readonly threadId?: string;
  readonly dryRun?: boolean;
  /** Stands in for the toolbox's. */
  readonly maxConcurrency?: number;
}

/** Several planning turns that share results. */
export interface Invocation {
  readonly id: string;
  /** Runs one turn. Turns that are started together see each other's calls. */
  run(calls: readonly CallRequest[], options?: { readonly signal?: AbortSignal }): Promise<Outcome>;
}

/** Which methods of a toolset to register. A method must pass every filter that is given. */
export interface ToolsetFilters {
  /** Names without the prefix. */
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
  readonly includeTags?: readonly string[];
  readonly excludeTags?: readonly string[];
}

/** Arguments beyond these get `limit_exceeded`, and a result is clipped. */
export interface Limits {
  /** Defaults to 10 MB. */
  readonly maxArgumentBytes?: number;
  /** Defaults to 200. */
  readonly maxArgumentDepth?: number;
  /** How many characters of a result a model is shown. Defaults to 100,000. */
  readonly maxResultChars?: number;
}
