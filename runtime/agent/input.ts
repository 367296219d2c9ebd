// What a host may ask an agent: text, or messages in the AI SDK's shape with images and files.

import { isBlob } from '../schema/kinds.js';
import type { Vault } from '../secrets/vault.js';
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

/** Providers need to know an image's type, and its first bytes tell it. */
const SIGNATURES = { iVBORw: 'image/png', '/9j/': 'image/jpeg', R0lGOD: 'image/gif', UklGR: 'image/webp' };

const CHUNK = 8192;

/** The redacted messages, and the text of the last. */
export async function readPrompt(
  prompt: Prompt,
  vault: Vault,
): Promise<{ messages: Message[]; text: string }> {
  const given = [
    typeof prompt === 'string' ? { role: 'user', content: prompt } : prompt,
  ].flat() as InputMessage[];
  if (given.at(-1)?.role !== 'user')
    throw new TypeError("The prompt must be some text, or messages that end with a user's.");
  const messages = await Promise.all(given.map((message) => readMessage(message, vault)));
  const text = messages.at(-1)!.content.flatMap((part) => ('text' in part ? part.text : []));
  return { messages: messages as Message[], text: text.join('\n') };
}

async function readMessage(
  { role, content }: InputMessage,
  vault: Vault,
): Promise<{ role: string; content: (TextPart | MediaPart)[] }> {
  if (role !== 'user' && role !== 'assistant')
    throw new TypeError(
      "A prompt takes the roles 'user' and 'assistant'. Give a system prompt as the agent's instructions.",
    );
  const given = typeof content === 'string' ? [{ type: 'text', text: content } as const] : (content ?? []);
  const all = await Promise.all(given.map((part) => readPart(part, vault)));
  const parts = all.filter((part) => !('text' in part) || part.text.trim());
  if (!parts[0])
    throw new TypeError('The prompt must be some text, or have an image or a file, in each message.');
  if (role === 'assistant' && parts.some(({ type }) => type === 'media'))
    throw new TypeError("Only a user's message may have images and files.");
  return { role, content: parts };
}

async function readPart(part: InputPart, vault: Vault): Promise<TextPart | MediaPart> {
  if (isBlob(part)) return readPart({ type: 'file', data: part }, vault);
  if (part?.type === 'text') return { type: 'text', text: vault.redactText(part.text) };
  if (part?.type !== 'image' && part?.type !== 'file')
    throw new TypeError("A part of a prompt must be a Blob, or have the type 'text', 'image' or 'file'.");
  const source = part.type === 'image' ? part.image : part.data;
  const given = (part.type === 'file' && part.filename) || (source as File | undefined)?.name;
  const name = given ? { name: vault.redactText(given) } : {};
  const address = typeof source === 'string' || source instanceof URL ? String(source) : '';
  const isRemote = /^https?:/i.test(address);
  const blob = isRemote ? undefined : await blobOf(source, address);
  const data = blob ? await base64Of(blob) : '';
  const sniffed = Object.entries(SIGNATURES).find(([start]) => data.startsWith(start))?.[1];
  const mediaType = part.mediaType || blob?.type || (part.type === 'image' && (sniffed ?? 'image/*'));
  if (!mediaType) throw new TypeError('A file in a prompt needs its mediaType.');
  if (!blob) return { type: 'media', mediaType, url: vault.redactText(new URL(address).href), ...name };

  // A private value may stand in a text file as well as in a message. A file without one keeps its bytes.
  const text = /^text\/|json|xml|yaml/.test(mediaType) ? await blob.text() : '';
  const redacted = vault.redactText(text);
  return {
    type: 'media',
    mediaType,
    data: redacted === text ? data : await base64Of(new Blob([redacted])),
    ...name,
  };
}

async function blobOf(source: Data, address: string): Promise<Blob> {
  if (isBlob(source)) return source;
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return new Blob([source as ArrayBuffer]);
  try {
    // Fetching a data URL decodes it, and touches no network.
    if (/^data:/i.test(address)) return await (await fetch(address)).blob();
    if (address) return new Blob([Uint8Array.from(atob(address), (char) => char.charCodeAt(0))]);
  } catch {
    // The error below says what is taken.
  }
  throw new TypeError('Give an image or a file as a Blob, bytes, base64, or a data or http(s) URL.');
}

export async function base64Of(blob: Blob): Promise<string> {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  let text = '';
  for (let at = 0; at < bytes.length; at += CHUNK)
    text += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return btoa(text);
}
