// The command `toolwright check`, from an empty cache.

import { emptyCache } from '../lib/generate.js';
import { childUsage, endedChildrenCpu } from '../lib/usage.js';

const [root] = process.argv.splice(2, Infinity, 'check', '-p', process.argv[2]);
emptyCache(root);
await import('../../dist/plugin/cli/main.js');

// The command has told TypeScript's process to end, so its peak memory can no longer be read.
const { user, system } = process.cpuUsage();
const children = childUsage().reduce((sum, { cpu }) => sum + cpu, endedChildrenCpu());
console.log(JSON.stringify({ cpu: (user + system) / 1000 + children }));
