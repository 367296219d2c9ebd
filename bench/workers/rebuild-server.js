// Builds a project, then edits each file with tools in turn, and gives what each rebuild cost. The files are put back.

import { appendFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { Compiler } from '../../dist/transformer/index.js';
import { childUsage } from '../lib/usage.js';

const root = process.argv[2];
const compiler = new Compiler({ directory: root, cache: false });
const sources = [...compiler.compile().modules.values()].map(({ source }) => source);

function used() {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), cpu: (user + system) / 1000 + childUsage()[0].cpu };
}

const costs = {};
try {
  for (const { path } of sources) {
    // Any edit counts as a change to all that the file declares, so a comment costs what a new body does.
    appendFileSync(path, '\n// Edited.\n');
    const before = used();
    const { modules } = compiler.compile();
    const after = used();
    if (!modules.get(path).source.text.endsWith('// Edited.\n')) throw new Error('The rebuild is stale.');
    for (const key of ['wall', 'cpu']) costs[`${key} ${relative(root, path)}`] = after[key] - before[key];
  }
} finally {
  for (const { path, text } of sources) writeFileSync(path, text);
  compiler.close();
}
console.log(JSON.stringify(costs));
