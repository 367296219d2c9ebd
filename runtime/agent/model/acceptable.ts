// Providers refuse half of a surrogate pair and two calls with one id. The chat templates of Mistral, Gemma and Qwen
// also refuse a second system message, and roles that do not take turns. Once such a thing is in a thread, they would
// refuse every later request.

import { ensure } from '../../maps.js';
import type { Fields } from '../../schema/kinds.js';
import type { Message, Part } from './protocol.js';

const mended = new WeakMap<Message, Message>();

/**
 * A conversation as every provider takes it, in which each call's id fits `idForm`. A longer one begins as a shorter one
 * did, so prompt caches hit.
 */
export function acceptable(given: readonly Message[], idForm: RegExp): Message[] {
  const system: string[] = [];
  const messages: { readonly role: string; readonly content: Part[] }[] = [];
  const taken = new Set<string>();
  /** Maps the id that a call came with to the one that is sent. Of several calls with one id, the latest counts. */
  const ids = new Map<string, string>();
  function renamed(part: Part): Part {
    if (part.type !== 'tool-call' && part.type !== 'tool-result') return part;
    const given = part.toolCallId;
    if (part.type === 'tool-call') {
      const id = idForm.test(given) && !taken.has(given) ? given : String(1e8 + taken.size);
      taken.add(id);
      ids.set(given, id);
    }
    const toolCallId = ids.get(given) ?? given;
    if ('writes' in part) return { ...part, toolCallId, writes: undefined };
    return toolCallId === given ? part : { ...part, toolCallId };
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
