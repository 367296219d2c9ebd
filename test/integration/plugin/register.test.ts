import { describe } from 'vitest';
import { registerSuite } from '../../plugin/support/register-suite.js';
import { nodeOf } from '../../support/programs.js';

// 22.22.2 has `registerHooks`, but with a fault for which the older hooks are used.
describe.each(['22.22.2', '22', '24', '26'])('on Node %s', (version) => registerSuite(nodeOf(version)));
