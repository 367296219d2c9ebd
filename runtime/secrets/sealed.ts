// The stored form of a value. It is part of the journal's format.

import type { Json } from '../schema/schema.js';

/** One form of a private value, less the `skip` characters that it shares with the part before. */
interface Gap {
  readonly secret: string | null;
  readonly form: number;
  readonly skip: number;
  /** Shows whether the key still has the same value. A `Checker` makes it. */
  readonly check?: number;
}

export type Part = string | Gap;

/** How to bring back what was at one position of a sealed value. */
export interface Mark {
  readonly path: readonly string[];
  /**
   * What it was, unless a string. `key` means the property's name, and `base64` a string whose bytes were redacted.
   * A `hidden` property was not enumerable, and its value is not stored.
   */
  readonly was?:
    'key' | 'hidden' | 'base64' | 'number' | 'bytes' | 'Date' | 'URL' | 'Blob' | 'bigint' | 'Uint8Array';
  /** Present when it was redacted. */
  readonly parts?: readonly Part[];
}

/** A value, redacted and made JSON. Only its marks are ever restored, never text that looks like them. */
export interface Sealed {
  readonly json: Json;
  readonly marks?: readonly Mark[];
  /** The keys of the private data that its call was given. The value may quote their everyday fields. */
  readonly scope?: readonly string[];
}
