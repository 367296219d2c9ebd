// Events in the words of OpenTelemetry's GenAI conventions.

import type { Attributes } from '@opentelemetry/api';
import type { ToolEvent } from '../../host.js';

export type EventOf<Type extends ToolEvent['type']> = Extract<ToolEvent, { type: Type }>;

/** By how the AI SDK's name for a provider begins, where the conventions have another. */
const PROVIDERS = [
  ['google.vertex', 'gcp.vertex_ai'],
  ['google', 'gcp.gemini'],
  ['amazon-bedrock', 'aws.bedrock'],
  ['azure', 'azure.ai.openai'],
  ['mistral', 'mistral_ai'],
  ['xai', 'x_ai'],
] as const;

export function callAttributes({ runId, callId, tool }: EventOf<'call_start' | 'call_end'>): Attributes {
  return {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': tool,
    'gen_ai.tool.call.id': callId,
    'gen_ai.tool.type': 'function',
    'toolwright.run.id': runId,
  };
}

export function agentAttributes({ runId, agent, threadId }: EventOf<'agent_start'>): Attributes {
  return {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': agent,
    'gen_ai.conversation.id': threadId,
    'toolwright.run.id': runId,
  };
}

export function requestAttributes({ runId, step, provider, modelId }: EventOf<'model_start'>): Attributes {
  return {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': providerName(provider),
    'gen_ai.request.model': modelId,
    'toolwright.run.id': runId,
    'toolwright.step': step,
  };
}

export function responseAttributes({ usage, finishReason }: EventOf<'model_end'>): Attributes {
  return {
    'gen_ai.response.finish_reasons': [finishReason.replace('-', '_')],
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cachedInputTokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens,
  };
}

export function providerName(provider: string): string {
  const known = PROVIDERS.find(([prefix]) => `${provider}.`.startsWith(`${prefix}.`));
  return known?.[1] ?? provider.split('.')[0]!;
}
