import type { PlannedCall, Session, TurnOptions } from '../run/index.js';
import type { Sink } from './event-stream.js';
import type { Offer } from './offer.js';
import type { AgentOptions } from './options.js';
import type { Output } from './output.js';
import type { StepRequest, StepResult } from './step.js';
import type { History } from './thread.js';

/** As much of an agent as its loop uses, whether its model and tools are in this process or elsewhere. */
export interface Planner {
  readonly name: string;
  readonly options: Pick<AgentOptions, 'maxSteps' | 'maxHistory'>;
  /** For a planner that adds the thread's messages to each request itself. */
  history?(): Promise<History>;
  /** Each exchange has all of the run's messages, as in the Temporal histories of earlier releases. */
  readonly sharesWhole?: boolean;
  offer(grants: number, locals: unknown): Omit<Offer, 'tools'>;
  ask(session: Session, request: StepRequest): Promise<StepResult>;
  /** Stands in for the session's own. */
  turn?(session: Session, calls: readonly PlannedCall[], options: TurnOptions): Promise<unknown>;
}

/** One agent at work on one run, from an invoke or a resume until it stops. */
export interface Assignment {
  readonly planner: Planner;
  /** What its messages are kept under in the thread, if another in the team has its name too. */
  readonly alias?: string;
  readonly session: Session;
  /** Of the outermost run, which is charged for tokens. */
  readonly root: Session;
  /** What its answer must fit. */
  readonly output?: Pick<Output, 'jsonSchema' | 'read'>;
  readonly signal?: AbortSignal;
  readonly parent?: { readonly runId: string; readonly callId: string };
  /** Makes its requests streaming ones. */
  readonly sink?: Sink;
}
