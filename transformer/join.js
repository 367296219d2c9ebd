// Joins the compiler's modules and the libraries that they import into two files, and those of `register` into a third,
// as loading them singly slows every start. TypeScript's client goes in too. Its native program does not, and is found
// in the installed package.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Importing a built-in module runs all its lazy getters, which load more of Node than a build from the cache uses. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'builtin' }));
    onLoad({ filter: /^/, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

/** `register` imports the compiler's file, which finds its other parts from where it is. */
const oneCompiler = {
  name: 'one-compiler',
  setup({ onResolve }) {
    onResolve({ filter: /\.\.\/transformer\/index\.js$/ }, () => ({
      path: '../../transformer/index.js',
      external: true,
    }));
  },
};

const { metafile } = await build({
  entryPoints: ['transformer/index', 'transformer/pipeline', 'plugin/register/loader'].map(
    (name) => `dist/${name}.js`,
  ),
  outdir: 'dist',
  plugins: [lazyBuiltins, oneCompiler],
  allowOverwrite: true,
  bundle: true,
  platform: 'node',
  format: 'esm',
  // Names stay, so that a stack trace can still be read.
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
});

// The libraries' licences ask that their text and notices go with each copy.
const folderOf = (path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [];
const texts = [...new Set(Object.keys(metafile.inputs).flatMap(folderOf))].sort().flatMap((folder) => [
  `index.js, pipeline.js or ../plugin/register/loader.js holds a bundled copy of ${folder.split('node_modules/').at(-1)}.`,
  ...readdirSync(folder)
    .filter((name) => /^(?:licen[cs]e|notice)/i.test(name))
    .map((name) => readFileSync(`${folder}/${name}`, 'utf8')),
]);
writeFileSync('dist/transformer/LICENSES.txt', texts.join('\n\n'));
