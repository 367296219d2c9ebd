// What a model is shown of a conversation, and what gives way when its provider refuses that.

import { type CallError, clip } from '../errors.js';
import { type Core, lineOf, RUN_CODE, withoutArgs } from '../run/index.js';
import { mayWrite } from '../tool/registered-tool.js';
import { mapParts } from './input.js';
import { userMessage } from './messages.js';
import type { CallPart, Message, ResultPart } from './model/protocol.js';
import type { Failure } from './model/request.js';

/** What is left out of one invocation's messages. A note takes their place, and lists the writes that they held. */
export interface Cut {
  /** How many are shown at most. The note speaks of missing messages unless this is `REPLACED`. */
  readonly keep?: number;
  /** The steps between these two positions gave way, as the invocation alone had filled the window. */
  readonly gap?: readonly [from: number, to: number];
  /**
   * How much the note hides of each write, after the provider refused it: 1 hides the result, and 2 the arguments too.
   * 0 hides nothing, because both were tried and neither helped.
   */
  readonly muted?: number;
  /** The provider no longer takes the user's files, as when a URL has expired. */
  readonly hidesFiles?: true;
}

/** By run. */
export type Omits = Record<string, Cut>;

/** The `keep` of a run whose first message the user has edited, or which followed such a run. */
export const REPLACED = -1;

/** An invocation, with its entry in the thread's `Omits`. */
export interface Past {
  readonly run: string;
  readonly messages: readonly Message[];
  cut: Cut;
}

/** A refused call changed nothing, but a write that ended with one of these codes may have. */
const MAY_HAVE_ACTED = /tool_failed|outcome_unknown|invalid_output|timeout/;

function isShown({ keep = Infinity, gap }: Cut, at: number): boolean {
  return at < keep && !(gap && at >= gap[0] && at < gap[1]);
}

/** The conversation, with a note in place of what is cut. Each note lists its last `maxWrites` writes, and counts the others. */
export function messagesOf(invocations: readonly Past[], core: Core, maxWrites: number): Message[] {
  const shown: Message[] = [];
  const writes: string[] = [];
  let isMissing = false;
  for (const { messages, cut } of invocations)
    messages.forEach((message, at) => {
      if (!isShown(cut, at)) {
        isMissing ||= cut.keep !== REPLACED;
        if (message.role === 'tool') writes.push(...writesIn(messages[at - 1]!, message.content, core, cut));
        return;
      }
      if (isMissing || writes[0]) {
        const rest = writes.length - maxWrites;
        if (rest > 0) writes.splice(0, rest, `(${rest} earlier ones)`);
        const list = writes[0] ? ` They made these writes:\n${writes.splice(0).join('\n')}\n` : '';
        shown.push(userMessage(`[Some messages are left out here.${list}]`));
        isMissing = false;
      }
      shown.push(cut.hidesFiles && hasFiles(message) ? withoutFiles(message) : message);
    });
  return shown;
}

function hasFiles({ role, content }: Message): boolean {
  return role === 'user' && content.some(({ type }) => type === 'media');
}

function withoutFiles(message: Message): Message {
  return mapParts([message], (part) =>
    part.type === 'media'
      ? { type: 'text', text: `[A file is left out here: ${part.name ?? part.mediaType}]` }
      : part,
  )[0]!;
}

function writesIn(
  step: Message,
  results: readonly ResultPart[],
  { registry }: Core,
  { muted }: Cut,
): string[] {
  const inputs = new Map((step.content as CallPart[]).map((part) => [part.toolCallId, part.input]));
  return results.flatMap(({ toolName, toolCallId, output, writes }) => {
    const tool = registry.links.byName.get(toolName);
    // A script or an agent has no body. Where its `writes` are not known, only its result tells what it wrote.
    const isInner =
      writes ?? (registry.own.has(toolName) ? toolName === RUN_CODE : tool && !tool.origin.body);
    const { error } = (output.type === 'error-json' ? output.value : {}) as { error?: CallError };
    if (!isInner && (!mayWrite(tool?.entry) || (error && !MAY_HAVE_ACTED.test(error.code)))) return [];
    const result = muted
      ? (error?.code ?? '…')
      : clip(JSON.stringify(output.value), isInner === true ? 4000 : 300);
    const lines = lineOf(toolName, inputs.get(toolCallId), result) + (writes ?? '');
    return (muted === 2 ? withoutArgs(lines) : lines).split('\n').slice(1);
  });
}

/** Where the model's last step begins. Its provider has taken all that comes before. */
export function lastStepOf(messages: readonly Message[]): number {
  return Math.max(
    0,
    messages.findLastIndex(({ role }) => role === 'assistant'),
  );
}

/** The size of what is shown of these invocations. */
export function weigh(invocations: readonly Past[]): number {
  return JSON.stringify(
    invocations.flatMap(({ messages, cut }) => messages.filter((_, at) => isShown(cut, at))),
  ).length;
}

/**
 * Leaves out more after a failed request, and notes that in `omits`. `own` is the present invocation. Gives false if nothing
 * more can help.
 */
export function giveWay(past: readonly Past[], own: Past, omits: Omits, failure: Failure): boolean {
  const { isRefusal, isFull, isUnclear } = failure;
  // If the message before went unanswered too, only a request without the suspects tells a refusal from an outage.
  if (!isRefusal && !(isUnclear && past.at(-1)?.messages.at(-1)!.role === 'user')) return false;
  function omit(one: Past, change: Cut): void {
    omits[one.run] = one.cut = { ...one.cut, ...change };
  }
  const shown = past.filter(({ cut }) => isShown(cut, 0));
  let half = weigh(shown) / 2;

  // A provider has accepted all that precedes the model's last step. So the fault is first sought in what follows it:
  // messages that met an outage or an abort, or a new note.
  const latest = past.slice(
    Math.max(
      0,
      past.findLastIndex(({ messages }) => lastStepOf(messages)),
    ),
  );
  const untried = latest.filter(
    ({ messages, cut }) => cut.keep === undefined && messages.at(-1)!.role !== 'assistant',
  );
  if (untried[0] && (!isFull || weigh(untried) > half)) {
    for (const one of untried) omit(one, { keep: lastStepOf(one.messages) });
    return true;
  }

  if (!isFull) {
    // The note may quote the very text that was refused.
    const [last] = latest;
    if (
      last &&
      last.cut.muted !== 0 &&
      last.messages.some(({ role }, at) => role === 'tool' && !isShown(last.cut, at))
    ) {
      omit(last, { muted: ((last.cut.muted ?? 0) + 1) % 3 });
      return true;
    }
    const withFiles = shown.filter(({ messages, cut }) => !cut.hidesFiles && messages.some(hasFiles));
    for (const one of withFiles) omit(one, { hidesFiles: true });
    if (withFiles[0]) return true;
    // Providers word a full window in many ways, so a second refused message in a row counts as one too.
    if (!isRefusal || (past.at(-1)?.cut.keep ?? REPLACED) < 0) return false;
  }
  for (const one of shown) {
    if (half <= 0) break;
    half -= weigh([one]);
    omit(one, { keep: 0 });
  }
  if (shown[0]) return true;

  // The request and the last step stay. Of the steps between them, the older half goes.
  const steps = own.messages.flatMap(({ role }, at) =>
    role === 'tool' && isShown(own.cut, at) ? at - 1 : [],
  );
  const to = isFull && steps[1] && steps[steps.length >> 1];
  if (to) omit(own, { gap: [own.cut.gap?.[0] ?? steps[0]!, to] });
  return !!to;
}
