// A worker process for the support desk. It dies in the middle of a step whose name is a file in `folder`.

import { appendFileSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { Agent } from 'toolwright';
import { createActivities } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';

const { address, folder, desk, calls, privateData, signingKey } = JSON.parse(process.argv[2]);
const { Backend, deskTools } = await import(pathToFileURL(desk).href);

function reach(step, details = {}) {
  appendFileSync(join(folder, 'steps'), `${JSON.stringify({ step, pid: process.pid, ...details })}\n`);
  if (!existsSync(join(folder, step))) return;
  renameSync(join(folder, step), join(folder, 'killed'));
  process.kill(process.pid, 'SIGKILL');
}

class MortalBackend extends Backend {
  pay(key, orderId, amount, method, { idempotencyKey }) {
    reach('pay', { idempotencyKey });
    // On a backend of its own, so that every test finds the order unrefunded.
    return new Backend().pay(key, orderId, amount, method);
  }
}

// It goes by the conversation, since no one process sees every step.
function turn({ prompt }) {
  reach('model');
  return prompt.at(-1).role === 'user' ? { calls } : { text: 'Refunded.' };
}

const agent = new Agent({
  model: { ...scriptedModel([]), doGenerate: (request) => scriptedModel([turn]).doGenerate(request) },
  tools: deskTools(new MortalBackend()),
  privateData,
  onEvent: ({ type, tool }) => type === 'call_start' && reach(tool),
});

Runtime.install({ logger: new DefaultLogger('ERROR') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  identity: `worker-${process.pid}`,
  taskQueue: 'desk',
  workflowBundle: { code: readFileSync(join(folder, 'workflows.js'), 'utf8') },
  activities: createActivities(agent, { signingKey }),
  stickyQueueScheduleToStartTimeout: 1000,
});
process.on('disconnect', () => process.exit());
process.send('ready');
await worker.run();
