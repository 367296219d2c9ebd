// A whole esbuild build with the plugin. With a second argument, also rebuilds after editing one file.

import { context } from 'esbuild';
import toolwright from '../../dist/plugin/bundlers/esbuild.js';
import { timeRebuilds } from '../lib/rebuilds.js';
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

const figures = await timeRebuilds(root, Number(edits), () => build.rebuild(), 'dist/index.js');
const children = childUsage();
await build.dispose();
report(figures, children);
