// Reads the parts of a browser's message.

import { isToolUIPart, type UIMessage } from 'ai';
import type { InputPart } from '../../agent/input.js';
import type { Answers, Interrupt } from '../../host.js';
import { canonical } from '../../schema/canonical.js';
import { hashOf } from '../../schema/dialects/index.js';
import { attempt } from '../../schema/kinds.js';

export type UIPart = UIMessage['parts'][number];

/** Takes the place of a password in the browser's message, which apps save and send again with each request. */
export const ERASED = '{{private:password}}';

/** A question or an approval that the browser's message has. */
export interface Asked {
  readonly run: string;
  readonly interrupt: string;
  readonly callId: string;
  /** The id of its part. */
  readonly partId: string;
  readonly isOpen: boolean;
  readonly answer: unknown;
}

/**
 * The id under which the browser answers. `count` differs each time, since a bad answer is asked for again in a new
 * part. The hash of the `input` that is shown tells later whether the page has changed that.
 */
export function addressOf(run: string, { id, callId }: Interrupt, count: number, input?: unknown): string {
  return JSON.stringify([run, id, count, callId, hashOfInput(input)]);
}

export function askedIn(part: UIPart): Asked[] {
  if (!isToolUIPart(part)) return [];
  const { toolCallId, approval, state, input, output } = part;
  const id = approval?.id ?? (part.type === 'tool-question' ? toolCallId : '');
  const address: unknown = attempt(() => JSON.parse(id));
  if (!Array.isArray(address)) return [];
  const [run, interrupt, , callId = toolCallId, hash] = address as string[];
  const decision = approval?.approved
    ? { approve: true, ...(String(hash) !== hashOfInput(input) && { args: input ?? {} }) }
    : { approve: false, ...(approval?.reason && { reason: approval.reason }) };
  return [
    {
      run: String(run),
      interrupt: String(interrupt),
      callId,
      partId: toolCallId,
      isOpen: state === (approval ? 'approval-requested' : 'input-available'),
      answer: approval ? decision : output,
    },
  ];
}

export function answersOf(asked: readonly Asked[]): Answers {
  const given = asked.filter(({ isOpen, answer }) => !isOpen && answer !== ERASED);
  return Object.fromEntries(given.map(({ interrupt, answer }) => [interrupt, answer]));
}

export function inputOf(part: UIPart): InputPart[] {
  if (part.type === 'file')
    return [{ type: 'file', data: part.url, mediaType: part.mediaType, filename: part.filename }];
  return part.type === 'text' ? [{ type: 'text', text: part.text }] : [];
}

/** A database may give a saved chat back with its keys in another order. */
function hashOfInput(input: unknown = null): string {
  return String(hashOf(canonical(input)));
}
