import { createRolldownPlugin } from 'unplugin';
import type { ToolwrightOptions } from '../options.js';
import { ToolBuild } from '../tool-build.js';
import { corePlugin } from './core.js';
import { report, type RollupContext, rollupHooks } from './rollup-hooks.js';

export type { ToolwrightOptions };

/** The Toolwright plugin for Rolldown. */
export default function toolwright(options: ToolwrightOptions = {}): { name: string } {
  let build: ToolBuild | undefined;
  let directory = process.cwd();
  const current = (): ToolBuild => (build ??= new ToolBuild(directory, options));
  const hooks = rollupHooks(current, options);
  return createRolldownPlugin<undefined, false>(() => ({
    ...corePlugin<RollupContext>({ build: current, after: (context) => report(context, current()) }),
    rolldown: {
      ...hooks,
      options({ cwd }) {
        directory = cwd ?? directory;
      },
    },
  }))() as { name: string };
}
