import { clip } from '../errors.js';
import type { ToolEvent } from '../host.js';
import type { Vault } from '../secrets/vault.js';
import { wellFormed } from './model/acceptable.js';
import { exchange, type OfferedTool, type Request } from './model/exchange.js';
import type { Failure } from './model/failure.js';
import type { CallableModel, Message, ModelResponse, ToolChoice } from './model/protocol.js';
import { usageOf } from './model/usage.js';
import { dialectOf } from './offer.js';
import type { AgentOptions, TextDelta } from './options.js';
import { answerFormat } from './output.js';
import { TextRedactor } from './text-redactor.js';

/** What a loop asks of its model. */
export interface StepRequest {
  /** From 1, within its run. */
  readonly step: number;
  /** The conversation so far, as `Acceptable` makes it, without the agent's instructions. */
  readonly prompt: readonly Message[];
  readonly toolChoice: ToolChoice;
  /** The JSON Schema that an answer must fit. */
  readonly schema?: object;
  readonly signal?: AbortSignal;
  /** Makes the request a streaming one. */
  readonly onText?: (delta: TextDelta) => void;
}

/** As much of a session as a step uses. A Temporal worker has this much without one. */
export interface StepSession {
  readonly id: string;
  readonly grants: number;
  readonly vault: Vault;
  emit(event: () => ToolEvent): void;
}

type Draft = { -readonly [Key in keyof Request]: Request[Key] };

interface Asked {
  readonly name: string;
  readonly model: CallableModel;
  readonly options: Partial<AgentOptions>;
}

/** Asks the model once, with the events that go with that. A failure comes back redacted. */
export async function askModel(
  { name: agent, model, options }: Asked,
  tools: readonly OfferedTool[],
  session: StepSession,
  { step, prompt, toolChoice, schema, signal, onText }: StepRequest,
): Promise<ModelResponse | Failure> {
  const { provider, modelId } = model;
  const { instructions, modelSettings, maxRetries = 2 } = options;
  const { vault } = session;
  const about = { runId: session.id, agent, step, provider, modelId };
  const describe = ({ statusCode, message }: Failure): string =>
    `The model ${modelId} of ${agent} failed${statusCode ? ` with HTTP ${statusCode}` : ''}: ` +
    clip(vault.redactText(message), 2000);

  // Anthropic refuses a forced tool choice while thinking is on. The model is then only told to call it.
  const thinking = modelSettings?.providerOptions?.anthropic?.thinking as { type?: string } | undefined;
  const canForce = !thinking || thinking.type === 'disabled';

  const system: Message[] = instructions
    ? [{ role: 'system', content: wellFormed(vault.redactText(instructions)) }]
    : [];
  const request: Draft = { prompt: system.concat(prompt), abortSignal: signal };
  if (tools[0]) {
    request.tools = tools;
    request.toolChoice = canForce ? toolChoice : { type: 'auto' };
  }

  session.emit(() => ({ type: 'model_start', ...about }));
  const redactor = onText && new TextRedactor(vault, (text) => onText({ type: 'text_delta', agent, text }));
  const response = await exchange(
    model,
    dialectOf(model, options),
    modelSettings || schema
      ? { ...modelSettings, ...(schema && answerFormat(schema, modelSettings)), ...request }
      : request,
    {
      maxRetries,
      onText: redactor && ((delta) => redactor.push(delta)),
      onRetry: (failure, attempt, delayMs) =>
        session.emit(() => ({ type: 'model_retry', ...about, attempt, delayMs, error: describe(failure) })),
    },
  );
  if (!('content' in response)) {
    const error = describe(response);
    session.emit(() => ({ type: 'model_end', ...about, usage: usageOf(), finishReason: 'error', error }));
    return { ...response, message: error };
  }
  redactor?.end();
  const finishReason = response.finishReason.unified;
  session.emit(() => ({ type: 'model_end', ...about, usage: usageOf(response.usage), finishReason }));
  return response;
}
