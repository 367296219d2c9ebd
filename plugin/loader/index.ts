import { existsSync } from 'node:fs';
import type { LoaderContext } from 'webpack';
import type { ToolwrightOptions } from '../options.js';
import { failureOf, sharedBuild, takeWarnings } from '../single-files.js';

type Context = LoaderContext<Omit<ToolwrightOptions, 'manifest'>>;

/**
 * A loader for Turbopack, webpack and Rspack. It compiles a file's tools and leaves its types, so it must run before the
 * loader that strips them. (Its type names none of webpack's, which a Next.js project does not have.)
 */
export default function loader(this: object, source: string, map?: unknown): void {
  load(this as Context, source, map as Parameters<Context['callback']>[2]);
}

function load(context: Context, source: string, map: Parameters<Context['callback']>[2]): void {
  // Turbopack ignores `cacheable`, but runs a loader again when a variable that it read has changed. See `withToolwright`.
  // oxlint-disable-next-line no-unused-expressions
  process.env.TOOLWRIGHT_RUN;
  const path = context.resourcePath;
  const build = sharedBuild(context.rootContext, context.getOptions(), context.mode === 'development');
  const result = build.transformAlone(path, source);
  if (!result) return context.callback(null, source, map);

  // A module's schemas come from other files too.
  context.cacheable(false);
  for (const file of build.watchFiles) {
    if (existsSync(file)) context.addDependency(file);
    else context.addMissingDependency(file);
  }
  for (const warning of takeWarnings(build)) context.emitWarning(warning);
  if (result.kind === 'failed') context.callback(failureOf(build, path));
  else if (result.kind === 'unchanged') context.callback(null, source, map);
  else context.callback(null, result.code, JSON.parse(result.map.toString()));
}
