// webpack and Rspack share these hooks.

import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { UnpluginBuildContext, UnpluginContextMeta, UnpluginOptions } from 'unplugin';
import type { Compilation, Compiler, LoaderContext } from 'webpack';
import {
  type Diagnostic,
  formatDiagnostic,
  isError,
  positionOf,
  replaceFile,
} from '../../transformer/index.js';
import { assetName, manifestPath } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import { projectRoot } from '../project-root.js';
import { ToolBuild, TYPESCRIPT_FILE } from '../tool-build.js';
import { webpackIsForBrowser } from './browser-build.js';
import { corePlugin, NAME } from './core.js';
import { isTypeChecked } from './ts-loader-output.js';

export function webpackPlugin(options: ToolwrightOptions, meta: UnpluginContextMeta): UnpluginOptions {
  // Rspack has webpack's API, with types of its own.
  const { compiler } = (meta as unknown as Record<string, { compiler: Compiler }>)[meta.framework]!;
  const { context: root = process.cwd(), entry, mode } = compiler.options;
  const build = new ToolBuild(projectRoot(root, options, entry), options, mode === 'development');

  compiler.options.module.rules.push({
    test: TYPESCRIPT_FILE,
    enforce: 'post',
    loader: fileURLToPath(new URL('ts-loader-output.js', import.meta.url)),
    options: { build: () => build },
  });
  compiler.hooks.thisCompilation.tap(NAME, (compilation) => {
    // This stage comes after the minifiers, which would otherwise minify the manifest.
    const stage = compiler.webpack.Compilation.PROCESS_ASSETS_STAGE_ANALYSE;
    compilation.hooks.processAssets.tap({ name: NAME, stage }, () => {
      build.finish();
      for (const one of build.takeDiagnostics())
        (isError(one) ? compilation.errors : compilation.warnings).push(errorOf(one, build, compiler));
      for (const path of build.watchFiles)
        (existsSync(path) ? compilation.fileDependencies : compilation.missingDependencies).add(path);
      emitManifest(compilation, build, options);
    });
  });
  compiler.hooks.run.tap(NAME, () => build.start());
  compiler.hooks.watchRun.tap(NAME, () => build.start());
  // Tools that were not compiled cannot run, whatever `emitOnErrors` says.
  compiler.hooks.shouldEmit.tap(NAME, () => (build.compilation.hasErrors ? false : undefined));
  compiler.hooks.done.tap(NAME, () => (compiler.watchMode ? undefined : build.close()));
  compiler.hooks.failed.tap(NAME, () => build.close());
  compiler.hooks.watchClose.tap(NAME, () => build.close());

  return corePlugin<UnpluginBuildContext>({
    build: () => build,
    before: (context) => !isTypeChecked(loaderOf(context)),
    needsInlineMap: (context) =>
      loaderOf(context).loaders.some(({ path }) => /[\\/]esbuild-loader[\\/]/.test(path)),
    // A module's schemas come from other files too.
    after: (context) => loaderOf(context).cacheable(false),
  });
}

function loaderOf(context: UnpluginBuildContext): LoaderContext<object> {
  return (context.getNativeBuildContext!() as { loaderContext: LoaderContext<object> }).loaderContext;
}

/** As an asset, so that it also reaches a dev server's files in memory. */
function emitManifest(compilation: Compilation, build: ToolBuild, options: ToolwrightOptions): void {
  const directory = compilation.getPath(compilation.outputOptions.path, {});
  const path = manifestPath(options, directory, webpackIsForBrowser(compilation.compiler));
  if (!path) return;
  const name = assetName(path, directory);
  const emit = (text: string | Buffer): void =>
    compilation.emitAsset(name!, new compilation.compiler.webpack.sources.RawSource(text));
  if (compilation.errors.length > 0) {
    // A failed build may still be emitted, and `output.clean` removes what is not among its assets.
    if (name && existsSync(path)) emit(readFileSync(path));
  } else if (name) emit(build.compilation.manifestText);
  else replaceFile(path, build.compilation.manifestText);
}

function errorOf(diagnostic: Diagnostic, { directory }: ToolBuild, { webpack }: Compiler): Error {
  const { line, column } = positionOf(diagnostic.location);
  return Object.assign(new webpack.WebpackError(formatDiagnostic(diagnostic, directory)), {
    name: 'ToolwrightDiagnostic',
    code: diagnostic.code,
    file: relative(directory, diagnostic.location.source.path),
    loc: { start: { line, column: column - 1 } },
    hideStack: true,
  });
}
