// What the steps of a call may use of their run.

import type { Call, Journal } from '../graph/journal.js';
import type { JournalRecord } from '../graph/records.js';
import type { ToolGraph } from '../graph/tool-graph.js';
import type { InterruptHandler, ToolEvent } from '../host.js';
import type { Store } from '../stores/store.js';
import type { Executor, Job, Result } from './executor.js';
import type { Slots } from './slots.js';

/** Work that an agent does for a call: filling a `dependsOnAgent` parameter, or standing in for the body. */
export interface Delegation {
  readonly call: Call;
  /** Absent for the body. */
  readonly arg?: string;
  readonly job: Job;
  readonly signal: AbortSignal;
  /** All those of the resume that woke it, if one did. Raw, and never stored. */
  readonly answers?: Readonly<Record<string, unknown>>;
}

/** What a step says of its call. `undefined` lets it go on to the next. */
export type Progress = Result | typeof PAUSED | undefined;

/** How a run behaves in this process. None of it is stored, and a resume may change it. */
export interface RunSettings {
  grants: number;
  /** Destructive calls need approval. */
  approve: boolean;
  approvalTtlMs?: number;
  /** Redacted. */
  answeredBy?: string;
  /** If not, a question that no handler takes fails its call. */
  canPause: boolean;
  onInterrupt?: InterruptHandler;
  listeners: readonly (((event: ToolEvent) => unknown) | undefined)[];
  delegate?: (delegation: Delegation) => Promise<Progress>;
  /** Whether a tool has no body, and `delegate` does its work. */
  isDelegated?: (tool: string) => boolean;
}

export interface RunContext {
  readonly id: string;
  readonly journal: Journal;
  readonly graph: ToolGraph;
  readonly executor: Executor;
  readonly store: Store;
  readonly slots: Slots;
  readonly settings: RunSettings;
  /** Ignores a record about a call that has ended. */
  record(record: JournalRecord): void;
  flush(): Promise<void> | undefined;
  /** `event` is called only if anyone listens. */
  emit(event: () => ToolEvent): void;
}

/** A step's way of saying that its call must wait for a `resume`. */
export const PAUSED = 'paused';

export function eventOf(run: RunContext, call: Call): { runId: string; callId: string; tool: string } {
  return { runId: run.id, callId: call.id, tool: call.tool.name };
}
