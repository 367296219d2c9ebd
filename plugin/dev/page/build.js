// Bundles the page with its libraries, so that users install none of them and the browser asks no other host.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const from = 'plugin/dev/page';
const outdir = `dist/${from}`;
const shared = {
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  define: { 'process.env.NODE_ENV': '"production"' },
};
const results = await Promise.all([
  build({ ...shared, entryPoints: [`${from}/app.tsx`, `${from}/style.css`], format: 'esm' }),
  build({
    ...shared,
    entryPoints: [`${from}/static.tsx`],
    platform: 'node',
    outExtension: { '.js': '.cjs' },
  }),
]);

// The libraries' licences ask that their text goes with each copy.
const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const folders = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licences = [...folders].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  return `${name} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
});
writeFileSync(`${outdir}/LICENSES.txt`, licences.join('\n\n'));
