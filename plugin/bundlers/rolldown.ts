import { createRolldownPlugin } from 'unplugin';
import type { ToolwrightOptions } from '../options.js';
import { projectRoot } from '../project-root.js';
import { ToolBuild } from '../tool-build.js';
import { corePlugin } from './core.js';
import { report, type RollupContext, rollupHooks } from './rollup-hooks.js';

export type { ToolwrightOptions };

/** The Toolwright plugin for Rolldown. */
export default function toolwright(options: ToolwrightOptions = {}): { name: string } {
  let build: ToolBuild;
  let isForBrowser: boolean | undefined;
  const hooks = rollupHooks(
    () => build,
    options,
    () => isForBrowser,
  );
  return createRolldownPlugin<undefined, false>(() => ({
    ...corePlugin<RollupContext>({ build: () => build, after: (context) => report(context, build) }),
    rolldown: {
      ...hooks,
      options({ cwd = process.cwd(), input, platform }) {
        isForBrowser = platform && platform === 'browser';
        build ??= new ToolBuild(projectRoot(cwd, options, input), options, this.meta.watchMode);
      },
    },
  }))() as { name: string };
}
