// A whole esbuild build with the plugin. With a second argument, also rebuilds after editing one file.
// With a third, it leaves the plugin out, for sources that are compiled already.

import { context } from 'esbuild';
import toolwright from '../../dist/plugin/bundlers/esbuild.js';
import { emptyCache } from '../lib/generate.js';
import { timeRebuilds } from '../lib/rebuilds.js';
import { childUsage, report } from '../lib/usage.js';

const [root, edits = 0, isCompiled] = process.argv.slice(2);
emptyCache(root);
const build = await context({
  absWorkingDir: root,
  entryPoints: ['src/index.ts'],
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  packages: 'external',
  plugins: isCompiled ? [] : [toolwright()],
});
await build.rebuild();

const figures = await timeRebuilds(root, Number(edits), () => build.rebuild(), 'dist/index.js');
const children = childUsage();
await build.dispose();
report(figures, children);
