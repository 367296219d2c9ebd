// Joins the compiler's modules and the libraries that they import into two files, as loading them singly slows every
// build. TypeScript's client goes in too. Its native program does not, and is found in the installed package.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/transformer';
const { metafile } = await build({
  entryPoints: [`${outdir}/index.js`, `${outdir}/pipeline.js`],
  outdir,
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
  `index.js or pipeline.js holds a bundled copy of ${folder.split('node_modules/').at(-1)}.`,
  ...readdirSync(folder)
    .filter((name) => /^(?:licen[cs]e|notice)/i.test(name))
    .map((name) => readFileSync(`${folder}/${name}`, 'utf8')),
]);
writeFileSync(`${outdir}/LICENSES.txt`, texts.join('\n\n'));
