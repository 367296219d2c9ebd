// Providers refuse a request that has half of a surrogate pair, or two calls with one id. Once such a thing
// is in a thread, they would refuse every later request.

import type { Message } from './protocol.js';

const mended = new WeakMap<object, unknown>();

/** JSON with every lone surrogate replaced. What needs no change is not copied, nor looked at twice. */
export function wellFormed<Value extends object>(value: Value): Value {
  if (!mended.has(value)) mended.set(value, mend(value));
  return mended.get(value) as Value;
}

function mend(value: unknown): unknown {
  if (typeof value === 'string') return value.replace(/\p{Surrogate}/gu, '\ufffd');
  if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) return value;
  const entries: [string, unknown][] = Object.entries(value);
  const copy = entries.map(([key, item]) => [mend(key) as string, mend(item)] as const);
  if (copy.every(([key, item], at) => key === entries[at]![0] && item === entries[at]![1])) return value;
  return Array.isArray(value) ? copy.map(([, item]) => item) : Object.fromEntries(copy);
}

/** Renames the later of two calls with one id, and its result. An earlier message never changes for a later one. */
export function withUniqueIds(messages: readonly Message[]): Message[] {
  const taken = new Set<string>();
  const latest = new Map<string, string>();
  return messages.map((message) => {
    if (message.role !== 'assistant' && message.role !== 'tool') return message;
    const content = message.content.map((part) => {
      if (!('toolCallId' in part)) return part;
      if (part.type === 'tool-call') latest.set(part.toolCallId, takeId(part.toolCallId, taken));
      const toolCallId = latest.get(part.toolCallId) ?? part.toolCallId;
      return toolCallId === part.toolCallId ? part : { ...part, toolCallId };
    });
    return content.every((part, at) => part === message.content[at])
      ? message
      : ({ ...message, content } as Message);
  });
}

/** Some servers give every call the same id, or none. */
export function takeId(given: string, taken: Set<string>): string {
  let id = given;
  for (let count = taken.size; !id || taken.has(id);) id = `${given || 'call'}_${++count}`;
  taken.add(id);
  return id;
}
