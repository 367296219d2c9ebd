// A server's answer as one value. Servers send a result as content blocks, as structured content, or as both, and the
// two may repeat or complete each other.

import { canonical } from '../../schema/canonical.js';
import { attempt, type Fields, isObject } from '../../schema/kinds.js';
import { bytesOf } from '../../schema/natives.js';

export interface McpResult {
  readonly content?: readonly Fields[];
  readonly structuredContent?: unknown;
  readonly isError?: boolean;
}

/** Shorter base64 could be part of a text by chance. */
const MIN_EMBEDDED = 64;

/**
 * Without structured content it is the text, or the content if that has more than text. Otherwise it is the structured
 * content, with any files as `attachments`, and as `notes` the text and links that do not merely repeat it.
 */
export function valueOf({ content = [], structuredContent: structured }: McpResult): unknown {
  if (structured === undefined)
    return content.every(({ type }) => type === 'text') ? content.map(noteOf).join('\n') : { content };

  const files = content.filter((block) => bytesIn(block) !== undefined);
  const isRepeat = repeatsOf(structured);
  const notes = content.filter((block) => !files.includes(block) && !isRepeat(block)).map(noteOf);
  if (!files[0] && notes.length === 0) return structured;

  const [fields, said] = withoutCopies(
    [isObject(structured) ? structured : { result: structured }, notes],
    files,
  );
  return {
    ...fields,
    ...(notes.length > 0 && { [freeKey('notes', fields)]: said }),
    ...(files[0] && { [freeKey('attachments', fields)]: files.map(blobOf) }),
  };
}

/** The server's own fields keep their names. */
export function freeKey(key: string, fields: Fields): string {
  return key in fields ? freeKey(`_${key}`, fields) : key;
}

/** An error can only be text, so its structured reason follows as JSON unless the text already is that. */
export function errorTextOf({ content = [], structuredContent: structured }: McpResult): string {
  const notes = content.filter((block) => bytesIn(block) === undefined).map(noteOf);
  const isSaid = structured === undefined || notes.some((note) => jsonOf(note) === canonical(structured));
  return [...notes, ...(isSaid ? [] : [structured])]
    .map((note) => (typeof note === 'string' ? note : JSON.stringify(note)))
    .join('\n');
}

function noteOf(block: Fields): unknown {
  return block.type === 'text' ? block.text : (block.resource ?? block);
}

/** A block repeats the structured content if it is that, one of its fields, or an item of such a field. */
function repeatsOf(structured: unknown): (block: Fields) => boolean {
  const childrenOf = (value: unknown): unknown[] =>
    value && typeof value === 'object' ? Object.values(value) : [];
  const whole = canonical(structured);
  let parts: Set<string> | undefined;
  return (block) => {
    const note = noteOf(block);
    const json = jsonOf(note);
    if (json === whole || note === '') return true;
    const fields = childrenOf(structured);
    parts ??= new Set([structured, ...fields, ...fields.flatMap(childrenOf)].map((part) => canonical(part)));
    return parts.has(json) || parts.has(canonical(note)) || parts.has(canonical(block));
  };
}

/** The canonical form of what a note says, which may be JSON text. */
function jsonOf(note: unknown): string {
  return attempt(() => canonical(JSON.parse(note as string))) ?? canonical(note);
}

/** Some servers also put a file's base64 into their structured content, where a model would read it as text. */
function withoutCopies<Value>(value: Value, files: readonly Fields[]): Value {
  const payloads = files.map((file) => bytesIn(file)!).filter(Boolean);
  const replaced = (text: string, data: string): string =>
    text === data || data.length >= MIN_EMBEDDED ? text.replaceAll(data, '(attached)') : text;
  return JSON.parse(JSON.stringify(value), (_key, one: unknown) =>
    typeof one === 'string' ? payloads.reduce(replaced, one) : one,
  ) as Value;
}

function bytesIn({ data, resource }: Fields): string | undefined {
  return (data ?? (resource as Fields | undefined)?.blob) as string | undefined;
}

function blobOf(block: Fields): Blob {
  const { mimeType: type, uri } = (block.resource ?? block) as Record<string, string | undefined>;
  const parts = [bytesOf(atob(bytesIn(block)!))];
  return uri ? new File(parts, uri, { type }) : new Blob(parts, { type });
}
