// Joins the compiler's modules into two files, as loading them singly costs each cold build a fifth of a second.
// TypeScript's client goes in too. Its native program does not, and is found in the installed package.

import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/transformer';
const read = (name) => readFileSync(`node_modules/typescript/${name}`, 'utf8');
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

await build({
  entryPoints: [`${outdir}/index.js`, `${outdir}/pipeline.js`],
  outdir,
  allowOverwrite: true,
  bundle: true,
  platform: 'node',
  format: 'esm',
  // Names stay, so that a stack trace can still be read.
  minifyWhitespace: true,
  lineLimit: 200,
  external: Object.keys(dependencies).filter((name) => name !== 'typescript'),
});

// TypeScript's licence asks that it and the notice go with each copy.
writeFileSync(
  `${outdir}/LICENSES.txt`,
  [
    "pipeline.js holds a bundled copy of TypeScript's API client, by Microsoft Corp. (Apache-2.0).",
    read('LICENSE'),
    read('NOTICE.txt'),
  ].join('\n\n'),
);
