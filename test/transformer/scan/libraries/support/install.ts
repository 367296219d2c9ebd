import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { repository, writeFiles } from '../../../../support/project.js';
import { read } from '../../../../support/processes.js';

/** Installs a built library as a registry would: without its source. */
export function install(root: string, library: string) {
  const { name } = JSON.parse(read(library, 'package.json'));
  const filter = (path: string) => !['src', 'node_modules', 'tsconfig.json'].includes(basename(path));
  cpSync(library, join(root, 'node_modules', name), { recursive: true, filter });
}

/** Another version of this package, with neither the compiler nor any dependency. */
export function installRuntimeOnly(root: string) {
  const home = join(root, 'node_modules/toolwright');
  cpSync(join(repository, 'dist/runtime'), join(home, 'dist/runtime'), { recursive: true });
  writeFiles(home, {
    'package.json': JSON.stringify({ ...JSON.parse(read(repository, 'package.json')), version: '0.0.1' }),
  });
}
