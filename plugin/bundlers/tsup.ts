// tsup runs esbuild plugins, with some habits that `toolwright/esbuild` has to work around.

import { readFileSync } from 'node:fs';
import { relative, sep } from 'node:path';
import type { BuildOptions, Metafile, OnLoadResult, PluginBuild } from 'esbuild';
import { SOURCE_FILE, type ToolBuild } from '../tool-build.js';

/** It makes a path fail the filter of tsup's swc plugin. */
const DISGUISE = '?toolwright';

export function isTsup({ define }: BuildOptions): boolean {
  return define?.TSUP_FORMAT !== undefined;
}

/**
 * For CommonJS with `splitting`, tsup hands esbuild's output to Sucrase, which rewrites this syntax and gets it wrong:
 * a minified `return(a)??b` becomes `return_nullishCoalesce(…)`. So esbuild lowers it first.
 */
export function lowerBeforeSucrase(options: BuildOptions): void {
  if (options.define?.TSUP_FORMAT !== '"cjs"' || !options.splitting) return;
  options.supported = {
    'nullish-coalescing': false,
    'optional-chain': false,
    'class-field': false,
    'class-static-field': false,
    ...options.supported,
  };
}

/**
 * Under `emitDecoratorMetadata`, tsup lists a plugin before the user's that gives every script to swc, straight from the
 * disk. So files with tools are loaded under another name, and TypeScript writes their metadata.
 */
export function loadPastSwc(host: PluginBuild, build: ToolBuild, news: () => OnLoadResult): void {
  if (!host.initialOptions.plugins?.some(({ name }) => name === 'swc')) return;
  const isAsking = {};
  host.onResolve({ filter: /./ }, async ({ path: specifier, ...request }) => {
    if (request.pluginData === isAsking || request.with.type) return undefined;
    const { path, namespace, sideEffects } = await host.resolve(specifier, {
      ...request,
      pluginData: isAsking,
    });
    if (namespace !== 'file' || !SOURCE_FILE.test(path)) return undefined;
    const isEdited = build.transform(path, readFileSync(path, 'utf8'))?.kind === 'edited';
    return { ...news(), ...(isEdited && { path: path + DISGUISE, sideEffects }) };
  });
  host.onLoad({ filter: /\?toolwright$/, namespace: 'file' }, async (request) => {
    const { transpile } = await import('../transpile.js');
    const path = request.path.slice(0, -DISGUISE.length);
    const text = readFileSync(path, 'utf8');
    const edited = build.transform(path, text);
    if (edited?.kind !== 'edited') return { ...news(), contents: '' };
    const { code } = transpile({ path, text, edited, settings: build.settingsFor(path), isModule: true });
    return { ...news(), contents: code, loader: 'js' };
  });
}

/** `tsup --watch` rebuilds only for the inputs in esbuild's metafile, which lacks the files that give only types. */
export function addTypesToInputs({ inputs }: Metafile, build: ToolBuild, directory: string): void {
  for (const path of build.watchFiles)
    inputs[relative(directory, path).replaceAll(sep, '/')] ??= { bytes: 0, imports: [] };
}
