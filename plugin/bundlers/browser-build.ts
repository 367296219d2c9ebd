// The manifest lists every tool of the project with the keys of its secrets, and a browser build's output is public.
// So a build counts as one for a browser unless something shows that it is for a server, or is a library.

import { isBuiltin } from 'node:module';
import { sep } from 'node:path';
import type { BuildOptions } from 'esbuild';
import type { Compiler } from 'webpack';
import type { Compilation } from '../../transformer/index.js';

/** A build that has tools and leaves one of these as an import is a library, or runs where packages are installed. */
const RUNTIMES = ['toolwright', 'toolwright-runtime'];

export function esbuildIsForBrowser(options: BuildOptions, hasTools: boolean): boolean {
  const { platform, target = [], format, bundle, packages, external = [] } = options;
  if (platform) return platform === 'browser';
  if (format === 'cjs' || /\b(?:node|deno)\d/.test(String(target))) return false;
  const importsRuntime =
    !bundle || packages === 'external' || RUNTIMES.some((name) => external.includes(name));
  return !(hasTools && importsRuntime);
}

export function webpackIsForBrowser({ options }: Compiler): boolean {
  // Both webpack and Rspack reduce every form of `target` to this one word.
  return !['node', 'electron-main'].includes(String(options.loader?.target));
}

export type Bundle = Readonly<
  Record<string, { type: string; imports?: readonly string[]; moduleIds?: readonly string[] }>
>;

export interface Resolver {
  resolve(specifier: string, importer: string): Promise<{ external: unknown } | null>;
}

/** Rollup has no setting for the platform, and Rolldown's may be left out. */
export async function bundleIsForBrowser(
  context: Resolver,
  format: string | undefined,
  bundle: Bundle,
  { modules }: Compilation,
): Promise<boolean> {
  const chunks = Object.values(bundle);
  if (format === 'cjs' || chunks.some(({ imports }) => imports?.some(isBuiltin))) return false;
  const withTools = chunks
    .flatMap(({ moduleIds }) => moduleIds ?? [])
    .find((id) => modules.has(id.replaceAll(sep, '/')));
  if (!withTools) return true;
  const found = await Promise.all(RUNTIMES.map((name) => context.resolve(name, withTools)));
  // Rollup leaves what it cannot resolve as an import.
  return found.some(Boolean) && !found.some((one) => one?.external);
}
