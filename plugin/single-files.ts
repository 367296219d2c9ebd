// For hosts that hand over one file at a time, in any of several processes, and never say when a run begins or ends.

import { type Diagnostic, formatDiagnostic, isError } from '../transformer/index.js';
import type { ToolwrightOptions } from './options.js';
import { ToolBuild } from './tool-build.js';

const builds = new Map<string, ToolBuild>();

/** One for each project, for as long as the process lives. TypeScript's process ends with it. */
export function sharedBuild(
  directory: string,
  { tsconfig, targets }: ToolwrightOptions,
  isForDevelopment: boolean,
): ToolBuild {
  const key = JSON.stringify([directory, tsconfig, targets, isForDevelopment]);
  if (!builds.has(key))
    builds.set(key, new ToolBuild(directory, { tsconfig, targets, manifest: false }, isForDevelopment));
  return builds.get(key)!;
}

/** Any error fails every file with tools. So that no list is printed many times, a file shows its own, or else the first. */
export function failureOf({ compilation, directory }: ToolBuild, path: string): Error {
  const errors = compilation.diagnostics.filter(isError);
  const own = errors.filter(({ location }) => location.source.path === path.replaceAll('\\', '/'));
  const shown = own.length > 0 ? own : errors.slice(0, 1);
  const parts = shown.map((one: Diagnostic) => formatDiagnostic(one, directory));
  if (errors.length > shown.length) parts.push(`"npx toolwright check" lists all ${errors.length} errors.`);
  return withoutStack(parts.join('\n\n'));
}

/** The warnings that this process has not given yet. */
export function takeWarnings(build: ToolBuild): Error[] {
  return build
    .takeDiagnostics()
    .filter((one) => !isError(one))
    .map((one) => withoutStack(formatDiagnostic(one, build.directory)));
}

/** A stack would say nothing of the user's code. */
export function withoutStack(message: string): Error {
  return Object.assign(new Error(message), { stack: '', hideStack: true });
}
