// npm run bench [-- SUITE...] [--rounds N] [--data FILE] [--against CHECKOUT] [--project FOLDER]

import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import * as build from './suites/build.js';
import * as cache from './suites/cache.js';
import * as code from './suites/code.js';
import * as mcp from './suites/mcp.js';
import * as overhead from './suites/overhead.js';
import * as retail from './suites/retail.js';
import * as runtime from './suites/runtime.js';
import * as search from './suites/search.js';
import * as types from './suites/types.js';

const suites = {
  ...build,
  ...cache,
  ...types,
  ...runtime,
  ...overhead,
  ...mcp,
  ...search,
  ...code,
  ...retail,
};
const { values, positionals } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    data: { type: 'string' },
    against: { type: 'string' },
    project: { type: 'string' },
  },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(suites, name));
if (unknown) throw new Error(`There is no suite "${unknown}". Use ${Object.keys(suites).join(', ')}.`);

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}; medians of ${values.rounds} interleaved runs`,
);
for (const name of positionals.length > 0 ? positionals : Object.keys(suites)) {
  const start = performance.now();
  await suites[name](Number(values.rounds), values);
  console.log(`  ${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}
