// A thread keeps media in one form, whatever model goes on with it. This gives each model its own.

import { attempt } from '../../schema/kinds.js';
import { bytesOf } from '../../schema/natives.js';
import type { Media } from '../../secrets/blobs.js';
import type { LanguageModel, MediaPart, Message, ResultPart } from './protocol.js';
import { isChat, targetOf } from './provider.js';

/** In characters of base64. */
const MAX_TEXT = 133_336;
const MAX_ANTHROPIC_IMAGE = 5 * 2 ** 20;
const MAX_SIZE = 20_000_000;

export const hasResultMedia = (message: Message): boolean =>
  message.role === 'tool' && message.content.some(({ output }) => output.type === 'content');

const hasMedia = (message: Message): boolean =>
  message.role === 'tool' || message.role === 'system'
    ? hasResultMedia(message)
    : message.content.some(({ type }) => type === 'media');

/** Replaces with a note the media of a result that the model cannot take. Without `sendsMedia` it replaces all. */
export function withMediaFor(
  model: LanguageModel,
  prompt: readonly Message[],
  sendsMedia: boolean,
): readonly Message[] {
  if (!prompt.some(hasMedia)) return prompt;
  return prompt.flatMap((message) => {
    if (message.role === 'system' || !hasMedia(message)) return message;
    return message.role === 'tool' ? resultsFor(model, message, sendsMedia) : filesFor(model, message);
  });
}

function filesFor(model: LanguageModel, message: Message & { role: 'user' | 'assistant' }): Message {
  // Only Gemini takes back a file that a model made.
  const isTaken = message.role === 'user' || targetOf(model) === 'gemini';
  const content = message.content.map((part) => {
    if (part.type !== 'media') return part;
    if (!isTaken) return { type: 'text', text: `[${part.mediaType}]` };
    return { ...filePart(part, model.specificationVersion === 'v3'), providerOptions: part.providerOptions };
  });
  return { ...message, content } as Message;
}

/** The results, followed by a user's message if the model takes some of their media only there. */
function resultsFor(
  model: LanguageModel,
  message: Message & { role: 'tool' },
  sendsMedia: boolean,
): Message[] {
  const isV3 = model.specificationVersion === 'v3';
  const moved: object[] = [];
  const content = message.content.map((result): ResultPart => {
    if (result.output.type !== 'content') return result;
    const [first, ...media] = result.output.value as [{ text: string }, ...Media[]];
    let { text } = first;
    const parts: object[] = [];
    media.forEach((stored, at) => {
      const part = {
        ...stored,
        mediaType: stored.mediaType.split(';')[0]!.trim().replace('/jpg', '/jpeg'),
      };
      const place = sendsMedia && placeOf(part, model);
      if (place === 'result') parts.push(resultPart(part, isV3));
      else if (place)
        moved.push(
          { type: 'text', text: `Attachment ${at + 1} of the tool result ${result.toolCallId}:` },
          filePart(part, isV3),
        );
      else text += `\n\n[Attachment ${at + 1}${inWords(part)}`;
    });
    const output: ResultPart['output'] = parts[0]
      ? { type: 'content', value: [{ type: 'text', text }, ...parts] }
      : { type: 'text', value: text };
    return { ...result, output };
  });
  const results: Message = { ...message, content };
  return moved[0] ? [results, { role: 'user', content: moved } as Message] : [results];
}

/** Where the model takes it: in the result, in a user's message after the result, or nowhere. */
function placeOf({ mediaType, data }: Media, model: LanguageModel): 'result' | 'message' | false {
  const target = targetOf(model);
  // Chat Completions takes only text as a tool's result, and its SDKs would send the base64 as text.
  const place = isChat(model) ? 'message' : 'result';
  if (!data || data.length > MAX_SIZE) return false;
  if (/^image\/(png|jpeg|webp)$/.test(mediaType) || (mediaType === 'image/gif' && target !== 'gemini'))
    return (target !== 'anthropic' || data.length <= MAX_ANTHROPIC_IMAGE) && place;
  if (!target) return !isChat(model) && !/bedrock|\.responses$/.test(model.provider) && place;
  if (mediaType === 'application/pdf') return place;
  if (target === 'gemini') return /^(audio\/|video\/|image\/hei[cf]$)/.test(mediaType) && 'message';
  return (
    isChat(model) && model.modelId.includes('audio') && /^audio\/(wav|mp3|mpeg)$/.test(mediaType) && place
  );
}

export function isTextual(mediaType: string): boolean {
  return /^text\/|(json|xml|yaml|jsonl)(;|$)/i.test(mediaType);
}

export function decodeText(base64: string): string {
  return new TextDecoder().decode(bytesOf(atob(base64)));
}

/** The end of an attachment's note: its text, or why it is not shown. */
function inWords({ mediaType, data }: Media): string {
  // What a foreign tool gave as base64 may be none.
  const text = isTextual(mediaType) && data.length <= MAX_TEXT ? attempt(() => decodeText(data)) : undefined;
  if (text !== undefined) return `]\n${text}`;
  return ` cannot be shown to you: ${mediaType}, ${Math.floor(data.replace(/=/g, '').length * 0.75)} bytes.]`;
}

function filePart(part: Media | MediaPart, isV3: boolean): object {
  const [type, data] = 'url' in part ? ['url', new URL(part.url)] : ['data', part.data];
  return {
    type: 'file',
    mediaType: part.mediaType,
    data: isV3 ? data : { type, [type]: data },
    filename: filenameOf(part.mediaType, part.name),
  };
}

/** An image or a file inside a tool's result. Version 3 of the protocol, that of AI SDK 6, has its own parts for this. */
export function resultPart(media: Media, isV3: boolean): object {
  if (!isV3) return filePart(media, false);
  const { mediaType, data, name } = media;
  const type = mediaType.startsWith('image/') ? 'image-data' : 'file-data';
  return { type, mediaType, data, filename: filenameOf(mediaType, name) };
}

/** OpenAI judges a file by its extension. */
const filenameOf = (mediaType: string, name: string | undefined): string | undefined =>
  mediaType === 'application/pdf' ? `${(name ?? 'attachment').replace(/\.pdf$/i, '')}.pdf` : name;
