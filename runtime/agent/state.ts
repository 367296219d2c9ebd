// An invocation's state is a set of notes in its run's journal, so whatever stores the run stores it too.

import type { StopReason, Usage } from '../agent-events.js';
import type { Session } from '../run/index.js';
import type { Json } from '../schema/schema.js';
import type { Omits } from './history.js';
import type { Finish, Message } from './model/protocol.js';

/**
 * The version of these notes and of a thread's exchanges. A released version never changes meaning. Version 1 lacks
 * only optional fields of version 2, so it is read as it is.
 */
export const AGENT_VERSION = 2;

/** How far an invocation's conversation has come. */
export interface Standing {
  readonly steps: number;
  /** What the model said in its last step. */
  readonly text: string;
  /** Present if that step made no call, and the model has not been told to go on. */
  readonly answered?: 'answer' | 'length' | 'content_filter' | 'empty';
  /** The provider refused the last request or kept silent, and had taken only this many of the invocation's messages. */
  readonly taken?: number;
}

interface Request {
  readonly prompt: string;
  readonly messages?: readonly Message[];
  readonly forceFinalTool?: boolean;
}

/** All of it is redacted. */
interface Notes {
  request: {
    readonly version: number;
    readonly prompt: string;
    readonly forceFinalTool: boolean;
    /** The agent to which the thread credits these messages. Absent from 0.1.0. */
    readonly agent?: string;
  };
  /** The revision of the last exchange that the thread has of this run. */
  shared: number;
  /** How many of this run's messages the thread has in their final form. */
  sharedMessages: number;
  /** What of the thread had to give way for this run. */
  omits: Omits;
  progress: Standing;
  /** Its answer must fit a schema, which cannot be stored. */
  hasOutput: true;
  /** The usage of all inner runs too. Only the outermost run has this note. */
  usage: Usage;
  /** Once present, the invocation is over. */
  stop: StopReason;
  [message: `message:${number}`]: Message;
  /** What an inner agent's run was asked, by its key. */
  [prompt: `prompt:${string}`]: string;
  /** By the index of a call of a swarm's member, the key of its run. */
  [key: `member:${number}`]: string;
}

export function read<Key extends keyof Notes>(session: Session, key: Key): Notes[Key] | undefined {
  return session.noted(key) as Notes[Key] | undefined;
}

export function write<Key extends keyof Notes>(session: Session, key: Key, value: Notes[Key]): void {
  session.note(key, value as Json);
}

/** Without `messages`, which must be redacted, the conversation begins with `prompt`. */
export function writeRequest(
  session: Session,
  agent: string,
  { prompt, messages = [], forceFinalTool = false }: Request,
): void {
  messages.forEach((message, at) => write(session, `message:${at}`, message));
  write(session, 'request', {
    version: AGENT_VERSION,
    prompt: session.vault.redactText(prompt),
    forceFinalTool,
    agent,
  });
}

export function checkVersion({ version }: { readonly version: number }): void {
  if (version > AGENT_VERSION) throw new Error('This thread was stored by a newer Toolwright. Upgrade it.');
}

export function usageOf(counts?: Finish['usage']): Usage {
  const inputTokens = counts?.inputTokens?.total ?? 0;
  const outputTokens = counts?.outputTokens?.total ?? 0;
  return {
    inputTokens,
    outputTokens,
    totalTokens: inputTokens + outputTokens,
    cachedInputTokens: counts?.inputTokens?.cacheRead ?? 0,
    reasoningTokens: counts?.outputTokens?.reasoning ?? 0,
  };
}

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...a };
  for (const key in b) sum[key as keyof Usage] += b[key as keyof Usage];
  return sum;
}
