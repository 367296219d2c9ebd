import { existsSync, statSync } from 'node:fs';
import nativePaths, { dirname, join, sep } from 'node:path';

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

export function isInstalled(path: string): boolean {
  return /[\\/]node_modules[\\/]/.test(path);
}

/**
 * The tsconfig nearest to a file, if it is another project's. One in the `project`'s folder or above it is not, as the
 * user has preferred the project's to it.
 */
export function foreignTsconfig(
  nearest: string | undefined,
  project: string | undefined,
): string | undefined {
  const isAbove = nearest && project && join(project, sep).startsWith(join(dirname(nearest), sep));
  return isAbove ? undefined : nearest;
}

/** The file that another names, spelled as TypeScript spells it. POSIX rules would take a slash from `//server/share`. */
export function namedBy(file: string, name: string, paths = nativePaths): string {
  return paths.resolve(paths.dirname(file), name).replaceAll(paths.sep, '/');
}

/** As with `tsc -p`, a directory stands for the tsconfig.json in it. */
export function configFileAt(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, 'tsconfig.json') : path;
}
