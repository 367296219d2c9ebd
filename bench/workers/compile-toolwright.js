// Schemas, guards and the manifest, without a bundler. With a second argument, also again after editing one file.

import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { applyEdits } from '../../dist/plugin/apply-edits.js';
import { Compiler } from '../../dist/transformer/index.js';
import { write } from '../lib/generate.js';
import { median } from '../lib/measure.js';
import { childUsage, report } from '../lib/usage.js';

const [root, edits = 0] = process.argv.slice(2);
const compiler = new Compiler({ directory: root });
const written = new Map();

function build() {
  const { modules, manifestText, hasErrors } = compiler.compile();
  if (hasErrors) throw new Error('The sample has errors.');
  for (const [path, module] of modules) {
    if (written.get(path) !== module)
      write(join(root, 'edited', relative(root, path)), applyEdits(module).toString());
    written.set(path, module);
  }
  write(join(root, 'edited/toolwright.manifest.json'), manifestText);
  return manifestText;
}
build();

const times = [];
const file = join(root, 'src/tools0.ts');
const original = readFileSync(file, 'utf8');
for (let edit = 0; edit < Number(edits); edit += 1) {
  writeFileSync(file, original.replace("'mode0'", `'edit${edit}'`));
  const start = performance.now();
  const manifest = build();
  times.push(performance.now() - start);
  if (!manifest.includes(`edit${edit}`)) throw new Error('The rebuild is stale.');
}
if (times.length > 0) writeFileSync(file, original);
const children = childUsage();
compiler.close();
report(times.length > 0 ? { rebuild: median(times) } : {}, children);
