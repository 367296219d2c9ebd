// npm run bench -- retail --data FILE, where FILE has tau-bench's retail { users, orders, products }, and as `dialogues`
// the calls of its tasks: for each task a list of user messages, and for each message the { tool, args } that answer it.

import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { compare, table, target } from '../lib/measure.js';
import { compiled, hosts, play } from '../lib/replay.js';
import { sent } from '../lib/sent.js';

/** A call counts as refused if it fails although the plain one succeeds. A model would have to make it again. */
function figuresOf(tasks, plain) {
  const sum = (count) => tasks.reduce((total, task, at) => total + count(task, plain[at]), 0);
  return {
    ...sent(tasks.flatMap(({ requests }) => requests)),
    calls: sum(({ errors }) => errors.length),
    failed: sum(({ errors }) => errors.filter(Boolean).length),
    refused: sum(({ errors }, base) => errors.filter((error, at) => error && !base.errors[at]).length),
    'other database': sum(({ records }, base) => Number(!isDeepStrictEqual(records, base.records))),
    'bodies run': sum(({ bodies }) => bodies),
    approvals: sum(({ approvals }) => approvals),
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
    const perTask = ({ steps, tokens }) => ({
      steps: steps / given.dialogues.length,
      tokens: tokens / given.dialogues.length,
    });
    table(
      'The mean of a task',
      Object.fromEntries(Object.entries(figures).map(([version, all]) => [version, perTask(all)])),
    );
    for (const version of ['edges', 'rules']) {
      compare(`tokens with ${version} against plain`, figures[version].tokens / figures.plain.tokens);
      target(`calls that ${version} refuse`, figures[version].refused, 0);
      target(`tasks that ${version} end with another database`, figures[version]['other database'], 0);
    }
    target('bytes with edges against plain', figures.edges.bytes / figures.plain.bytes, 1.1);
  }
}
