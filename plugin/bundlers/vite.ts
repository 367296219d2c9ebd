import { createVitePlugin } from 'unplugin';
import type { ToolwrightOptions } from '../options.js';
import { ToolBuild } from '../tool-build.js';
import { corePlugin } from './core.js';
import { report, type RollupContext, rollupHooks } from './rollup-hooks.js';
import { ServerSync } from './vite-server.js';
import { vitestHooks } from './vitest.js';

export type { ToolwrightOptions };

interface Settings {
  readonly consumer?: 'client' | 'server';
  readonly build: { readonly lib: unknown; readonly ssr: unknown };
}

/** The Toolwright plugin for Vite and Vitest. */
export default function toolwright(options: ToolwrightOptions = {}): { name: string } {
  let build: ToolBuild;
  let server: ServerSync | undefined;
  let resolved: Settings;
  const hooks = rollupHooks(
    () => build,
    options,
    (context) => {
      // One config may build several environments. Vite 5 has none.
      const { consumer, build: output } =
        (context as { environment?: { config: Settings } }).environment?.config ?? resolved;
      return !output.lib && (consumer ? consumer === 'client' : !output.ssr);
    },
  );
  return createVitePlugin<undefined, false>(() => ({
    ...corePlugin<RollupContext>({
      build: () => build,
      before(_context, path) {
        // A second request for a file may follow a change that the watcher has not reported yet.
        if (server && build.hasTransformed(path)) server.refresh();
        return true;
      },
      after(context) {
        server?.publish();
        report(context, build);
      },
    }),
    vite: {
      ...hooks,
      ...vitestHooks(() => build),
      configResolved(config) {
        resolved = config;
        (build as ToolBuild | undefined)?.close();
        const isServer = config.command !== 'build';
        const { manifest = isServer ? false : undefined } = options;
        build = new ToolBuild(config.root, { ...options, manifest }, isServer || Boolean(config.build.watch));
        server = undefined;
      },
      configureServer(devServer) {
        server = new ServerSync(devServer, build, options);
      },
      buildStart() {
        // A server starts in spite of errors, so that they can be fixed while it runs.
        if (server) server.refresh();
        else hooks.buildStart.call(this);
      },
      buildEnd(error) {
        if (server) server.close();
        else hooks.buildEnd.call(this, error);
      },
    },
  }))() as { name: string };
}
