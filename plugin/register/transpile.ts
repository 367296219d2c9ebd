// Turns one file into JavaScript for Node. It loads esbuild, so it is imported only for a file that is not cached.

import { formatMessagesSync, type TransformFailure, transformSync } from 'esbuild';
import type { EmitSettings } from '../../transformer/index.js';
import { strippingOptions, withInlineMap } from '../strip-types.js';
import type { Transformed } from '../tool-build.js';

export function transpile(
  path: string,
  text: string,
  result: Transformed | undefined,
  settings: EmitSettings,
  format: 'commonjs' | 'module',
): { code: string } | { problem: string } {
  try {
    return transformSync(result?.kind === 'edited' ? withInlineMap(path, result) : text, {
      ...strippingOptions(path, settings),
      sourcemap: 'inline',
      // Node parses every map at start, and reads a source from its file when it shows one.
      sourcesContent: false,
      ...(format === 'commonjs' && { format: 'cjs', platform: 'node' }),
    });
  } catch (error) {
    const { errors } = error as Partial<TransformFailure>;
    if (!errors) throw error;
    return { problem: formatMessagesSync(errors, { kind: 'error' }).join('').trimEnd() };
  }
}
