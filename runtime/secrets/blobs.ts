// Reading a `Blob` is asynchronous and sealing is not, so its bytes are read beforehand.

import { isBlob } from '../schema/kinds.js';
import { binaryOf, bytesOf } from '../schema/natives.js';

/** With a character for each byte. */
const contents = new WeakMap<Blob, string>();

/** How a `Blob` stands in JSON. */
export type Media = {
  readonly mediaType: string;
  /** In base64. */
  readonly data: string;
  /** Of a `File`. */
  readonly name?: string;
};

/** Reads every `Blob` in a projected value. Returns nothing if there is none. */
export function readBlobs(root: unknown): Promise<unknown> | undefined {
  const reads: Promise<unknown>[] = [];
  for (const pending = [root]; pending.length > 0;) {
    const value = pending.pop();
    if (isBlob(value)) reads.push(read(value));
    else if (typeof value === 'object' && value)
      for (const inner of Object.values(value)) pending.push(inner);
  }
  return reads[0] && Promise.all(reads);
}

async function read(blob: Blob): Promise<void> {
  contents.set(blob, binaryOf(new Uint8Array(await blob.arrayBuffer())));
}

/** Empty for one that was never read, as in a partial result. */
export function contentOf(blob: Blob): string {
  return contents.get(blob) ?? '';
}

export function blobOf({ mediaType: type, name }: Media, content: string): Blob {
  const bytes = bytesOf(content);
  const blob = name === undefined ? new Blob([bytes], { type }) : new File([bytes], name, { type });
  contents.set(blob, content);
  return blob;
}
