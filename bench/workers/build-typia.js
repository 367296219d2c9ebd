// Emits with typia's transformer and asks for no type check, which is the least that typia can do.

import { createRequire } from 'node:module';
import { join } from 'node:path';
import { report } from '../lib/usage.js';

const require = createRequire(import.meta.url);
const ts = require('typescript');
const transform = require('typia/lib/transform').default;

const [root] = process.argv.slice(2);
const { fileNames, options } = ts.getParsedCommandLineOfConfigFile(join(root, 'tsconfig.json'), {}, ts.sys);
const program = ts.createProgram(fileNames, options);
const addDiagnostic = ({ messageText }) => {
  throw new Error(messageText);
};
program.emit(undefined, undefined, undefined, false, { before: [transform(program, {}, { addDiagnostic })] });
report();
