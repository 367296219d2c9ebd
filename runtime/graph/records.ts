// An invocation is a list of these. They are plain JSON, hold no private value, and outlive a deploy: a
// released version never changes meaning.

import type { CallError } from '../errors.js';
import type { Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';

export const JOURNAL_VERSION = 1;

/** A run of text, or one form of a private value less the `skip` characters it shares with the part before. */
export type Part = string | { readonly secret: string | null; readonly form: number; readonly skip: number };

/** How to bring back what was at one position of a sealed value. */
export interface Mark {
  readonly path: readonly string[];
  /** What it was, unless a string. `key` means the property's name. */
  readonly was?: 'key' | 'number' | 'Date' | 'URL';
  /** Present when it was redacted. */
  readonly parts?: readonly Part[];
}

/** A value, redacted and made JSON. Only its marks are ever restored, never text that looks like them. */
export interface Sealed {
  readonly json: Json;
  readonly marks?: readonly Mark[];
}

export interface Ending {
  readonly status: 'ok' | 'error' | 'skipped';
  readonly output?: Sealed;
  /** The output is a `DryRunOutcome`. */
  readonly isPlan?: true;
  readonly error?: CallError;
}

/** A producer's last word in a thread. With neither flag it failed. */
export interface ThreadResult {
  readonly hash: string;
  readonly ok?: true;
  readonly ambiguous?: true;
  readonly output?: Sealed;
}

export type Question = Pick<
  Interrupt,
  'id' | 'kind' | 'arg' | 'prompt' | 'inputType' | 'choices' | 'optional' | 'expiresAt'
> & {
  readonly plan?: Sealed;
};

/** Stands for a result from the thread where a call's index is expected. */
export const RECALLED = -1;

/** Which call's result fills a parameter. */
export type Source = readonly [arg: string, call: number, producer: string];

export interface Opened {
  readonly type: 'opened';
  readonly version: number;
  readonly threadId?: string;
  readonly dryRun: boolean;
  readonly grants: number;
}

export interface Planned {
  readonly type: 'planned';
  readonly turn: number;
  readonly tool: string;
  readonly id?: string;
  readonly hash?: string;
  /** Valid and repaired. Absent when the call was refused before they were read. */
  readonly args?: Sealed;
  readonly useResults?: readonly string[];
  /** By the runtime. */
  readonly added?: true;
}

export interface Boundary {
  readonly type: 'boundary';
  readonly trigger: string;
  readonly target: string;
  readonly timing: 'before' | 'after';
}

/** `call` is the position of a call among the `planned` records. */
export type CallRecord = { readonly call: number } & (
  | /** Its dependencies are met. */
    { readonly type: 'bound'; readonly sources: readonly Source[] }
  | { readonly type: 'supplied'; readonly arg: string; readonly value?: Sealed }
  /** The questions that its delegate waits on now. */
  | { readonly type: 'relayed'; readonly interrupts: readonly Interrupt[] }
  | { readonly type: 'asked'; readonly question: Question }
  /** Never written for a password. */
  | { readonly type: 'answered'; readonly id: string; readonly value?: Sealed; readonly by?: string }
  | { readonly type: 'started' }
  /** The host lets a call in doubt start once more. */
  | { readonly type: 'retried' }
  /** The result of `source` is no longer offered to this call's tool. */
  | { readonly type: 'withdrawn'; readonly producer: string; readonly source: number }
  | { readonly type: 'ended'; readonly ending: Ending }
);

export type JournalRecord =
  | Opened
  | Planned
  | Boundary
  | CallRecord
  | { readonly type: 'recalled'; readonly tool: string; readonly result: ThreadResult | null }
  /** State of whatever drives the invocation, such as an agent. The last value of a key counts. */
  | { readonly type: 'noted'; readonly key: string; readonly value: Json };
