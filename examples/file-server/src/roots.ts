import { realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

/** What each request tells the tools. */
export interface Workspace {
  /** The folders that may be used, as real paths. A relative path starts at the first. */
  roots: string[];
}

export function isInside(root: string, path: string): boolean {
  const route = relative(root, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** The real path of a file, or of one to be created. Throws if it lies outside the roots, as behind a link. */
export async function locate({ roots }: Workspace, path: string): Promise<string> {
  const refusal = new Error(`${path} is outside the roots: ${roots.join(', ') || 'there are none'}.`);
  if (!roots[0]) throw refusal;
  const wanted = resolve(roots[0], path);
  const real = await realpath(wanted).catch(async () =>
    join(await realpath(dirname(wanted)), basename(wanted)),
  );
  if (!roots.some((root) => isInside(root, real))) throw refusal;
  return real;
}
