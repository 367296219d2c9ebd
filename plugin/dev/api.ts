// What the page and the server say to each other. The page imports only types from here.

import type { Answers, Interrupt, Settlement } from '../../runtime/host.js';
import type { PastCall } from '../../runtime/run/history.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';

/** How the loading of the user's file stands. */
export interface Status {
  readonly file: string;
  /** Goes up each time the file is loaded. */
  readonly generation: number;
  readonly phase: 'loading' | 'ready' | 'failed';
  readonly error?: string;
  readonly warnings: readonly string[];
}

export interface Badge {
  readonly text: string;
  readonly tone: 'plain' | 'good' | 'warn' | 'bad' | 'info';
}

/** One tool's definition as one kind of host sends it. */
export interface SentForm {
  readonly host: string;
  readonly definition: object;
  readonly size: string;
}

export interface ToolCard {
  readonly name: string;
  readonly title?: string;
  /** With the sentences that the runtime adds. */
  readonly description: string;
  readonly inputSchema: JsonSchema;
  readonly outputSchema?: JsonSchema;
  readonly badges: readonly Badge[];
  /** What the runtime enforces around a call, in sentences. */
  readonly rules: readonly string[];
  readonly sent: readonly SentForm[];
  /** False for a tool that grants or `enabled` rule out, or that an offer adds. */
  readonly canTry: boolean;
}

export interface Catalogue {
  readonly tools: readonly ToolCard[];
  readonly totals: readonly Omit<SentForm, 'definition'>[];
  /** The dependency graph as SVG, with all text escaped. Absent where no tool has an edge. */
  readonly graph?: string;
}

export interface Loaded extends Catalogue {
  readonly agent?: string;
  readonly isDurable: boolean;
}

export type RunState = 'running' | 'waiting' | 'in doubt' | 'stalled' | 'failed' | 'completed';

export interface RunRow {
  readonly id: string;
  readonly threadId?: string;
  readonly updatedAt: string;
  readonly state: RunState;
  readonly dryRun: boolean;
  /** An agent's request, or else the names of the tools. */
  readonly title: string;
  readonly calls: number;
}

export interface CallEntry extends Omit<PastCall, 'sources'> {
  readonly kind: 'call';
  /** The runtime made it for a consumer. */
  readonly isAdded: boolean;
  /** Without `arg` it is an approval, and has a `verdict` once it is answered. */
  readonly questions: readonly { arg?: string; prompt: string; by?: string; verdict?: string }[];
  /** Unique in its run, inner runs included. */
  readonly key: string;
  /** Where each value came from that the caller did not give. `key` is that of the producer's entry. */
  readonly inputs: readonly { readonly arg: string; readonly from: string; readonly key?: string }[];
  /** The stack of what the tool threw, if that happened in this process. */
  readonly stack?: string;
}

export type Entry =
  | CallEntry
  | { readonly kind: 'message'; readonly role: 'user' | 'assistant'; readonly text: string }
  | { readonly kind: 'inner'; readonly name: string; readonly entries: readonly Entry[] };

export interface Timeline extends RunRow {
  readonly entries: readonly Entry[];
  readonly interrupts: readonly Interrupt[];
  /** Why an agent stopped, and the tokens that it used. */
  readonly remarks: readonly string[];
  /** What the model has said so far in the step that is under way. */
  readonly speaking?: string;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly hasMore: boolean;
}

/** The methods that the process with the user's file answers. */
export interface BoxApi {
  tools(): Promise<Loaded>;
  runs(filter: {
    search?: string;
    waiting?: boolean;
    offset?: number;
  }): Promise<Page<RunRow> & { offset: number }>;
  run(query: { id: string }): Promise<Timeline | null>;
  /** The thread's last `limit` runs, oldest first. */
  thread(query: { threadId: string; limit: number }): Promise<Page<Timeline>>;
  /** Adds a turn to the run that the page began under `key`, or begins it. Gives the run's id. */
  call(request: { key: string; tool: string; args: unknown; dryRun?: boolean }): Promise<string>;
  say(request: { threadId: string; text: string; dryRun?: boolean }): Promise<void>;
  /** Aborts what `call` does under that key, `say` on that thread, or `answer` on that run. */
  stop(request: { key: string }): Promise<void>;
  answer(request: { id: string; answers: Answers }): Promise<void>;
  settle(request: { id: string; callId: string; decision: Settlement | 'retry' }): Promise<void>;
  cancel(request: { id: string }): Promise<void>;
}

export interface Api extends BoxApi {
  status(): Promise<Status>;
  reload(): Promise<void>;
}
