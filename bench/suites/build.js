import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { generate, invalid, valid } from '../lib/generate.js';
import { interleaved, runOnce, table, target, worker } from '../lib/measure.js';

const json = (root, file) => JSON.parse(readFileSync(join(root, file), 'utf8'));

function assertRight(name, accepts) {
  for (const n of [0, 517, 999]) {
    assert.deepEqual(
      [valid(n), ...invalid(n)].map((value) => accepts(n, value)),
      [true, false, false, false, false],
      name,
    );
  }
}

export async function cold(rounds) {
  const [ours, types, typia] = ['toolwright', 'types', 'typia'].map((style) => generate(style, 1000));
  const results = interleaved(
    {
      toolwright: [worker('compile-toolwright'), ours],
      'toolwright in esbuild': [worker('build-toolwright'), ours],
      'ts-json-schema-generator': [worker('build-schema-generator'), types],
      typia: [worker('build-typia'), typia],
    },
    rounds,
  );
  const ajv = new Ajv2020();
  const { tools } = json(ours, 'dist/toolwright.manifest.json');
  const { definitions } = json(types, 'dist/schemas.json');
  const { default: validators } = await import(join(typia, 'dist/index.js'));
  assertRight('toolwright', (n, value) =>
    ajv.validate(tools.find(({ name }) => name.endsWith(`_tool${n}`)).inputSchema, value),
  );
  assertRight('ts-json-schema-generator', (n, value) => ajv.validate(definitions[`Input${n}`], value));
  assertRight('typia', (n, value) => validators[n].validate(value).success);

  table('Cold build of 1,000 tools (ms, MB)', results);
  for (const [peer, limit] of [
    ['ts-json-schema-generator', 0.5],
    ['typia', 0.1],
  ]) {
    for (const key of ['wall', 'cpu'])
      target(`${key} time against ${peer}`, results.toolwright[key] / results[peer][key], limit);
    target(`memory against ${peer}`, results.toolwright.memory / results[peer].memory, 1);
  }
}

export function scale(rounds) {
  const of = (count, others) => [worker('compile-toolwright'), generate('toolwright', count, others)];
  const results = interleaved(
    { 1000: of(1000), 10000: of(10_000), ten: of(10), 'ten among 3,000 files': of(10, 3000) },
    rounds,
  );
  table('Cold build by size (ms, MB)', results);
  for (const key of ['wall', 'cpu']) {
    target(`${key} time of 10,000 tools against 1,000`, results[10000][key] / results[1000][key], 11);
    target(
      `${key} time of ten among 3,000 files against ten`,
      results['ten among 3,000 files'][key] / results.ten[key],
      1.5,
    );
  }
}

export function rebuild(rounds) {
  const root = generate('toolwright', 1000);
  const [alone, bundled] = [worker('compile-toolwright'), worker('build-toolwright')];
  const compiled = `${root}-compiled`;
  runOnce([alone, root]);
  cpSync(root, compiled, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
  cpSync(join(root, 'edited/src'), join(compiled, 'src'), { recursive: true });
  const results = interleaved(
    {
      alone: [alone, root],
      aloneAgain: [alone, root, 9],
      bundled: [bundled, root],
      bundledAgain: [bundled, root, 9],
      bare: [bundled, compiled, 0, 'compiled'],
      bareAgain: [bundled, compiled, 9, 'compiled'],
    },
    rounds,
  );
  const rows = {
    toolwright: { cold: results.alone.wall, rebuild: results.aloneAgain.rebuild },
    'toolwright in esbuild': { cold: results.bundled.wall, rebuild: results.bundledAgain.rebuild },
  };
  table('Rebuild after one edit, 1,000 tools (wall ms)', {
    ...rows,
    'esbuild alone, on compiled sources': { cold: results.bare.wall, rebuild: results.bareAgain.rebuild },
  });
  for (const [name, row] of Object.entries(rows))
    target(`${name}, against its cold build`, row.rebuild / row.cold, 0.05);
}
