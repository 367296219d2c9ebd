// A client cannot redact a secret that it was not given, so the docs send such users to a payload codec.

import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { memoryStore, Toolbox } from 'toolwright';
import { createActivities, TemporalToolbox } from 'toolwright/temporal';
import { expect, onTestFinished, test } from 'vitest';
import { compile } from '../../../../support/compile.js';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows } from './support/workers.js';

const SECRET = 'only-on-workers-4821';
const key = randomBytes(32);

function encrypt({ metadata, data }) {
  const iv = randomBytes(16);
  return {
    metadata: { ...metadata, iv },
    data: createCipheriv('aes-256-ctr', key, iv).update(Buffer.from(data ?? [])),
  };
}

function decrypt({ metadata: { iv, ...metadata }, data }) {
  return { metadata, data: createDecipheriv('aes-256-ctr', key, iv).update(Buffer.from(data ?? [])) };
}

const codec = { encode: async (all) => all.map(encrypt), decode: async (all) => all.map(decrypt) };
const dataConverter = { payloadCodecs: [codec] };

test('with a payload codec, a secret that only workers know stays out of the server', async () => {
  const { module } = await compile(`
    import { dependsOnInterrupt, toolify } from 'toolwright';
    export const seen: string[] = [];
    export const send = toolify((text: string, reply: string) => (seen.push(text, reply), reply), {
      use: [dependsOnInterrupt('reply', { prompt: 'Reply?' })],
    });`);
  const temporal = await startTemporal();
  onTestFinished(() => temporal.stop());
  const box = new Toolbox({ tools: [module.send], privateData: { token: SECRET }, store: memoryStore() });
  const connection = await NativeConnection.connect({ address: temporal.address });
  const worker = await Worker.create({
    connection,
    dataConverter,
    taskQueue: 'desk',
    workflowBundle: await bundleWorkflows(),
    activities: createActivities(box),
  });
  const client = new Client({ connection: temporal.client.connection, dataConverter });
  const runs = new TemporalToolbox(client, { taskQueue: 'desk' });

  const { id, calls } = await worker.runUntil(async () => {
    const asked = await runs.run([{ tool: 'send', args: { text: `Use ${SECRET}` } }]);
    return runs.resume(asked.id, answer(asked, `Yes, ${SECRET}`));
  });
  await connection.close();

  expect(module.seen).toEqual([`Use ${SECRET}`, `Yes, ${SECRET}`]);
  expect(calls[0].output).toBe('Yes, {{private:token}}');
  const stored = await temporal.databaseText();
  expect([stored.includes(id), stored.includes(SECRET)]).toEqual([true, false]);
});
