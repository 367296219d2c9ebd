// Runs a bundled program, which must make its one call correctly, and reports what that took.

import { pathToFileURL } from 'node:url';
import { report } from '../lib/usage.js';

await import(pathToFileURL(process.argv[2]).href);
report();
