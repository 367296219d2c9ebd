// A deploy replays every open run's history with the new code, so these histories must replay for ever.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from '@temporalio/worker';
import { beforeAll, expect, test } from 'vitest';
import { bundleWorkflows } from './support/workers.js';

const folder = join(import.meta.dirname, 'frozen');
let workflowBundle: { code: string };

beforeAll(async () => {
  workflowBundle = await bundleWorkflows();
});

/** Each file is named after its run, whose id is part of its interrupts' ids. */
function replay(file: string, edit = (text: string) => text) {
  const history = JSON.parse(edit(readFileSync(join(folder, file), 'utf8')));
  return Worker.runReplayHistory({ workflowBundle }, history, file.replace('.json', ''));
}

test.each(readdirSync(folder))('%s replays', async (file) => {
  await expect(replay(file)).resolves.toBeUndefined();
});

test('a history that the workflow would not have made does not replay', async () => {
  const swap = (text: string) => text.replace('toolwright.execute', 'toolwright.check');
  await expect(replay('v1-retried-write.json', swap)).rejects.toThrow(/nondeterminism/i);
});
