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

const toolsOf = (root) => json(root, 'edited/toolwright.manifest.json').tools;

function assertOurs(root) {
  const [ajv, tools] = [new Ajv2020(), toolsOf(root)];
  assertRight(root, (n, value) =>
    ajv.validate(tools.find(({ name }) => name.endsWith(`tool${n}`)).inputSchema, value),
  );
}

function against(results, ours, peer, limit) {
  for (const [key, most] of Object.entries({ wall: limit, cpu: limit, memory: 1 }))
    target(`${ours}, ${key} against ${peer}`, results[ours][key] / results[peer][key], most);
}

export function cold(rounds) {
  const [methods, functions, types] = ['toolwright', 'functions', 'types'].map((style) =>
    generate(style, 1000),
  );
  const results = interleaved(
    {
      methods: [worker('compile-toolwright'), methods],
      functions: [worker('compile-toolwright'), functions],
      'methods in esbuild': [worker('build-toolwright'), methods],
      'ts-json-schema-generator': [worker('build-schema-generator'), types],
    },
    rounds,
  );
  assertOurs(methods);
  assertOurs(functions);
  const [ajv, { definitions }] = [new Ajv2020(), json(types, 'dist/schemas.json')];
  assertRight('ts-json-schema-generator', (n, value) => ajv.validate(definitions[`Input${n}`], value));

  table('Cold build of 1,000 tools (ms, MB)', results);
  for (const ours of ['methods', 'functions']) against(results, ours, 'ts-json-schema-generator', 0.5);
}

/** A suite of its own, as each of typia's builds takes half a minute. */
export async function typia(rounds) {
  const [ours, theirs] = ['toolwright', 'typia'].map((style) => generate(style, 1000));
  const results = interleaved(
    { toolwright: [worker('compile-toolwright'), ours], typia: [worker('build-typia'), theirs] },
    rounds,
  );
  assertOurs(ours);
  const { default: validators } = await import(join(theirs, 'dist/index.js'));
  assertRight('typia', (n, value) => validators[n].validate(value).success);
  table('Cold build of 1,000 tools (ms, MB)', results);
  against(results, 'toolwright', 'typia', 0.1);
}

export function effects(rounds) {
  const [reached, unreached] = ['effects', 'unreached'].map((style) => generate(style, 1000));
  const results = interleaved(
    {
      reached: [worker('compile-toolwright'), reached],
      unreached: [worker('compile-toolwright'), unreached],
    },
    rounds,
  );
  const found = (root) => new Set(toolsOf(root).map((tool) => tool.effects.join()));
  assert.deepEqual(found(reached), new Set(['', 'http_read']));
  assert.deepEqual(found(unreached), new Set(['']));
  table('Cold build of 1,000 tools that reach fetch or pg (ms, MB)', results);
  for (const key of ['wall', 'cpu'])
    target(`${key} time with effects to follow`, results.reached[key] / results.unreached[key], 1.1);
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
