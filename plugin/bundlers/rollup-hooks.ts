// Rollup, Rolldown and Vite's build share these hooks.

import { dirname, resolve, sep } from 'node:path';
import {
  codeFrame,
  type Diagnostic,
  formatDiagnostic,
  isError,
  positionOf,
  replaceFile,
} from '../../transformer/index.js';
import { assetName, manifestPath } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import type { ToolBuild } from '../tool-build.js';
import { type Bundle, bundleIsForBrowser, type Resolver } from './browser-build.js';
import { NAME } from './core.js';
import { WatchList } from './watch-list.js';

interface Log {
  readonly message: string;
  readonly pluginCode: string;
  readonly id: string;
  readonly loc: { readonly file: string; readonly line: number; readonly column: number };
  readonly frame?: string;
}

/** The part of the plugin context that is the same in all three. */
export interface RollupContext extends Resolver {
  readonly meta: { readonly watchMode: boolean };
  addWatchFile(path: string): void;
  emitFile(file: { type: 'asset'; fileName: string; source: string }): string;
  warn(log: Log): void;
  error(log: Log): never;
}

interface Output {
  readonly dir?: string | undefined;
  readonly file?: string | undefined;
  readonly format?: string | undefined;
}

export interface RollupHooks {
  buildStart(this: RollupContext): void;
  buildEnd(this: RollupContext, error?: Error): void;
  closeWatcher(): void;
  shouldTransformCachedModule(module: { id: string; meta: object }): true | undefined;
  generateBundle(this: RollupContext, output: Output, bundle: Bundle, isWrite: boolean): Promise<void>;
  writeBundle(this: RollupContext, output: Output, bundle: Bundle): Promise<void>;
}

/** `isForBrowser` is what the host's settings say, if anything. */
export function rollupHooks(
  build: () => ToolBuild,
  options: ToolwrightOptions,
  isForBrowser?: (context: RollupContext) => boolean | undefined,
): RollupHooks {
  async function pathFor(
    context: RollupContext,
    output: Output,
    bundle: Bundle,
  ): Promise<string | undefined> {
    const directory = directoryOf(output);
    const isPublic =
      isForBrowser?.(context) ??
      (await bundleIsForBrowser(context, output.format, bundle, build().compilation));
    return directory && manifestPath(options, directory, isPublic);
  }
  const watchList = new WatchList();
  // A run that is under way when the watcher closes goes on, and starts the compiler again.
  let isWatching = false;
  return {
    buildStart() {
      isWatching = this.meta.watchMode;
      build().start();
      if (this.meta.watchMode) for (const path of watchList.paths(build())) this.addWatchFile(path);
      report(this, build());
    },
    buildEnd(error) {
      if (!error) build().finish();
      if (this.meta.watchMode) for (const path of watchList.paths(build())) this.addWatchFile(path);
      if (!isWatching) build().close();
    },
    closeWatcher() {
      isWatching = false;
      // The watcher may close before its first run.
      (build() as ToolBuild | undefined)?.close();
    },
    // A module's schemas come from other files too.
    shouldTransformCachedModule: ({ id, meta }) =>
      NAME in meta || build().compilation.modules.has(id.replaceAll(sep, '/')) || undefined,
    async generateBundle(output, bundle, isWrite) {
      const path = isWrite ? undefined : await pathFor(this, output, bundle);
      const fileName = path && assetName(path, directoryOf(output)!);
      if (fileName) this.emitFile({ type: 'asset', fileName, source: build().compilation.manifestText });
    },
    async writeBundle(output, bundle) {
      const path = await pathFor(this, output, bundle);
      if (path) replaceFile(path, build().compilation.manifestText);
    },
  };
}

/** Passes on new warnings, and throws if the project has errors. */
export function report(context: RollupContext, build: ToolBuild): void {
  for (const one of build.takeDiagnostics()) {
    if (isError(one)) continue;
    const message = `${one.code}: ${one.message}\nFix: ${one.fix}`;
    context.warn({ ...placeOf(one), message, frame: codeFrame(one.location) });
  }
  const errors = build.compilation.diagnostics.filter(isError);
  // These hosts stop at the first error, so that one has to tell of them all.
  const message = errors.map((one) => formatDiagnostic(one, build.directory)).join('\n\n');
  if (errors[0]) context.error({ ...placeOf(errors[0]), message });
}

function placeOf({ code, location }: Diagnostic): Omit<Log, 'message'> {
  const { line, column } = positionOf(location);
  const file = location.source.path;
  return { pluginCode: code, id: file, loc: { file, line, column: column - 1 } };
}

function directoryOf({ dir, file }: Output): string | undefined {
  return file ? resolve(dirname(file)) : dir && resolve(dir);
}
