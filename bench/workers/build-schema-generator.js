import { join } from 'node:path';
import { createGenerator } from 'ts-json-schema-generator';
import { write } from '../lib/generate.js';
import { report } from '../lib/usage.js';

const [root] = process.argv.slice(2);
const generator = createGenerator({ tsconfig: join(root, 'tsconfig.json'), type: '*', skipTypeCheck: true });
write(join(root, 'dist/schemas.json'), JSON.stringify(generator.createSchema('*')));
report();
