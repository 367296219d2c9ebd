// npm run bench -- retail --data FILE, where FILE has tau-bench's retail { users, orders, products }, and as `dialogues`
// the calls of its tasks: for each task a list of user messages, and for each message the { tool, args } that answer it.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { build } from 'esbuild';
import toolwright from '../../dist/plugin/bundlers/esbuild.js';
import { scratch } from '../lib/generate.js';
import { target } from '../lib/measure.js';
import { hosts, replay } from '../lib/replay.js';

const isWrite = ({ tool }) => /^(cancel|modify|return|exchange)_/.test(tool);

/** For each version of the toolset, how a model writes a call of the data. */
const versions = {
  plain: ({ args }) => args,
  edges(call) {
    if (!isWrite(call)) return call.args;
    const { order_id, user_id, ...args } = call.args;
    return order_id ? { order: { order_id }, ...args } : { user: { user_id }, ...args };
  },
  rules(call, prompt) {
    const { order_id, user_id, ...args } = call.args;
    if (!order_id && !user_id) return args;
    const results = JSON.stringify(prompt.filter(({ role }) => role === 'tool'));
    const customer = results.match(/find_user_id_by_\w+#[\w.-]+/g)?.at(-1);
    if (!isWrite(call)) return { ...call.args, customer };
    return { customer, ...(order_id && { order: { order_id, customer } }), ...args };
  },
};

export async function compiled() {
  const outfile = join(scratch, 'retail/index.mjs');
  await build({
    absWorkingDir: fileURLToPath(new URL('../retail', import.meta.url)),
    entryPoints: ['index.ts'],
    outfile,
    bundle: true,
    alias: { toolwright: '../../dist/runtime/index.js' },
    format: 'esm',
    platform: 'node',
    plugins: [toolwright({ manifest: false })],
  });
  return import(pathToFileURL(outfile));
}

/** By version, how each task went. Each starts from a copy of the records. */
export async function play(
  host,
  toolsets,
  { dialogues, users, orders, products },
  names = Object.keys(versions),
) {
  const played = {};
  for (const version of names) {
    played[version] = [];
    for (const dialogue of dialogues) {
      const records = { ...structuredClone({ users, orders }), products };
      const task = await replay(
        host,
        toolsets[version](new toolsets.Shop(records)),
        dialogue,
        versions[version],
      );
      assert.equal(task.errors.length, dialogue.flat().length);
      played[version].push({ ...task, records });
    }
  }
  return played;
}

/** A call counts as refused if it fails although the plain one succeeds. A model would have to make it again. */
function figuresOf(tasks, plain) {
  const sum = (count) => tasks.reduce((total, task, at) => total + count(task, plain[at]), 0);
  return {
    calls: sum(({ errors }) => errors.length),
    failed: sum(({ errors }) => errors.filter(Boolean).length),
    refused: sum(({ errors }, base) => errors.filter((error, at) => error && !base.errors[at]).length),
    'other database': sum(({ records }, base) => Number(!isDeepStrictEqual(records, base.records))),
    'bodies run': sum(({ bodies }) => bodies),
    approvals: sum(({ approvals }) => approvals),
    bytes: sum(({ bytes }) => bytes),
  };
}

/** These are counts, so one round is enough. */
export async function retail(_rounds, { data }) {
  const given = data && JSON.parse(readFileSync(data, 'utf8'));
  if (!given?.dialogues) return console.log('\nThe retail suite needs --data FILE; see docs/performance.md.');
  const toolsets = await compiled();
  for (const [name, host] of Object.entries(hosts)) {
    const played = await play(host, toolsets, given);
    const figures = Object.fromEntries(
      Object.entries(played).map(([version, tasks]) => [version, figuresOf(tasks, played.plain)]),
    );
    console.log(`\n${given.dialogues.length} retail tasks through ${name}`);
    console.table(figures);
    for (const version of ['edges', 'rules']) {
      target(`calls that ${version} refuse`, figures[version].refused, 0);
      target(`tasks that ${version} end with another database`, figures[version]['other database'], 0);
    }
    target('bytes with edges against plain', figures.edges.bytes / figures.plain.bytes, 1.1);
  }
}
