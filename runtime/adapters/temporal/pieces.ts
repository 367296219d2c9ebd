// Temporal refuses a payload over 2 MiB, and a workflow that sends one is stuck for good. So a large value
// travels as pieces of its JSON text.

/** Leaves room for what Temporal puts around a payload. */
export const MAX_PAYLOAD_BYTES = 2_000_000;

/** Stands for a value. Its text is that of the pieces under these keys of the workers' store, and then `rest`. */
export interface Pieces {
  readonly 'toolwright.pieces': readonly string[];
  readonly rest: string;
  /** What a result's pieces will add to the history. Earlier releases did not say. */
  readonly bytes?: number;
}

export function isPieces(value: unknown): value is Pieces {
  return !!(value as Pieces | null | undefined)?.['toolwright.pieces'];
}

/** So many characters of JSON text fit a payload, as each takes at most three bytes. */
export const LARGEST_PIECE = 600_000;

export function split(text: string, size: number): string[] {
  return Array.from({ length: Math.ceil(text.length / size) }, (_, at) =>
    text.slice(at * size, (at + 1) * size),
  );
}

export function bytesOf(text: string): number {
  return new TextEncoder().encode(text).length;
}
