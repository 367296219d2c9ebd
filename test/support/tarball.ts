import { join } from 'node:path';
import { succeed } from './processes.js';
import { repository, scratchFolder } from './project.js';

/** The package as users get it. Its scripts do not run, as they would rewrite dist/ under the other tests. */
export function packTarball(path = '.') {
  const folder = scratchFolder();
  const name = succeed(repository, 'npm', [
    'pack',
    path,
    '--ignore-scripts',
    '--silent',
    '--pack-destination',
    folder,
  ]);
  return join(folder, name.trim());
}
