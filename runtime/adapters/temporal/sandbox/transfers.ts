import { bytesOf, isPieces, LARGEST_PIECE, MAX_PAYLOAD_BYTES, type Pieces, split } from '../pieces.js';
import type { Room } from './room.js';

/** Small, since what is left over after the last whole piece is sent each time. */
const PIECE_CHARS = 100_000;

/** Runs the activity that moves one piece: `keepPiece` turns its text into a key, and `readPiece` does the reverse. */
type Move = (given: string) => Promise<string>;

/** An operation may have been done, but its result did not reach the workflow. */
export class LostResult extends Error {}

/** A workflow's side of values that are too large for one payload. */
export class Transfers {
  /** The key of each piece that has been sent, by its text. A conversation only grows at its end, so none goes twice. */
  readonly sent = new Map<string, string>();
  readonly #room: Room;

  constructor(room: Room) {
    this.#room = room;
  }

  /** An activity's arguments as they can be sent, and their size then. */
  async fit(args: readonly unknown[], keep: Move): Promise<{ sent: unknown[]; bytes: number }> {
    const texts = args.map((argument) => JSON.stringify(argument ?? null));
    const bytes = bytesOf(texts.join());
    const limit = this.#room.isScarce ? PIECE_CHARS : MAX_PAYLOAD_BYTES;
    if (bytes <= limit) return { sent: [...args], bytes };
    const sent = await Promise.all(
      texts.map(async (text, at) => (text.length > PIECE_CHARS ? this.#send(text, keep) : args[at])),
    );
    return { sent, bytes: bytesOf(JSON.stringify(sent)) };
  }

  async whole(result: unknown, read: Move): Promise<unknown> {
    if (!isPieces(result)) return result;
    const { 'toolwright.pieces': keys, bytes = keys.length * LARGEST_PIECE } = result;
    const room = this.#room;
    if (!room.fits(bytes))
      throw new LostResult("Its result is too large for what Temporal's limit leaves of this run's history.");
    const share = Math.ceil(bytes / keys.length);
    room.promised += keys.length * share;
    const texts = keys.map((key) => read(key).finally(() => (room.promised -= share)));
    return JSON.parse((await Promise.all(texts)).join('') + result.rest);
  }

  async #send(text: string, keep: Move): Promise<Pieces> {
    const pieces = split(text, PIECE_CHARS);
    const rest = pieces.pop()!;
    const keys = pieces.map(async (piece) => {
      const key = this.sent.get(piece) ?? (await keep(piece));
      this.sent.set(piece, key);
      return key;
    });
    return { 'toolwright.pieces': await Promise.all(keys), rest };
  }
}
