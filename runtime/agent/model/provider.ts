// What a request needs, apart from its schemas, to suit the provider that it goes to.

import { ensure } from '../../maps.js';
import { hashOf, type Target } from '../../schema/dialects/index.js';
import type {
  AssistantPart,
  CallableModel,
  Content,
  LanguageModel,
  Message,
  ModelRequest,
} from './protocol.js';

export function callable(model: LanguageModel | undefined, agent: string): CallableModel {
  if (['v3', 'v4'].includes(model?.specificationVersion as string)) return model as CallableModel;
  throw new TypeError(`${agent} needs a model of the AI SDK (v3 or v4), such as openai('…').`);
}

const targets = new WeakMap<LanguageModel, Target | false>();

export function targetOf(model: LanguageModel): Target | undefined {
  return ensure(targets, model, () => makerOf(model)) || undefined;
}

/** Only a gateway's ids name a maker. Elsewhere an id is any text, such as the name of a deployment. */
function makerOf({ provider, modelId }: LanguageModel): Target | false {
  const isGateway = /^(gateway|openrouter|amazon-bedrock)\b/.test(provider);
  const name = isGateway ? modelId.replace(/[^/.]*$/, '') : provider;
  if (/(^|[./])anthropic([./]|$)/.test(name)) return 'anthropic';
  if (/^google([./]|$)/.test(name)) return 'gemini';
  return /^(openai|azure)(\/|$|\.(chat|responses)$)/.test(name) && 'openai';
}

/** Whether a model speaks OpenAI's Chat Completions. Vertex's provider has `chat` in its name, but does not. */
export const isChat = ({ provider }: LanguageModel): boolean =>
  /^openrouter|(?<!vertex)\.chat$/.test(provider);

/**
 * The ids that a model takes for past calls, which another model may have made. The rule of Mistral's models is in their
 * chat template, so it holds on any server. Other ids stay as they are, since some servers keep data in them.
 */
export function idFormOf(model: LanguageModel): RegExp {
  if (/[sx]tral/i.test(model.provider + model.modelId)) return /^[a-z\d]{9}$/i;
  return targetOf(model) === 'anthropic' ? /^[\w-]+$/ : /./;
}

export function withDefaultsFor(model: LanguageModel, request: ModelRequest): ModelRequest {
  const target = targetOf(model);
  if (target === 'anthropic') return withCaching(model, request);
  return target === 'openai' && !isChat(model) ? withoutStoredItems(request) : request;
}

/** Anthropic caches only up to a mark. One on the instructions serves all threads, and one on the whole request its own. */
function withCaching({ provider }: LanguageModel, request: ModelRequest): ModelRequest {
  const { providerOptions: given, prompt } = request;
  const anthropic = { cacheControl: { type: 'ephemeral' }, ...given?.anthropic };
  const { cacheControl } = anthropic;
  const providerOptions = { anthropic: { cacheControl } };
  return {
    ...request,
    prompt: prompt.map((message) => (message.role === 'system' ? { ...message, providerOptions } : message)),
    // Not every cloud that hosts Claude takes a mark on the whole request.
    providerOptions: /bedrock|vertex/i.test(provider) ? given : { ...given, anthropic },
  };
}

/** OpenAI deletes what it has stored, so a thread carries its own content, with the reasoning encrypted. */
function withoutStoredItems(request: ModelRequest): ModelRequest {
  const { providerOptions: given = {}, prompt } = request;
  const key = given.azure ? 'azure' : 'openai';
  const own = given[key];
  if (own?.conversation ?? own?.previousResponseId) return request;
  const store = own?.store ?? false;
  const start = prompt.findLastIndex(({ role }) => role === 'user');
  const isSealed = ({ providerOptions = {} }: AssistantPart): boolean =>
    Object.values(providerOptions).some((data) => data.reasoningEncryptedContent);
  const withoutIds = (message: Message, at: number): Message => {
    if (message.role !== 'assistant' || (store ? at > start : message.content.some(isSealed))) return message;
    const parts = message.content.filter(({ type }) => type !== 'reasoning');
    const content = parts.map((part) => {
      const data = Object.entries(part.providerOptions ?? {});
      const providerOptions = Object.fromEntries(
        data.map(([name, one]) => [name, { ...one, itemId: undefined }]),
      );
      return { ...part, providerOptions };
    });
    return { ...message, content };
  };
  return {
    ...request,
    prompt: prompt.map(withoutIds),
    providerOptions: { ...given, [key]: { ...own, store } },
  };
}

/**
 * Claude binds a thinking block to the instructions, tools and messages before it, and refuses it after others. So each
 * block is stamped with a hash of those. Gives the request without the blocks whose stamp no longer holds, and a
 * function that stamps the thinking of its response.
 */
export function bindThinking(
  request: ModelRequest,
  isStreaming: boolean,
): [ModelRequest, (content: Content) => Content] {
  const thinking = request.providerOptions?.anthropic?.thinking as { type?: string } | undefined;
  // Models that think within a budget bind nothing, and need the thinking of the turn that they are in.
  const turnStart =
    thinking?.type === 'enabled' ? request.prompt.findLastIndex(({ role }) => role === 'user') : Infinity;
  // Anthropic's SDK writes the tools of a streaming request in another way.
  let prefix = hashOf(JSON.stringify(request.tools ?? []), isStreaming && request.tools ? 0 : undefined);
  const prompt = request.prompt.map((message, at): Message => {
    const holds = (part: AssistantPart): boolean => {
      if (part.type !== 'reasoning') return true;
      const stamp = part.providerOptions?.toolwright;
      // Redaction may have changed the text, which no model accepts.
      return stamp
        ? stamp.text === hashOf(part.text) && (at > turnStart || stamp.prefix === prefix)
        : at > turnStart;
    };
    const sent =
      message.role === 'assistant' ? { ...message, content: message.content.filter(holds) } : message;
    prefix = hashOf(JSON.stringify(sent.content), prefix);
    return sent;
  });
  const stamped = (content: Content): Content =>
    content.type === 'reasoning'
      ? {
          ...content,
          providerMetadata: {
            ...content.providerMetadata,
            toolwright: { prefix, text: hashOf(content.text) },
          },
        }
      : content;
  return [{ ...request, prompt }, stamped];
}
