import { isAbsolute, relative, resolve, sep } from 'node:path';
import { MANIFEST_FILE } from '../transformer/index.js';
import type { ToolwrightOptions } from './options.js';

export function manifestPath(
  options: ToolwrightOptions,
  outputDirectory: string,
  isForBrowser = false,
): string | undefined {
  const { manifest = !isForBrowser } = options;
  return manifest === false
    ? undefined
    : resolve(outputDirectory, manifest === true ? MANIFEST_FILE : manifest);
}

/** A host's name for a file of its output. One outside the output directory has none. */
export function assetName(path: string, outputDirectory: string): string | undefined {
  const name = relative(outputDirectory, path).replaceAll(sep, '/');
  return name.startsWith('../') || isAbsolute(name) ? undefined : name;
}
