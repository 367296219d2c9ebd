import { bytesOf, isPieces, LARGEST_PIECE, MAX_PAYLOAD_BYTES, type Pieces, split } from '../pieces.js';
import { LostResult } from './failures.js';
import type { Room } from './room.js';

/** Small, since what is left over after the last whole piece is sent each time. */
const PIECE_CHARS = 100_000;

/** The activities that move one piece. */
export interface Mover {
  keep(text: string): Promise<string>;
  read(key: string): Promise<string>;
}

/** A workflow's side of values that are too large for one payload. */
export class Transfers {
  /** By text. A conversation only grows at its end, so each of its pieces is sent once. */
  readonly #keys = new Map<string, string>();
  readonly #room: Room;

  constructor(room: Room) {
    this.#room = room;
  }

  /** An activity's arguments as they can be sent, and their size then. */
  async fit(args: readonly unknown[], mover: Mover): Promise<{ sent: unknown[]; bytes: number }> {
    const texts = args.map((argument) => JSON.stringify(argument ?? null));
    const bytes = bytesOf(texts.join());
    const limit = this.#room.isScarce ? PIECE_CHARS : MAX_PAYLOAD_BYTES;
    if (bytes <= limit) return { sent: [...args], bytes };
    const sent = await Promise.all(
      texts.map(async (text, at) => (text.length > PIECE_CHARS ? this.#send(text, mover) : args[at])),
    );
    return { sent, bytes: bytesOf(JSON.stringify(sent)) };
  }

  async whole(result: unknown, mover: Mover): Promise<unknown> {
    if (!isPieces(result)) return result;
    const keys = result['toolwright.pieces'];
    const { bytes = keys.length * LARGEST_PIECE } = result;
    const room = this.#room;
    if (!room.fits(bytes))
      throw new LostResult("Its result is too large for what Temporal's limit leaves of this run's history.");
    const share = Math.ceil(bytes / keys.length);
    room.promised += keys.length * share;
    const texts = keys.map((key) => mover.read(key).finally(() => (room.promised -= share)));
    return JSON.parse((await Promise.all(texts)).join('') + result.rest);
  }

  /** Forgets which pieces were sent, so that those which the store has lost are sent again. */
  forget(): void {
    this.#keys.clear();
  }

  async #send(text: string, mover: Mover): Promise<Pieces> {
    const pieces = split(text, PIECE_CHARS);
    const rest = pieces.pop()!;
    const keys = pieces.map(async (piece) => {
      const key = this.#keys.get(piece) ?? (await mover.keep(piece));
      this.#keys.set(piece, key);
      return key;
    });
    return { 'toolwright.pieces': await Promise.all(keys), rest };
  }
}
