import { createRollupPlugin } from 'unplugin';
import type { ToolwrightOptions } from '../options.js';
import { ToolBuild } from '../tool-build.js';
import { corePlugin } from './core.js';
import { report, type RollupContext, rollupHooks } from './rollup-hooks.js';

export type { ToolwrightOptions };

/** The Toolwright plugin for Rollup. */
export default function toolwright(options: ToolwrightOptions = {}): { name: string } {
  const build = new ToolBuild(process.cwd(), options);
  return createRollupPlugin<undefined, false>(() => ({
    ...corePlugin<RollupContext>({ build: () => build, after: (context) => report(context, build) }),
    rollup: rollupHooks(() => build, options),
  }))() as { name: string };
}
