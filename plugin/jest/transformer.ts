// Jest's transformer: compiles a file's tools, and turns it into JavaScript.

import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { isInstalled } from '../../transformer/index.js';
import type { ToolwrightOptions } from '../options.js';
import { failureOf, takeWarnings } from '../single-files.js';
import { buildFor } from './project.js';
import { reviseWith } from './revision.js';
import type { Input, Output } from '../transpile.js';

interface Context {
  readonly config: { readonly rootDir: string };
  readonly instrument: boolean;
  readonly supportsStaticESM: boolean;
  readonly transformerConfig?: ToolwrightOptions;
}

function inputOf(
  text: string,
  path: string,
  { config, supportsStaticESM, transformerConfig }: Context,
): Input {
  const isPackaged = isInstalled(path);
  const build = buildFor(isPackaged ? config.rootDir : dirname(path), config.rootDir, transformerConfig);
  const result = isPackaged ? undefined : build.transformAlone(path, text);
  if (result && transformerConfig) reviseWith(transformerConfig, build.takeWatchFiles());
  if (result?.kind === 'failed') throw failureOf(build, path);
  if (result) for (const { message } of takeWarnings(build)) process.stderr.write(`${message}\n\n`);
  return {
    path,
    text,
    edited: result?.kind === 'edited' ? result : undefined,
    settings: build.settingsFor(path),
    isModule: supportsStaticESM,
  };
}

export default {
  /** The edits are part of it, so a change to a type in any file gives a new key to the files that it reaches. */
  getCacheKey(text: string, path: string, context: Context): string {
    const { edited, ...input } = inputOf(text, path, context);
    // The transformer's options change with every edit, and all that they decide is in the edits.
    const config = { ...context.config, transform: undefined };
    const key = JSON.stringify([input, edited?.edits, context.instrument, config]);
    return buildFor(context.config.rootDir, context.config.rootDir).store.digestOf(key);
  },

  process(text: string, path: string, context: Context): Output {
    // TypeScript is loaded only for a file that Jest has not cached.
    const { transpile } = createRequire(import.meta.url)(
      '../transpile.js',
    ) as typeof import('../transpile.js');
    return transpile(inputOf(text, path, context));
  },
};
