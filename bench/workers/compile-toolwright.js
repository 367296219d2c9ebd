// Schemas, guards and the manifest, without a bundler. With a second argument, also again after editing one file.
// With a third, it may use the cache that an earlier run left.

import { join, relative } from 'node:path';
import { applyEdits } from '../../dist/plugin/apply-edits.js';
import { Compiler } from '../../dist/transformer/index.js';
import { emptyCache, write } from '../lib/generate.js';
import { timeRebuilds } from '../lib/rebuilds.js';
import { childUsage, report } from '../lib/usage.js';

const [root, edits = 0, isCached] = process.argv.slice(2);
if (!isCached) emptyCache(root);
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
}
build();

const figures = await timeRebuilds(root, Number(edits), build, 'edited/toolwright.manifest.json');
const children = childUsage();
compiler.close();
report(figures, children);
