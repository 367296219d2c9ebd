// A thread keeps media in one form, whatever model goes on with it. This gives each model its own.

import type { Media } from '../../secrets/blobs.js';
import type { LanguageModel, MediaPart, Message, ResultPart } from './protocol.js';

/** A part of a result of the type `content`, as it is stored. */
export type ContentPart =
  { readonly type: 'text'; readonly text: string } | ({ readonly type: 'media' } & Media);

export function withMediaFor(model: LanguageModel, prompt: readonly Message[]): readonly Message[] {
  const hasMedia = (message: Message): boolean =>
    message.role === 'user'
      ? message.content.some(({ type }) => type === 'media')
      : message.role === 'tool' && message.content.some(({ output }) => output.type === 'content');
  if (!prompt.some(hasMedia)) return prompt;
  const isV3 = model.specificationVersion === 'v3';
  // Chat Completions takes only text as a tool's result, and its SDKs would send the base64 as text.
  const movesMedia = model.provider.endsWith('.chat');

  return prompt.flatMap((message): Message[] => {
    if (message.role === 'user') {
      const content = message.content.map((part) => (part.type === 'media' ? filePart(part, isV3) : part));
      return [{ ...message, content } as Message];
    }
    if (message.role !== 'tool') return [message];
    const moved: object[] = [];
    const content = message.content.map((result): ResultPart => {
      if (result.output.type !== 'content') return result;
      const [text, ...media] = result.output.value as [ContentPart & { text: string }, ...Media[]];
      const parts = media.map((part) => (isV3 && !movesMedia ? v3ResultPart(part) : filePart(part, isV3)));
      if (!movesMedia) return { ...result, output: { type: 'content', value: [text, ...parts] } };
      moved.push(
        { type: 'text', text: `The attachments of the tool result ${result.toolCallId}:` },
        ...parts,
      );
      return { ...result, output: { type: 'text', value: text.text } };
    });
    const results: Message = { ...message, content };
    return moved[0] ? [results, { role: 'user', content: moved } as Message] : [results];
  });
}

function filePart(part: Media | MediaPart, isV3: boolean): object {
  const [type, data] = 'url' in part ? ['url', new URL(part.url)] : ['data', part.data];
  return {
    type: 'file',
    mediaType: part.mediaType,
    data: isV3 ? data : { type, [type]: data },
    filename: part.name,
  };
}

function v3ResultPart({ mediaType, data, name }: Media): object {
  return mediaType.startsWith('image/')
    ? { type: 'image-data', mediaType, data }
    : { type: 'file-data', mediaType, data, filename: name };
}
