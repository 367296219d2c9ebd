// Turns what models and calls produce into messages.

import type { Vault } from '../call/vault.js';
import type { Ending } from '../graph/records.js';
import type { AssistantPart, Content, Message, ResultPart } from './model/protocol.js';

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
  const isKept = type === 'reasoning' || (type === 'text' && content.text.trim() !== '');
  return isKept ? { type, text: content.text, ...options } : undefined;
}

/** Providers take only an object as a past call's input, whatever the model wrote. */
function inputOf(text: string): unknown {
  try {
    return text.trimStart().startsWith('{') ? JSON.parse(text) : {};
  } catch {
    return {};
  }
}

/**
 * Ids and provider data are left alone: a short secret could occur in a signature by chance. With `mayShare`, a
 * call's input is copied only to redact it.
 */
export function redactPart<Part extends AssistantPart | ResultPart>(
  part: Part,
  vault: Vault,
  mayShare = false,
): Part {
  if (part.type === 'custom') return part;
  if ('text' in part) return { ...part, text: vault.redactText(part.text) };
  // Providers refuse a history with an ill-formed name, even one that their model made up.
  const toolName =
    vault
      .redactText(part.toolName)
      .replace(/[^\w-]/g, '_')
      .slice(0, 64) || '_';
  if (part.type === 'tool-result')
    return { ...part, toolName, output: { ...part.output, value: vault.seal(part.output.value).json } };
  if (mayShare && vault.size === 0) return { ...part, toolName };
  try {
    return { ...part, toolName, input: vault.seal(part.input).json };
  } catch {
    // Nested too deeply to copy. The call itself is refused for that.
    return { ...part, toolName, input: {} };
  }
}

/** What a model is told of a call. Without an ending the call is waiting. */
export function outputOf(ending: Ending | undefined, isInDoubt: boolean): Output {
  if (isInDoubt)
    return notice('This call may have taken effect, but its end was not recorded. Do not repeat it.');
  if (!ending) return notice('This call has not finished: it is waiting for an answer from a person.');
  const { status, error, output, isPlan } = ending;
  if (error) return { type: 'error-json', value: { error } };
  if (status === 'skipped') return notice('Skipped: this is a dry run, and what it needs gave only a plan.');
  if (!output) return notice('Done.');
  return { type: 'json', value: isPlan ? { dryRun: true, outcome: output.json } : output.json };
}

export function notice(value: string): Output {
  return { type: 'text', value };
}
