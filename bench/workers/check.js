// The command `toolwright check`, from an empty cache.

import { emptyCache } from '../lib/generate.js';
import { childUsage, endedChildrenCpu, report } from '../lib/usage.js';

const [root] = process.argv.splice(2, Infinity, 'check', '-p', process.argv[2]);
emptyCache(root);
await import('../../dist/plugin/cli/main.js');
report({}, [...childUsage(), { cpu: endedChildrenCpu(), memory: 0 }]);
