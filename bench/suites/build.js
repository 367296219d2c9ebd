import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { generateApiServer, TOOLS, writes } from '../lib/api-server.js';
import { generate, invalid, valid } from '../lib/generate.js';
import { compare, interleaved, median, runOnce, table, target, worker } from '../lib/measure.js';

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
  for (const key of ['wall', 'cpu']) {
    const print = limit ? target : compare;
    print(`${ours}, ${key} time against ${peer}`, results[ours][key] / results[peer][key], limit);
  }
}

export function cold(rounds) {
  const [methods, functions, types] = ['toolwright', 'functions', 'types'].map((style) =>
    generate(style, 1000),
  );
  const results = interleaved(
    {
      methods: [worker('compile-toolwright'), methods],
      functions: [worker('compile-toolwright'), functions],
      'toolwright check': [worker('check'), methods],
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
  for (const ours of ['methods', 'functions', 'toolwright check'])
    against(results, ours, 'ts-json-schema-generator', 0.65);
}

function assertServerEffects(root) {
  const tools = toolsOf(root);
  assert.equal(tools.length, TOOLS);
  for (const { name, effects: found } of tools)
    assert.deepEqual(
      found,
      writes(Number(name.slice(4))) ? ['http_read', 'http_write'] : ['http_read'],
      name,
    );
}

/** `project` is a folder to measure in place of the generated server. It is edited, and gains a folder `edited`. */
export function server(rounds, { project }) {
  const root = project ? resolve(project) : generateApiServer();
  const { rebuilds, ...results } = interleaved(
    {
      'cold build': [worker('compile-toolwright'), root],
      'toolwright check': [worker('check'), root],
      rebuilds: [worker('rebuild-server'), root],
      tsc: [worker('tsc'), root],
    },
    rounds,
  );
  if (!project) assertServerEffects(root);
  const overFiles = (pick) => {
    const costs = (key) =>
      Object.entries(rebuilds).flatMap(([name, cost]) => (name.startsWith(`${key} `) ? cost : []));
    return { wall: pick(costs('wall')), cpu: pick(costs('cpu')) };
  };
  results['median rebuild'] = overFiles(median);
  results['slowest rebuild'] = overFiles((costs) => Math.max(...costs));
  table(`${project ?? 'An API server of 52 tools and 42,000 lines'} (ms, MB)`, results);
  for (const ours of ['cold build', 'toolwright check']) against(results, ours, 'tsc', 1.5);
  for (const ours of ['median rebuild', 'slowest rebuild']) against(results, ours, 'tsc', 0.25);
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
  against(results, 'toolwright', 'typia');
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
    compare(`${key} time with effects to follow`, results.reached[key] / results.unreached[key]);
}

export function scale(rounds) {
  const of = (count, others) => [worker('compile-toolwright'), generate('toolwright', count, others)];
  const results = interleaved(
    { 1000: of(1000), 10000: of(10_000), ten: of(10), 'ten among 3,000 files': of(10, 3000) },
    rounds,
  );
  table('Cold build by size (ms, MB)', results);
  for (const key of ['wall', 'cpu']) {
    compare(`${key} time of 10,000 tools against 1,000`, results[10000][key] / results[1000][key]);
    compare(
      `${key} time of ten among 3,000 files against ten`,
      results['ten among 3,000 files'][key] / results.ten[key],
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
    compare(`${name}, against its cold build`, row.rebuild / row.cold);
}
