import { customize, Toolbox } from 'toolwright';
import { createActivities, TemporalToolbox } from 'toolwright/temporal';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { compile } from '../../../../support/compile.js';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, startDeployableWorker } from './support/workers.js';

const { module: shop } = await compile(`
  import { dependsOnTool, precondition, toolify } from 'toolwright';

  export const state = { isOpen: true };
  export const byMail = toolify((mail: string) => mail), byPhone = toolify((phone: string) => phone);
  export const close = toolify((region: string, user: string) => region + ' ' + user, {
    destructive: true,
    use: [
      dependsOnTool([byMail, byPhone], 'user'),
      precondition('The user is the caller.', ({ user }, { locals }) => user === locals.user),
      precondition('The shop is open.', async () => state.isOpen),
    ],
  });
`);

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let worker: Awaited<ReturnType<typeof startDeployableWorker>>;
let remote: TemporalToolbox;

beforeAll(async () => {
  temporal = await startTemporal();
  worker = await startDeployableWorker(temporal.address, await bundleWorkflows());
  remote = new TemporalToolbox(temporal.client, { taskQueue: 'desk' });
  const close = customize(shop.close, { fixed: { region: (locals) => locals.region } });
  const box = new Toolbox({ tools: [shop.byMail, shop.byPhone, close] });
  worker.deploy(createActivities(box, { locals: () => ({ user: '555', region: 'eu' }) }));
});

afterAll(async () => {
  await worker?.stop();
  await temporal?.stop();
});

test('a worker checks preconditions before an approval and after it, and fills fixed arguments', async () => {
  const closing = (user: object) => remote.run([{ tool: 'close', args: { user } }]);
  expect((await closing({ mail: 'eve' })).calls[0].error?.message).toContain('The user is the caller.');

  const first = await closing({ phone: '555' });
  expect((await remote.resume(first.id, answer(first, true))).calls[0].output).toBe('eu 555');

  const second = await closing({ phone: '555' });
  shop.state.isOpen = false;
  expect((await remote.resume(second.id, answer(second, true))).calls[0].error?.code).toBe(
    'precondition_failed',
  );
});
