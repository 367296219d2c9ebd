// Reading a `Blob` is asynchronous and sealing is not, so its bytes are read beforehand.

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

/** Reads the blobs that the projection of a value met. */
export function readBlobs(blobs: Iterable<Blob> = []): Promise<unknown> {
  return Promise.all(
    Array.from(blobs, async (blob) => contents.set(blob, binaryOf(new Uint8Array(await blob.arrayBuffer())))),
  );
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
