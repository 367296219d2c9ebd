// The `tsc --noEmit` command of the TypeScript that Toolwright uses. Like ours, it starts in Node.

import { endedChildrenCpu, report } from '../lib/usage.js';

process.argv.splice(2, Infinity, '--noEmit', '-p', process.argv[2]);
// With it, the command would replace this process, which then could not report.
process.execve = undefined;
await import('../../node_modules/typescript/lib/tsc.js');
report({}, [{ cpu: endedChildrenCpu(), memory: 0 }]);
