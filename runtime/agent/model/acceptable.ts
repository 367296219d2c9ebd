// Providers refuse a request that has half of a surrogate pair, or two calls with one id. Once such a thing
// is in a thread, they would refuse every later request.

import type { Fields } from '../../schema/kinds.js';
import type { AssistantPart, Message, ResultPart } from './protocol.js';

/** A conversation as providers take it. Each message is looked at once, and never changes for a later one. */
export class Acceptable {
  readonly messages: Message[] = [];
  readonly #taken = new Set<string>();
  /** By the id that it came with, that of the latest call. */
  readonly #ids = new Map<string, string>();

  /** Renames the later of two calls with one id, and its result. */
  add(given: Message): void {
    let message = wellFormed(given);
    if (message.role === 'assistant' || message.role === 'tool') {
      const parts: readonly (AssistantPart | ResultPart)[] = message.content;
      const content = parts.map((part) => this.#renamed(part));
      if (content.some((part, at) => part !== parts[at])) message = { ...message, content } as Message;
    }
    this.messages.push(message);
  }

  #renamed(part: AssistantPart | ResultPart): AssistantPart | ResultPart {
    if (!('toolCallId' in part)) return part;
    if (part.type === 'tool-call') this.#ids.set(part.toolCallId, takeId(part.toolCallId, this.#taken));
    const toolCallId = this.#ids.get(part.toolCallId) ?? part.toolCallId;
    return toolCallId === part.toolCallId ? part : { ...part, toolCallId };
  }
}

/** JSON with every lone surrogate replaced. What needs no change is not copied. */
export function wellFormed<Value>(value: Value): Value {
  if (isWellFormed(value)) return value;
  // JSON text escapes a surrogate only if it is alone.
  const text = JSON.stringify(value).replace(
    /(\\\\)|\\ud[89a-f]../g,
    (_, backslash?: string) => backslash ?? '\ufffd',
  );
  return JSON.parse(text) as Value;
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object') return true;
  if (Array.isArray(value)) return value.every(isWellFormed);
  for (const key in value) if (!key.isWellFormed() || !isWellFormed((value as Fields)[key])) return false;
  return true;
}

/** Some servers give every call the same id, or none. */
export function takeId(given: string, taken: Set<string>): string {
  let id = given;
  for (let count = taken.size; !id || taken.has(id);) id = `${given || 'call'}_${++count}`;
  taken.add(id);
  return id;
}
