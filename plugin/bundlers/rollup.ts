import { existsSync, readFileSync } from 'node:fs';
import { createRollupPlugin } from 'unplugin';
import type { ToolwrightOptions } from '../options.js';
import { projectRoot } from '../project-root.js';
import { asJavaScript } from '../strip-types.js';
import { ToolBuild, TYPESCRIPT_FILE } from '../tool-build.js';
import { corePlugin, NAME } from './core.js';
import { report, type RollupContext, rollupHooks } from './rollup-hooks.js';

export type { ToolwrightOptions };

/** The Toolwright plugin for Rollup. */
export default function toolwright(options: ToolwrightOptions = {}): { name: string } {
  let build: ToolBuild;
  const hooks = rollupHooks(() => build, options);
  // @rollup/plugin-typescript loads JavaScript that it compiled from the disk, so no edit could reach it.
  let loadsFromDisk = false;
  return createRollupPlugin<undefined, false>(() => ({
    ...corePlugin<RollupContext>({
      build: () => build,
      before: (_context, path) => !(loadsFromDisk && TYPESCRIPT_FILE.test(path)),
      after: (context) => report(context, build),
    }),
    rollup: {
      ...hooks,
      buildStart({ input, plugins }) {
        build ??= new ToolBuild(projectRoot(process.cwd(), options, input), options, this.meta.watchMode);
        loadsFromDisk = plugins.some(({ name, load }) => name === 'typescript' && load);
        hooks.buildStart.call(this);
      },
      load: {
        order: 'pre',
        async handler(path) {
          if (!loadsFromDisk || !TYPESCRIPT_FILE.test(path) || !existsSync(path)) return undefined;
          const result = build.transform(path, readFileSync(path, 'utf8'));
          if (result) report(this, build);
          if (result?.kind !== 'edited') return undefined;
          const { code, map } = await asJavaScript(path, result, build.settingsFor(path));
          return { code, map, meta: { [NAME]: true } };
        },
      },
    },
  }))() as { name: string };
}
