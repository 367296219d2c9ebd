// One step of a model: the host's `beforeStep`, the request, and its events.

import { unlessAborted } from '../abortable.js';
import type { Usage } from '../agent-events.js';
import { clip } from '../errors.js';
import type { ToolEvent } from '../host.js';
import type { Vault } from '../secrets/vault.js';
import type { Sink } from './event-stream.js';
import { type Cut, giveWay, messagesOf, type Omits, type Past, weigh } from './history.js';
import { redactMessage } from './messages.js';
import { exchange } from './model/exchange.js';
import type { Message, ModelResponse, ToolChoice } from './model/protocol.js';
import { callable } from './model/provider.js';
import type { Failure } from './model/request.js';
import { dialectOf } from './menu.js';
import type { StepChanges } from './options.js';
import { afterThinking, answerFormat } from './output.js';
import type { Profile } from './profile.js';
import { usageOf } from './state.js';
import { textRedactor } from './text-redactor.js';

/** What a loop asks of its model. */
export interface StepRequest {
  /** From 1, within its run. */
  readonly step: number;
  readonly past: readonly Past[];
  /** The invocation's own messages. */
  readonly prompt: readonly Message[];
  /** What earlier steps had to leave out of `prompt`. */
  readonly cut?: Cut;
  readonly toolChoice: ToolChoice;
  /** The JSON Schema that an answer must fit. */
  readonly schema?: object;
  readonly usage: Usage;
  readonly signal?: AbortSignal;
  /** Makes the request a streaming one. */
  readonly sink?: Sink;
  /**
   * Records a refusal at once. Temporal's planner needs it, since it waits and asks again instead of returning the
   * refusal.
   */
  readonly onRefusal?: () => void;
}

/** A model's response, with what the loop must know of how it came about. */
export interface Step extends ModelResponse {
  /** The only tools that it may call. */
  readonly allowed?: readonly string[];
  /** The parts of the thread that were left out to make the request fit. */
  readonly omits?: Omits;
  /** It has no text, call or file. An old Temporal history lacks this, and so replays as it ran. */
  readonly isEmpty?: boolean;
}

/** A failure has the text that was streamed before it. */
export type StepResult = Step | (Failure & { readonly text?: string }) | 'stopped';

/** The part of a session that a step uses. A Temporal worker provides it without having a session. */
export interface StepSession {
  readonly id: string;
  readonly grants: number;
  readonly vault: Vault;
  readonly terms: { readonly locals?: unknown };
  emit(event: () => ToolEvent): void;
}

/** Asks again with less of the thread for as long as that may help against a refusal. */
export async function askModel(
  agent: Profile,
  session: StepSession,
  request: StepRequest,
): Promise<StepResult> {
  const { step, past, prompt, cut = {}, usage, signal } = request;
  const own = { run: session.id, messages: prompt, cut };
  const omits: Omits = {};
  for (let maxWrites = 256; ;) {
    const messages = messagesOf([...past, own], agent.core, maxWrites);
    const asked = Promise.resolve(
      agent.options.beforeStep?.({ step, messages, usage, locals: session.terms.locals }),
    );
    // After an abort no request is sent, so the changes no longer matter.
    const changes =
      (await Promise.race([asked, unlessAborted(() => asked.catch(() => undefined), signal)])) ?? {};
    if (changes.stop) return 'stopped';
    const result = await askOnce(agent, session, request, messages, changes);
    if ('content' in result) {
      const { content, finishReason } = result;
      const isEmpty = !content.some((part) =>
        part.type === 'text' ? saysSomething(part.text) : part.type === 'tool-call' || part.type === 'file',
      );
      return { content, finishReason, usage: result.usage, allowed: changes.tools, omits, isEmpty };
    }
    if (giveWay(past, own, omits, result)) continue;
    // Only the list of writes is left, and that too can outgrow a small window.
    if (
      !(result.isRefusal && result.isFull) ||
      !maxWrites ||
      JSON.stringify(messages).length < 2 * weigh([own])
    )
      return result;
    maxWrites >>= 2;
  }
}

function saysSomething(text: string): boolean {
  for (let rest; (rest = afterThinking(text)) !== undefined;) text = rest;
  return !!text.trim();
}

/** Builds one request, sends it and emits its events. A failure comes back redacted. */
async function askOnce(
  profile: Profile,
  session: StepSession,
  { step, toolChoice, schema, signal, sink }: StepRequest,
  messages: readonly Message[],
  changes: StepChanges,
): Promise<Exclude<StepResult, string>> {
  const { name: agent, options } = profile;
  const { modelSettings, maxRetries = 2 } = options;
  const { instructions = options.instructions, tools: allowed } = changes;
  const model = changes.model ? callable(changes.model, agent) : profile.model;
  const { provider, modelId } = model;
  const { vault } = session;
  const about = { runId: session.id, agent, step, provider, modelId };
  const describe = ({ statusCode, message }: Failure): string =>
    `The model ${modelId} of ${agent} failed${statusCode ? ` with HTTP ${statusCode}` : ''}: ` +
    clip(vault.redactText(message), 2000);

  let { tools } = profile.offer(
    session.grants,
    session.terms.locals,
    profile.offering?.foundIn(messages),
    model,
    allowed,
  );
  // The menu adds `reevaluate` by itself, and the host may not have named it.
  if (allowed) tools = tools.filter(({ name }) => allowed.includes(name));
  // A member's description is written at run time, as instructions are, so it may hold a private value.
  if (profile.members.size)
    tools = tools.map((tool) => ({ ...tool, description: vault.redactText(tool.description) }));
  // Anthropic refuses a forced tool choice while thinking is on. The model is then only told to call it.
  const thinking = modelSettings?.providerOptions?.anthropic?.thinking as { type?: string } | undefined;
  const canForce =
    (!thinking || thinking.type === 'disabled') &&
    (toolChoice.type !== 'tool' || allowed?.includes(toolChoice.toolName) !== false);

  const prompt = [
    ...(instructions ? [redactMessage({ role: 'system', content: instructions }, vault)] : []),
    ...(changes.messages?.map((message) => redactMessage(message, vault)) ?? messages),
  ];
  let text = '';
  const say = textRedactor(vault, (piece) => {
    text += piece;
    sink!.push({ type: 'text_delta', agent, text: piece });
  });

  session.emit(() => ({ type: 'model_start', ...about }));
  const response = await exchange(
    model,
    dialectOf(model, options),
    {
      ...modelSettings,
      ...(schema && answerFormat(schema, modelSettings)),
      ...(tools[0] && { tools, toolChoice: canForce ? toolChoice : { type: 'auto' } }),
      prompt,
      abortSignal: signal,
    },
    {
      maxRetries,
      onPart:
        sink &&
        ((part) => {
          if (part.type === 'text-delta' && part.delta) say(part.delta);
          else sink.tap?.(part, session, sink);
        }),
      onRetry: (failure, attempt, delayMs) =>
        session.emit(() => ({ type: 'model_retry', ...about, attempt, delayMs, error: describe(failure) })),
    },
  );
  if (!('content' in response)) {
    const error = describe(response);
    session.emit(() => ({ type: 'model_end', ...about, usage: usageOf(), finishReason: 'error', error }));
    return { ...response, message: error, text };
  }
  say();
  const finishReason = response.finishReason.unified;
  session.emit(() => ({ type: 'model_end', ...about, usage: usageOf(response.usage), finishReason }));
  return response;
}
