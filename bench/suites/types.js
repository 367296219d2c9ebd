import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { configure, generate, scratch, write } from '../lib/generate.js';
import { compare, interleaved, table, worker } from '../lib/measure.js';
import { REAL_TYPES } from '../lib/real-types.js';

function projectOf(name, source) {
  const root = join(scratch, `real-${name.replace(/\W+/g, '-')}`);
  rmSync(root, { recursive: true, force: true });
  write(join(root, 'src/index.ts'), source);
  configure(root);
  // The benchmarks' own packages bring an old type-fest with them.
  symlinkSync(join(scratch, '../../node_modules/type-fest'), join(root, 'node_modules/type-fest'));
  return root;
}

export function types(rounds) {
  const projects = Object.entries(REAL_TYPES).map(([name, source]) => [name, projectOf(name, source)]);
  projects.push(["1,000 tools with Stripe's and MCP's types", generate('vendors', 1000)]);
  const rows = {};
  for (const [name, root] of projects) {
    const { ours, tsc } = interleaved(
      { ours: [worker('compile-toolwright'), root], tsc: [worker('tsc'), root] },
      rounds,
    );
    rows[name] = { wall: ours.wall, cpu: ours.cpu, 'tsc wall': tsc.wall, 'tsc cpu': tsc.cpu };
  }
  table('Cold builds over published types (ms)', rows);
  for (const [name, row] of Object.entries(rows)) {
    for (const key of ['wall', 'cpu'])
      compare(`${name}, ${key} time against tsc`, row[key] / row[`tsc ${key}`]);
  }
}
