// What a host may ask an agent: text, or messages in the AI SDK's shape with images and files.

import { isBlob } from '../schema/kinds.js';
import { binaryOf, bytesOf } from '../schema/natives.js';
import { redactFile } from '../secrets/finder.js';
import type { Vault } from '../secrets/vault.js';
import { decodeText, isTextual } from './model/media.js';
import type { MediaPart, Message, TextPart } from './model/protocol.js';

/** A string is base64 or a URL. The provider fetches an `http(s)` URL itself. */
type Data = Blob | Uint8Array | ArrayBuffer | URL | string;

/** A piece of a user's message. */
export type InputPart =
  | Blob
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'image'; readonly image: Data; readonly mediaType?: string }
  | { readonly type: 'file'; readonly data: Data; readonly mediaType?: string; readonly filename?: string };

/** Only a user's message may have images and files. */
export interface InputMessage {
  readonly role: 'user' | 'assistant';
  readonly content: string | readonly InputPart[];
}

/** Text, or messages of which the last is the user's. */
export type Prompt = string | InputMessage | readonly InputMessage[];

type PromptPart = TextPart | MediaPart;

/** Providers need to know an image's type, and its first bytes tell it. */
const SIGNATURES = { iVBORw: 'image/png', '/9j/': 'image/jpeg', R0lGOD: 'image/gif', UklGR: 'image/webp' };

/** The messages of a prompt, in the form in which they are stored. They are not redacted yet. */
export async function readPrompt(prompt: Prompt): Promise<Message[]> {
  const given = [
    typeof prompt === 'string' ? { role: 'user', content: prompt } : prompt,
  ].flat() as InputMessage[];
  if (given.at(-1)?.role !== 'user')
    throw new TypeError("A prompt must be text, or messages that end with a user's.");
  return Promise.all(given.map(readMessage));
}

export function redactPrompt(messages: readonly Message[], vault: Vault): Message[] {
  const redactBytes = (data: string): string =>
    (!vault.isEmpty && redactFile(vault, atob(data))?.redacted) || data;
  return mapParts(messages, (part) => {
    if (part.type !== 'media') return { ...part, text: vault.redactText(part.text) };
    const named = part.name ? { ...part, name: vault.redactText(part.name) } : part;
    if ('url' in named) return { ...named, url: vault.redactText(named.url) };
    if (hasOpaqueData(part)) return { ...named, data: redactBytes(named.data) };
    const text = decodeText(named.data);
    const redacted = vault.redactText(text);
    // A file without a private value keeps its bytes, whatever their encoding.
    const data = redacted === text ? named.data : btoa(binaryOf(new TextEncoder().encode(redacted)));
    return { ...named, data: redactBytes(data) };
  });
}

/** What the user said last. */
export function textOfPrompt(messages: readonly Message[]): string {
  const parts = messages.at(-1)!.content as readonly PromptPart[];
  return parts.flatMap((part) => (part.type === 'media' ? [] : part.text)).join('\n');
}

export function mapParts(messages: readonly Message[], change: (part: PromptPart) => PromptPart): Message[] {
  return messages.map(
    ({ role, content }) => ({ role, content: (content as readonly PromptPart[]).map(change) }) as Message,
  );
}

/** Whether it is a file that is not text. */
export function hasOpaqueData(part: PromptPart): part is MediaPart & { readonly data: string } {
  return part.type === 'media' && 'data' in part && !isTextual(part.mediaType);
}

async function readMessage({ role, content }: InputMessage): Promise<Message> {
  if (role !== 'user' && role !== 'assistant')
    throw new TypeError("A prompt's role must be user or assistant. Give a system prompt as instructions.");
  const given = typeof content === 'string' ? [{ type: 'text', text: content } as const] : (content ?? []);
  const all = await Promise.all(given.map(readPart));
  const parts = all.filter((part) => !('text' in part) || part.text.trim());
  if (!parts[0]) throw new TypeError('A prompt has an empty message.');
  if (role === 'assistant' && parts.some(({ type }) => type === 'media'))
    throw new TypeError("Only a user's message may have files.");
  return { role, content: parts } as Message;
}

async function readPart(part: InputPart): Promise<PromptPart> {
  if (isBlob(part)) return readPart({ type: 'file', data: part });
  if (part?.type === 'text') return { type: 'text', text: part.text };
  if (part?.type !== 'image' && part?.type !== 'file')
    throw new TypeError("A prompt's part must be a Blob, text, image or file.");
  const source = part.type === 'image' ? part.image : part.data;
  const given = (part.type === 'file' && part.filename) || (source as File | undefined)?.name;
  const name = given ? { name: given } : {};
  const address = typeof source === 'string' || source instanceof URL ? String(source) : '';
  const isRemote = /^https?:/i.test(address);
  const blob = isRemote ? undefined : await blobOf(source, address);
  const data = blob ? await base64Of(blob) : '';
  const sniffed = Object.entries(SIGNATURES).find(([start]) => data.startsWith(start))?.[1];
  const mediaType = part.mediaType || blob?.type || (part.type === 'image' && (sniffed ?? 'image/*'));
  if (!mediaType) throw new TypeError("A prompt's file needs its mediaType.");
  return { type: 'media', mediaType, ...(blob ? { data } : { url: new URL(address).href }), ...name };
}

async function blobOf(source: Data, address: string): Promise<Blob> {
  if (isBlob(source)) return source;
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return new Blob([source as ArrayBuffer]);
  try {
    // Fetching a data URL decodes it, and touches no network.
    if (/^data:/i.test(address)) return await (await fetch(address)).blob();
    if (address) return new Blob([bytesOf(atob(address))]);
  } catch {
    // The error below says what is taken.
  }
  throw new TypeError("A prompt's file must be a Blob, bytes, base64, or a data or http(s) URL.");
}

export async function base64Of(blob: Blob): Promise<string> {
  return btoa(binaryOf(new Uint8Array(await blob.arrayBuffer())));
}
