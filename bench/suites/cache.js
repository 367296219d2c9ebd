// What is left to pay for a project that has not changed.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { generate, valid, write } from '../lib/generate.js';
import { compare, interleaved, runOnce, table, worker } from '../lib/measure.js';

const cli = fileURLToPath(new URL('../../dist/plugin/cli/main.js', import.meta.url));

/** Files that were written in the last two seconds are read again each time, which a project at rest is spared. */
const settle = () => setTimeout(2100);

export async function cached(rounds) {
  const [ours, types] = ['toolwright', 'types'].map((style) => generate(style, 1000));
  await settle();
  const again = [worker('compile-toolwright'), ours, 0, 'cached'];
  // The first run writes TypeScript files into a new folder of the project, which the second takes for a change.
  runOnce(again);
  runOnce(again);
  const results = interleaved(
    { toolwright: again, 'ts-json-schema-generator': [worker('build-schema-generator'), types] },
    rounds,
  );
  table('Cold build of 1,000 tools again, from the disk cache (ms, MB)', results);
  for (const key of ['wall', 'cpu']) {
    const ratio = results.toolwright[key] / results['ts-json-schema-generator'][key];
    compare(`${key} time against ts-json-schema-generator`, ratio);
  }
}

async function launchers(count) {
  const root = generate('toolwright', count);
  const path = (name) => join(root, name);
  write(
    path('src/box.ts'),
    `import { Toolbox } from 'toolwright';\nimport tools from './index.js';\nexport default new Toolbox({ tools });`,
  );
  write(
    path('src/main.ts'),
    `import box from './box.js';
if ((await box.call('F0_tool0', ${JSON.stringify(valid(0))})) !== 'a1') throw new Error('The answer is wrong.');`,
  );
  execFileSync(process.execPath, [cli, 'build'], { cwd: root });
  write(
    path('dist/serve.js'),
    `import { serveStdio } from 'toolwright/mcp';\nimport box from './box.js';\nserveStdio(box);`,
  );
  await settle();
  const launch = (kind, ...args) => [worker('launch'), root, kind, ...args];
  return {
    register: launch('program', '--import', 'toolwright/register', 'src/main.ts'),
    'the built program': launch('program', 'dist/main.js'),
    'toolwright mcp': launch('server', cli, 'mcp', 'src/box.ts'),
    'the built server': launch('server', 'dist/serve.js'),
  };
}

export async function source(rounds) {
  for (const count of [10, 1000]) {
    const contenders = await launchers(count);
    for (const args of Object.values(contenders)) runOnce(args);
    const results = interleaved(contenders, rounds * 3);
    table(`From source with a warm cache, ${count} tools, until one call is answered (ms)`, results);
    for (const [ours, built] of [
      ['register', 'the built program'],
      ['toolwright mcp', 'the built server'],
    ]) {
      for (const key of ['wall', 'cpu'])
        compare(`${key} time of ${ours} against ${built}`, results[ours][key] / results[built][key]);
    }
  }
}
