import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, UsageError } from '../command.js';
import { withPlugin } from '../init/config-edit.js';

const CONFIG = /^(vite|vitest|rollup|rolldown|webpack|rspack)\.config\.[cm]?[jt]s$/;

const HOSTS = ['vite', 'esbuild', 'rolldown', 'rollup', 'rspack', 'webpack'];

function byHand(host: string, place: string): string {
  return `Add to ${place}:\n\n  import toolwright from 'toolwright/${host}';\n\n  plugins: [toolwright()],\n`;
}

const TS_PATCH = `Add to compilerOptions in tsconfig.json:\n\n  "plugins": [{ "transform": "toolwright/transformer" }]\n`;

const NO_BUNDLER = `No bundler was found. Add to the scripts of package.json, in place of tsc:

  "build": "toolwright build"

Or run TypeScript directly:

  node --import toolwright/register app.ts
`;

const VITEST = `Vitest needs the plugin too. Save this as vitest.config.mts:

  import toolwright from 'toolwright/vite';

  export default { plugins: [toolwright()] };
`;

export function run(args: string[]): number {
  const [directory = '.'] = parse(args, {}, [0, 1]).positionals;
  if (!existsSync(directory) || !statSync(directory).isDirectory())
    throw new UsageError(`There is no directory ${directory}.`);
  const configs = readdirSync(directory).filter((name) => CONFIG.test(name));
  for (const name of configs)
    console.log(addTo(join(directory, name), CONFIG.exec(name)![1]!.replace('vitest', 'vite')));

  const manifest = join(directory, 'package.json');
  const packages = existsSync(manifest) ? readFileSync(manifest, 'utf8') : '';
  const has = (name: string): boolean => new RegExp(`"@?${name}(?:/core)?"\\s*:`).test(packages);
  // Vitest's config serves only the tests.
  if (configs.every((name) => name.startsWith('vitest'))) {
    const host = HOSTS.find(has);
    console.log(
      host
        ? byHand(host, `the options of your ${host} build`)
        : has('ts-patch')
          ? forTsPatch(directory)
          : NO_BUNDLER,
    );
  }
  if (has('vitest') && !configs.some((name) => name.startsWith('vite'))) console.log(VITEST);
  if (!has('toolwright')) console.log('Install toolwright in this package too.');
  return 0;
}

function forTsPatch(directory: string): string {
  const path = join(directory, 'tsconfig.json');
  const isThere = existsSync(path) && readFileSync(path, 'utf8').includes('toolwright/transformer');
  return isThere ? `${path} already has the plugin.` : TS_PATCH;
}

function addTo(path: string, host: string): string {
  const text = readFileSync(path, 'utf8');
  if (text.includes(`toolwright/${host}`)) return `${path} already has the plugin.`;
  // Bytes that are not UTF-8 would not survive being written back.
  const edited = text.includes('\uFFFD') ? undefined : withPlugin(path, text, `toolwright/${host}`);
  if (edited === undefined) return byHand(host, path);
  writeFileSync(path, edited);
  return `Added the plugin to ${path}.`;
}
