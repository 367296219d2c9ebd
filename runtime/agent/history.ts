// What a model is shown of a thread's earlier invocations, and what gives way when its provider refuses that.

import { type CallError, clip } from '../errors.js';
import type { Core } from '../run/index.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { userMessage } from './messages.js';
import type { Message } from './model/protocol.js';

/**
 * By run, how many of its messages are still shown. The model is told that the others are left out, unless the number
 * is `REPLACED`.
 */
export type Omits = Record<string, number>;

/** The user has edited the message that began the run, or an earlier one. */
export const REPLACED = -1;

/** An earlier invocation, with its number from the thread's `Omits` as `keep`. */
export interface Past {
  readonly run: string;
  readonly messages: readonly Message[];
  keep?: number;
}

/** A refused call changed nothing, but a write that ended with one of these codes may have. */
const MAY_HAVE_ACTED = /tool_failed|outcome_unknown|invalid_output|timeout/;

/** A note takes the place of what is left out. It lists the last `maxWrites` writes, and counts the others. */
export function messagesOf(past: readonly Past[], core: Core, maxWrites: number): Message[] {
  const shown: Message[] = [];
  let writes: string[] = [];
  let isMissing = false;
  for (const { messages, keep = Infinity } of [...past, { messages: [], keep: 1 }]) {
    if (keep > 0) {
      const rest = writes.length - maxWrites;
      const lines = [rest > 0 ? `(${rest} earlier ones)` : [], writes.slice(Math.max(0, rest))].flat();
      const list = writes[0] ? ` They made these writes:\n${lines.join('\n')}\n` : '';
      if (isMissing || list) shown.push(userMessage(`[Some messages are left out here.${list}]`));
      shown.push(...messages.slice(0, keep));
      writes = [];
      isMissing = false;
    }
    isMissing ||= keep >= 0 && keep < messages.length;
    writes.push(...writesIn(messages.slice(Math.max(0, keep)), core));
  }
  return shown;
}

function writesIn(messages: readonly Message[], { registry }: Core): string[] {
  const inputs = new Map<string, unknown>();
  return messages.flatMap(({ content }) =>
    (content as Exclude<Message['content'], string>).flatMap((part) => {
      if (part.type === 'tool-call') inputs.set(part.toolCallId, part.input);
      if (part.type !== 'tool-result') return [];
      const { toolName, toolCallId, output } = part;
      const tool = registry.links.byName.get(toolName);
      // A script or an agent has no body, and only its result tells what it wrote.
      const isInner = tool && !tool.origin.body;
      const { error } = (output.type === 'error-json' ? output.value : {}) as { error?: CallError };
      if (!isInner && ((tool && isReadOnly(tool.entry)) || (error && !MAY_HAVE_ACTED.test(error.code))))
        return [];
      const result = clip(JSON.stringify(output.value), isInner ? 4000 : 300);
      return `${toolName}(${clip(JSON.stringify(inputs.get(toolCallId)), 300)}) -> ${result}`;
    }),
  );
}

/** Where the model's last step begins. Its provider has taken all that comes before. */
export function lastStepOf(messages: readonly Message[]): number {
  return Math.max(
    0,
    messages.findLastIndex(({ role }) => role === 'assistant'),
  );
}

export const sizeOf = (value: unknown): number => JSON.stringify(value).length;

/** Leaves out more of `past` after a refusal, and notes that in `omits`. Gives false if nothing more can help. */
export function giveWay(past: readonly Past[], omits: Omits, isFull?: boolean): boolean {
  const weigh = (list: readonly Past[]): number =>
    list.reduce((sum, { messages, keep }) => sum + sizeOf(messages.slice(0, keep)), 0);
  const shown = past.filter(({ keep = 1 }) => keep > 0);
  let half = weigh(shown) / 2;

  // After an outage or an abort, the thread ends with messages that no provider has taken yet.
  const untried = shown
    .slice(
      Math.max(
        0,
        shown.findLastIndex(({ messages }) => lastStepOf(messages)),
      ),
    )
    .filter(({ messages, keep }) => !keep && messages.at(-1)!.role !== 'assistant');
  if (untried[0] && (!isFull || weigh(untried) > half)) {
    for (const one of untried) omits[one.run] = one.keep = lastStepOf(one.messages);
    return true;
  }

  // Providers word a full window in many ways, so a second refused message in a row counts as one too.
  if (!isFull && (past.at(-1)?.keep ?? REPLACED) < 0) return false;
  for (const one of shown) {
    if (half <= 0) break;
    half -= weigh([one]);
    omits[one.run] = one.keep = 0;
  }
  return !!shown[0];
}
