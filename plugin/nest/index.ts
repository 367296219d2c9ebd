import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { ToolwrightOptions } from '../options.js';
import { attach, unchanged } from '../ts-patch/attach.js';
import type { Program, TypeScript } from '../ts-patch/classic.js';
import { distrustInWatcher } from '../ts-patch/incremental.js';

/** The plugin for the Nest CLI's tsc builder: add `"toolwright/nest"` to `compilerOptions.plugins` in nest-cli.json. */
export function before(options: ToolwrightOptions, program: object): unknown {
  // Nest does not hand over its compiler, which is the project's own.
  const ts = createRequire(join(process.cwd(), 'package.json'))('typescript') as TypeScript;
  const compiled = attach(ts, program as Program, options);
  if (compiled) distrustInWatcher(compiled());
  return unchanged;
}
