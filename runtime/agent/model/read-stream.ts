import type { Content, Finish, ModelResponse, ProviderData, StreamPart } from './protocol.js';

interface OpenText {
  readonly type: 'text' | 'reasoning';
  text: string;
  providerMetadata?: ProviderData;
}

/** Gathers a stream into what `doGenerate` would have given. Throws unless the model finished. */
export async function readStream(
  stream: ReadableStream<StreamPart>,
  onPart: (part: StreamPart) => void,
): Promise<ModelResponse> {
  const content: Content[] = [];
  const open = new Map<string, OpenText>();
  let finish: Finish | undefined;

  for await (const part of stream) {
    if (part.type === 'error') throw part.error;
    onPart(part);
    if (part.type === 'finish') finish = part;
    else if (part.type === 'tool-call' || part.type === 'custom' || part.type === 'file') content.push(part);
    else {
      const [type, stage] = part.type.split('-');
      if ((type !== 'text' && type !== 'reasoning') || stage === 'file') continue;
      const key = type + part.id;
      let text = open.get(key);
      if (!text) {
        text = { type, text: '' };
        open.set(key, text);
        content.push(text);
      }
      text.text += part.delta ?? '';
      // A provider's signature arrives in the metadata of the last delta, so the latest metadata is kept.
      text.providerMetadata = part.providerMetadata ?? text.providerMetadata;
      if (stage === 'end') open.delete(key);
    }
  }

  // When a connection closes early a v4 SDK says `interrupted`, and a v3 one makes up a finish with no reason.
  const { unified, raw }: { unified?: string; raw?: string } = finish?.finishReason ?? {};
  if (!finish || unified === 'interrupted' || (unified === 'other' && !raw))
    throw new Error('it ended early.');
  return { content, finishReason: finish.finishReason, usage: finish.usage };
}
