import { existsSync, statSync } from 'node:fs';
import nativePaths, { dirname, join } from 'node:path';

/** The nearest file of that name in the directory or above it. */
export function findUp(
  directory: string,
  name: string,
  exists: (path: string) => boolean = existsSync,
): string | undefined {
  const path = join(directory, name);
  if (exists(path)) return path;
  return dirname(directory) === directory ? undefined : findUp(dirname(directory), name, exists);
}

/** The file that another names, spelled as TypeScript spells it. POSIX rules would take a slash from `//server/share`. */
export function namedBy(file: string, name: string, paths = nativePaths): string {
  return paths.resolve(paths.dirname(file), name).replaceAll(paths.sep, '/');
}

/** As with `tsc -p`, a directory stands for the tsconfig.json in it. */
export function configFileAt(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, 'tsconfig.json') : path;
}
