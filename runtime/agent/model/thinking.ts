// Claude binds a thinking block to the instructions, tools and messages before it, and refuses it after others.
// So each block is stamped with a hash of those, and is sent only while the stamp holds.

import { hashOf } from '../../schema/dialects/index.js';
import type { AssistantPart, Content, Message, ModelRequest } from './protocol.js';

/** The request without its stale thinking, and a function that stamps the thinking of its response. */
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
