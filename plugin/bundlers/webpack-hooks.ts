// webpack and Rspack share these hooks.

import { existsSync, readFileSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { UnpluginBuildContext, UnpluginContextMeta, UnpluginOptions } from 'unplugin';
import type { Compilation, Compiler, LoaderContext } from 'webpack';
import { type Diagnostic, formatDiagnostic, isError, positionOf } from '../../transformer/index.js';
import { manifestPath } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import { TYPESCRIPT_FILE } from '../strip-types.js';
import { ToolBuild } from '../tool-build.js';
import { corePlugin, NAME } from './core.js';
import { isTypeChecked } from './ts-loader-output.js';

export function webpackPlugin(options: ToolwrightOptions, meta: UnpluginContextMeta): UnpluginOptions {
  // Rspack has webpack's API, with types of its own.
  const { compiler } = (meta as unknown as Record<string, { compiler: Compiler }>)[meta.framework]!;
  const build = new ToolBuild(compiler.options.context ?? process.cwd(), options);

  compiler.options.module.rules.push({
    test: TYPESCRIPT_FILE,
    enforce: 'post',
    loader: fileURLToPath(new URL('ts-loader-output.js', import.meta.url)),
    options: { build: () => build },
  });
  compiler.hooks.thisCompilation.tap(NAME, (compilation) => {
    // After the minifiers, which would otherwise take JSON for their business.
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
  compiler.hooks.done.tap(NAME, () => void (compiler.watchMode || build.close()));
  compiler.hooks.failed.tap(NAME, () => build.close());
  compiler.hooks.watchClose.tap(NAME, () => build.close());

  return corePlugin<UnpluginBuildContext>({
    build: () => build,
    before: (context) => !isTypeChecked(loaderOf(context)),
    // A module's schemas come from other files too.
    after: (context) => loaderOf(context).cacheable(false),
  });
}

function loaderOf(context: UnpluginBuildContext): LoaderContext<object> {
  return (context.getNativeBuildContext!() as { loaderContext: LoaderContext<object> }).loaderContext;
}

function emitManifest(compilation: Compilation, build: ToolBuild, options: ToolwrightOptions): void {
  const directory = compilation.getPath(compilation.outputOptions.path, {});
  const path = manifestPath(options, directory);
  const hasFailed = compilation.errors.length > 0;
  if (!path || (hasFailed && !existsSync(path))) return;
  // A failed build may still be emitted, and `output.clean` removes what is not among its assets.
  const text = hasFailed ? readFileSync(path) : build.compilation.manifestText;
  const source = new compilation.compiler.webpack.sources.RawSource(text);
  compilation.emitAsset(relative(directory, path).replaceAll(sep, '/'), source);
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
