// The workers' side of values that are too large for one payload.

import type { Core } from '../../../run/index.js';
import { after, PIECE_MS } from '../../../stores/lifetimes.js';
import { bytesOf, isPieces, LARGEST_PIECE, MAX_PAYLOAD_BYTES, type Pieces, split } from '../pieces.js';
import { PIECES_MISSING, type RunIdentity } from '../protocol.js';
import { Refusal } from './context.js';

export async function keepPiece({ store }: Core, { threadId }: RunIdentity, text: string): Promise<string> {
  const key = `temporal:${crypto.randomUUID()}`;
  await store.put(key, text, after(PIECE_MS), threadId);
  return key;
}

export async function readPieces({ store }: Core, keys: readonly string[]): Promise<string> {
  const texts = await store.get(keys);
  if (!texts.includes(undefined)) return (texts as string[]).join('');
  throw new Refusal(
    "A value over Temporal's limit of 2 MB went through the workers' store, and this worker does not find it " +
      'there. Give all workers one postgresStore.',
    PIECES_MISSING,
  );
}

export async function joined(core: Core, argument: unknown): Promise<unknown> {
  if (!isPieces(argument)) return argument;
  return JSON.parse((await readPieces(core, argument['toolwright.pieces'])) + argument.rest);
}

export async function fitted(
  core: Core,
  run: RunIdentity,
  result: unknown,
  maxBytes = MAX_PAYLOAD_BYTES,
): Promise<unknown> {
  const text = JSON.stringify(result ?? null);
  if (bytesOf(text) <= maxBytes) return result;
  const keys: string[] = [];
  for (const piece of split(text, LARGEST_PIECE)) keys.push(await keepPiece(core, run, piece));
  return { 'toolwright.pieces': keys, rest: '', bytes: bytesOf(JSON.stringify(text)) } satisfies Pieces;
}
