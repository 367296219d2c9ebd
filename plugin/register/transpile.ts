// Turns one file into JavaScript for Node. It loads esbuild, so it is imported only for a file that is not cached.

import { formatMessages, type TransformFailure } from 'esbuild';
import type { EmitSettings } from '../../transformer/index.js';
import { stripTypes, withInlineMap } from '../strip-types.js';
import type { Transformed } from '../tool-build.js';

export async function transpile(
  path: string,
  text: string,
  result: Transformed | undefined,
  settings: EmitSettings,
  format: 'commonjs' | 'module',
): Promise<{ code: string } | { problem: string }> {
  try {
    return await stripTypes(path, result?.kind === 'edited' ? withInlineMap(path, result) : text, settings, {
      sourcemap: 'inline',
      // Node parses every map at start, and reads a source from its file when it shows one.
      sourcesContent: false,
      ...(format === 'commonjs' && { format: 'cjs', platform: 'node' }),
    });
  } catch (error) {
    const { errors } = error as Partial<TransformFailure>;
    if (!errors) throw error;
    return { problem: (await formatMessages(errors, { kind: 'error' })).join('').trimEnd() };
  }
}
