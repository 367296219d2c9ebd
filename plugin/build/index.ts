// `toolwright build`: what `tsc -b` does, with the tools compiled. TypeScript 7 has no transformer hook.

import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { configFileAt } from '../../transformer/project/locate.js';
import type { ToolwrightOptions } from '../options.js';
import { Builder } from './builder.js';

export interface BuildOptions {
  /** A tsconfig file or its directory. */
  readonly project: string;
  /** Where to write that project, whatever its tsconfig says of output. */
  readonly outDir?: string | undefined;
  readonly watch?: boolean | undefined;
  readonly targets?: ToolwrightOptions['targets'] | undefined;
}

/** Builds a project and those it refers to, and gives the exit code. With `watch` it goes on for ever. */
export async function build({ project, outDir, watch = false, targets }: BuildOptions): Promise<number> {
  const tsconfig = configFileAt(resolve(project));
  if (!existsSync(tsconfig)) {
    console.error(`${tsconfig} does not exist.`);
    return 1;
  }
  const builder = new Builder(realpathSync(tsconfig), targets, watch, outDir && resolve(outDir));
  try {
    if (watch) return await (await import('./watch.js')).buildOnChange(builder);
    const { report } = builder.build();
    report.print();
    if (report.errorCount === 0) return 0;
    console.error(report.summary);
    return 1;
  } finally {
    builder.close();
  }
}
