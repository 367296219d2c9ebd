// A whole esbuild build with the plugin. With a second argument, also rebuilds after editing one file.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { context } from 'esbuild';
import toolwright from '../../dist/plugin/bundlers/esbuild.js';
import { median } from '../lib/measure.js';
import { childUsage, report } from '../lib/usage.js';

const [root, edits = 0] = process.argv.slice(2);
const build = await context({
  absWorkingDir: root,
  entryPoints: ['src/index.ts'],
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  packages: 'external',
  plugins: [toolwright()],
});
await build.rebuild();

const times = [];
const file = join(root, 'src/tools0.ts');
const original = readFileSync(file, 'utf8');
for (let edit = 0; edit < Number(edits); edit += 1) {
  writeFileSync(file, original.replace("'mode0'", `'edit${edit}'`));
  const start = performance.now();
  await build.rebuild();
  times.push(performance.now() - start);
  if (!readFileSync(join(root, 'dist/index.js'), 'utf8').includes(`edit${edit}`))
    throw new Error('The rebuild is stale.');
}
if (times.length > 0) writeFileSync(file, original);
const children = childUsage();
await build.dispose();
report(times.length > 0 ? { rebuild: median(times) } : {}, children);
