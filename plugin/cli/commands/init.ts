import { existsSync, statSync } from 'node:fs';
import { parse, UsageError } from '../command.js';
import { forBundler, forBundlerConfigs, forTsPatch } from '../init/bundlers.js';
import { Folder } from '../init/folder.js';
import { forNest, forNext } from '../init/frameworks.js';
import { forBun, forDeno, forWorkers } from '../init/runtimes.js';
import { forJest, forVitest } from '../init/test-runners.js';

/** The first that fits has the build. A Next.js app may well have a wrangler.jsonc, a bun.lock and webpack. */
const BUILDS = [forNext, forNest, forBundlerConfigs, forWorkers, forDeno, forBundler, forTsPatch, forBun];

const NO_BUNDLER = `No bundler was found. Add to the scripts of package.json, in place of tsc:

  "build": "toolwright build"

Or run TypeScript directly:

  node --import toolwright/register app.ts
`;

const MONOREPO = `This is the root of a monorepo. For each package that declares tools, run:

  npx toolwright init DIRECTORY
`;

export function run(args: string[]): number {
  const [directory = '.'] = parse(args, {}, [0, 1]).positionals;
  if (!existsSync(directory) || !statSync(directory).isDirectory())
    throw new UsageError(`There is no directory ${directory}.`);
  const folder = new Folder(directory);
  console.log(setUpBuild(folder));
  for (const told of [forVitest(folder), forJest(folder)]) if (told) console.log(told);
  if (!folder.dependsOn('toolwright')) console.log('Install toolwright in this package too.');
  return 0;
}

function setUpBuild(folder: Folder): string {
  for (const setUp of BUILDS) {
    const told = setUp(folder);
    if (told) return told;
  }
  if (folder.scripts.includes('toolwright build'))
    return `${folder.path('package.json')} already has the build.`;
  return folder.hasWorkspaces ? MONOREPO : NO_BUNDLER;
}
