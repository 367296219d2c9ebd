import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from './measure.js';

/** Edits one file that many times, and gives the median time of `rebuild`. `output` must show each edit. */
export async function timeRebuilds(root, edits, rebuild, output) {
  if (edits === 0) return {};
  const times = [];
  const file = join(root, 'src/tools0.ts');
  const original = readFileSync(file, 'utf8');
  for (let edit = 0; edit < edits; edit += 1) {
    writeFileSync(file, original.replaceAll('mode0', `edit${edit}`));
    const start = performance.now();
    await rebuild();
    times.push(performance.now() - start);
    if (!readFileSync(join(root, output), 'utf8').includes(`edit${edit}`))
      throw new Error('The rebuild is stale.');
  }
  writeFileSync(file, original);
  return { rebuild: median(times) };
}
