import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The text of a file, as TypeScript reads it: UTF-8, or what its byte order mark says. PowerShell saves UTF-16. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}
