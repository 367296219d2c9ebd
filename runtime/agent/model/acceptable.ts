// Providers refuse half of a surrogate pair and two calls with one id. The chat templates of Mistral, Gemma and Qwen
// also refuse a second system message, and roles that do not take turns. Once such a thing is in a thread, they would
// refuse every later request.

import { ensure } from '../../maps.js';
import type { Fields } from '../../schema/kinds.js';
import type { Message, Part } from './protocol.js';

const mended = new WeakMap<Message, Message>();

/** A conversation as every provider takes it. A longer one begins as a shorter one did, so prompt caches hit. */
export function acceptable(given: readonly Message[]): Message[] {
  const system: string[] = [];
  const messages: { readonly role: string; readonly content: Part[] }[] = [];
  const taken = new Set<string>();
  /** Maps an id that several calls came with to the unique id that the latest of them was given. */
  const ids = new Map<string, string>();
  function renamed(part: Part): Part {
    if (part.type !== 'tool-call' && part.type !== 'tool-result') return part;
    const given = part.toolCallId;
    const toolCallId = part.type === 'tool-call' ? takeId(given, taken) : (ids.get(given) ?? given);
    if (toolCallId === given) return part;
    ids.set(given, toolCallId);
    return { ...part, toolCallId };
  }
  function fill(role: string): void {
    messages.push({ role, content: [{ type: 'text', text: '[no message]' }] });
  }

  for (const one of given) {
    const message = ensure(mended, one, () => wellFormed(one));
    const { role } = message;
    const last = messages.at(-1);
    if (role === 'system') system.push(message.content);
    else if (role === last?.role) last.content.push(...message.content.map(renamed));
    // A host that keeps only the last messages may have parted results from their calls.
    else if (role !== 'tool' || last?.role === 'assistant') {
      if (role === 'user' && last?.role === 'tool') fill('assistant');
      if (role === 'assistant' && !last) fill('user');
      messages.push({ ...message, content: message.content.map(renamed) });
    }
  }
  return [...(system[0] ? [{ role: 'system', content: system.join('\n\n') }] : []), ...messages] as Message[];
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
  if (typeof value === 'object')
    for (const key in value) if (!key.isWellFormed() || !isWellFormed((value as Fields)[key])) return false;
  return true;
}

/** An id that is not yet `taken`. Some servers give every call the same id, or none. */
export function takeId(given: string, taken: Set<string>): string {
  let id = given;
  for (let count = taken.size; !id || taken.has(id);) id = `${given || 'call'}_${++count}`;
  taken.add(id);
  return id;
}
