// Builds the generated API server, then edits every fourth tool in turn, and gives the cost of the rebuilds.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Compiler } from '../../dist/transformer/index.js';
import { TOOLS } from '../lib/api-server.js';
import { median } from '../lib/measure.js';
import { childUsage } from '../lib/usage.js';

const root = process.argv[2];
const compiler = new Compiler({ directory: root, cache: false });
compiler.compile();

function used() {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), cpu: (user + system) / 1000 + childUsage()[0].cpu };
}

const costs = [];
for (let n = 0; n < TOOLS; n += 4) {
  const file = join(root, `src/tools/tool${n}.ts`);
  const word = `mode${n}_${process.pid}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(/mode\w+/, word));
  const before = used();
  const { manifestText } = compiler.compile();
  const after = used();
  if (!manifestText.includes(word)) throw new Error('The rebuild is stale.');
  costs.push({ wall: after.wall - before.wall, cpu: after.cpu - before.cpu });
}
compiler.close();
const medianOf = (key) => median(costs.map((cost) => cost[key]));
console.log(JSON.stringify({ wall: medianOf('wall'), cpu: medianOf('cpu'), 'first cpu': costs[0].cpu }));
