import { setImmediate as turn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startTemporal } from './support/server.js';

// The tests of private data search this text, so it must be whole whatever the server is doing.
test("the server's database is read whole while the server writes to it", async () => {
  const temporal = await startTemporal();
  onTestFinished(temporal.stop);
  const start = (workflowId: string) =>
    temporal.client.workflow.start('unclaimed', { workflowId, taskQueue: 'idle' });
  await start('earliest-run');

  let writing = true;
  const written = Promise.all(Array.from({ length: 200 }, (_, index) => start(`run-${index}`))).finally(
    () => (writing = false),
  );
  while (writing) {
    expect((await temporal.databaseText()).includes('earliest-run')).toBe(true);
    await turn();
  }
  await written;
});
