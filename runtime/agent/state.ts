// An invocation's state is a set of notes in its run's journal, so whatever stores the run stores it too.

import type { StopReason, Usage } from '../agent-events.js';
import type { Executor } from '../call/executor.js';
import type { Run } from '../call/run.js';
import type { Vault } from '../call/vault.js';
import type { JournalRecord } from '../graph/records.js';
import type { Json } from '../schema/schema.js';
import type { Message } from './model/protocol.js';

/** Of the notes, and of a thread's exchanges. A released version never changes meaning. */
export const AGENT_VERSION = 1;

/** A run that a loop can drive, whether its calls run in this process or elsewhere. */
export type LoopRun = Run<Executor & { readonly vault: Vault }>;

export interface Progress {
  readonly steps: number;
  /** What the model said in its last step. */
  readonly text: string;
  /** Present if that step made no call, and the model has not been told to go on. */
  readonly answered?: 'answer' | 'length' | 'content_filter';
}

/** All of it is redacted. */
interface Notes {
  request: { readonly version: number; readonly prompt: string; readonly forceFinalTool: boolean };
  progress: Progress;
  /** Only in the outermost run, and of all the runs inside it. */
  usage: Usage;
  /** Once present, the invocation is over. */
  stop: StopReason;
  [message: `message:${number}`]: Message;
  /** The records of a run inside this one, by its key and their first position. */
  [records: `run:${string}:${number}`]: readonly JournalRecord[];
  /** What that run was asked, by its key. */
  [prompt: `prompt:${string}`]: string;
  /** By the index of a call of a swarm's member, the key of its run. */
  [key: `member:${number}`]: string;
}

export function read<Key extends keyof Notes>(run: LoopRun, key: Key): Notes[Key] | undefined {
  return run.journal.notes.get(key) as Notes[Key] | undefined;
}

export function write<Key extends keyof Notes>(run: LoopRun, key: Key, value: Notes[Key]): void {
  run.note(key, value as Json);
}

export function writeRequest(run: LoopRun, prompt: string, forceFinalTool: boolean): void {
  write(run, 'request', { version: AGENT_VERSION, prompt: run.executor.redactText(prompt), forceFinalTool });
}

export function checkVersion({ version }: { readonly version: number }): void {
  if (version > AGENT_VERSION)
    throw new Error('This conversation was stored by a newer Toolwright. Upgrade the toolwright package.');
}
