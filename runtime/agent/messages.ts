// Turns what models and calls produce into messages.

import { render, type Renderable, RESULT_HANDLE, textOf, withHandle } from '../run/index.js';
import { attempt, type Fields } from '../schema/kinds.js';
import { binaryOf } from '../schema/natives.js';
import type { Vault } from '../secrets/vault.js';
import type { AssistantPart, Content, MediaPart, Message, ResultPart } from './model/protocol.js';
import type { StepMessage } from './options.js';

type Output = ResultPart['output'];

export function userMessage(text: string): Message {
  return { role: 'user', content: [{ type: 'text', text }] };
}

/** A part as the provider wants it back, or nothing if it would refuse it. Not redacted. */
export function partOf(content: Content): AssistantPart | undefined {
  const { type, providerMetadata } = content;
  const options = providerMetadata && { providerOptions: providerMetadata };
  if (type === 'tool-call') {
    const { toolCallId, toolName, input, providerExecuted } = content;
    return providerExecuted ? undefined : { type, toolCallId, toolName, input: inputOf(input), ...options };
  }
  if (type === 'custom') return { type, kind: content.kind, ...options };
  if (type === 'file') return { ...mediaOf(content), ...options };
  const isKept = type === 'reasoning' || (type === 'text' && content.text.trim() !== '');
  return isKept ? { type, text: content.text, ...options } : undefined;
}

/** A file that a model made. */
export function mediaOf({ mediaType, data: given }: Extract<Content, { type: 'file' }>): MediaPart {
  const { url, data = given } = given as { url?: URL; data?: unknown };
  const source = url
    ? { url: String(url) }
    : { data: typeof data === 'string' ? data : btoa(binaryOf(data as Uint8Array)) };
  return { type: 'media', mediaType, ...source };
}

/** Providers take only an object as a past call's input, whatever the model wrote. */
function inputOf(text: string): unknown {
  return (text.trimStart().startsWith('{') && attempt(() => JSON.parse(text))) || {};
}

/**
 * Redacts one part of a message. Ids and provider data are left alone, since a short secret could occur in a signature
 * by chance. With `mayShare`, a call's input is copied only to redact it.
 */
export function redactPart<Part extends AssistantPart | ResultPart | MediaPart>(
  part: Part,
  vault: Vault,
  mayShare = false,
): Part {
  if ('text' in part) return { ...part, text: vault.redactText(part.text) };
  if (!('toolName' in part)) return part;
  // Providers refuse a history with an ill-formed name, even one that their model made up.
  const toolName =
    vault
      .redactText(part.toolName)
      .replace(/[^\w-]/g, '_')
      .slice(0, 64) || '_';
  if (part.type === 'tool-result')
    return {
      ...part,
      toolName,
      output: { ...part.output, value: vault.seal(part.output.value).json },
      ...(part.writes && { writes: vault.redactText(part.writes) }),
    };
  if (mayShare && vault.isEmpty) return { ...part, toolName };
  // Arguments that are nested too deeply to copy are dropped. The call is refused for the same reason.
  const sealed = attempt(() => vault.seal(part.input));
  return { ...part, toolName, input: sealed ? sealed.json : {} };
}

/** Redacts a message again, as more may be private by now than when it was stored. */
export function redactMessage(message: StepMessage, vault: Vault): Message {
  const { role, content } = message;
  if (role === 'system') return { role, content: vault.redactText(content) };
  const parts = typeof content === 'string' ? [{ type: 'text', text: content } as const] : content;
  return { ...message, content: parts.map((part) => redactPart(part, vault)) } as Message;
}

/** What the model is told of a call. For a script or an agent that gave no report, `writes` lists the writes that it made. */
export function outputOf(call: Renderable, writes = ''): Output {
  const { value, error, handle, media } = render(call);
  if (error) {
    // The value has what the message lacks, such as a person's edit of the arguments.
    const message = textOf(value).replace(`${error.code}: `, '') + writes;
    return { type: 'error-json', value: { error: { ...error, message } } };
  }
  if (writes) return notice(textOf(value) + writes);
  const shown = withHandle(value, handle);
  const parts = media.map((part) => ({ type: 'media', ...part }));
  if (parts[0]) return { type: 'content', value: [{ type: 'text', text: textOf(shown) }, ...parts] };
  return { type: typeof shown === 'string' ? 'text' : 'json', value: shown };
}

/** By tool, the highest number among the handles that these results show. */
export function lastHandles(results: readonly ResultPart[]): Map<string, number> {
  const numbers = new Map<string, number>();
  for (const { toolName, output } of results) {
    // Beside media the result is JSON text, which ends with its handle.
    const shown =
      output.type === 'content'
        ? (output.value as Fields[])[0]!.text
        : (output.value as Fields | null)?.[RESULT_HANDLE];
    const number = Number(/#(\d+)("\})?$/.exec(String(shown))?.[1]);
    if (Number.isSafeInteger(number) && number > (numbers.get(toolName) ?? 0)) numbers.set(toolName, number);
  }
  return numbers;
}

export function notice(value: string): Output {
  return { type: 'text', value };
}
