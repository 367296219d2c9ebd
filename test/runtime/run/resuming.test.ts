// A process that lacks what a paused call needs must leave that call as it is, whichever call its answers are for.

import { Agent, memoryStore, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expect, test } from 'vitest';
import { checkerOf } from '../../../runtime/stores/signing.js';
import { compile } from '../../support/compile.js';
import { calls, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
import { type ToolContext as Context, precondition } from 'toolwright';
type Order = { link: string };
const lookup = toolify((): Order => ({ link: '/orders?key=Hunter2-pw-991' }));
const drop = toolify(() => 'dropped', { destructive: true });
const refund = toolify((order: Order) => order.link.length, { destructive: true, use: [dependsOnTool(lookup, 'order')] });
const mail = toolify((order: Order, note: string) => order.link.length + note, { permissions: ['write'], use: [
  dependsOnTool(lookup, 'order'), dependsOnTool(drop, 'note')] });
const sign = toolify((token: string, dryRun: boolean) => dryRun ? new DryRunOutcome({ tool: 'sign' }) : token.length,
  { destructive: true, use: [dependsOnPrivateData('token', 'token'), dryRunCapable] });
const close = toolify(() => 'closed', { destructive: true, use: [
  precondition('The user is root.', (_args, { locals }: Context<{ user: string }>) => locals.user === 'root')] });
const reveal = toolify(() => 'It is tk-81f3', { destructive: true });
const report = toolify((text: string, context: Context<{ user: string } | undefined>) => context.locals?.user + ' ' + text.length,
  { permissions: ['write'], use: [dependsOnAwaitFor(drop, { instanceControl: 'all' })] });
export const tools = [lookup, drop, refund, mail, sign, close, reveal, report];
`);

/** Gives a function that starts a process with a signing key. All share one store. */
function deployment() {
  const store = { ...memoryStore(), durable: true };
  return (key: string, privateData: object = { password: 'Hunter2-pw-991' }) =>
    new Toolbox({
      tools: m.tools,
      privateData,
      store: { ...store, checker: checkerOf({ signingKey: key.repeat(32) }) },
    });
}

const answer = ({ interrupts }, tool: string, verdict: boolean) => ({
  [interrupts.find((one) => one.tool === tool).id]: verdict,
});
const outputOf = ({ calls: made }, tool: string) => made.find((call) => call.tool === tool).output;

test.each([
  { lack: 'its signing key', key: 'b', tool: 'refund', options: {}, output: 26 },
  {
    lack: 'its private data',
    key: 'a',
    tool: 'sign',
    options: { privateData: { token: 'tk-81f3' } },
    output: 7,
  },
  { lack: 'its locals', key: 'a', tool: 'close', options: { locals: { user: 'root' } }, output: 'closed' },
])('declining one call leaves another waiting that lacks $lack', async ({ key, tool, options, output }) => {
  const start = deployment();
  const paused = await start('a').run(calls('lookup', tool, 'drop'), options);
  const declined = await start(key).resume(paused.id, answer(paused, 'drop', false));
  expect(declined.calls.map(({ status, error }) => error?.code ?? status)).toEqual([
    'ok',
    'waiting',
    'approval_denied',
  ]);
  expect(outputOf(await start('a').resume(paused.id, answer(paused, tool, true), options), tool)).toBe(
    output,
  );
});

test('an approval is not spent if a call that waits for it needs another signing key', async () => {
  const start = deployment();
  const paused = await start('a').run(calls('lookup', 'drop', 'mail'));
  const yes = answer(paused, 'drop', true);
  await expect(start('b').resume(paused.id, yes)).rejects.toThrow(/another signingKey.*which mail needs/);
  expect(outputOf(await start('a').resume(paused.id, yes), 'mail')).toBe('26dropped');
});

test("a run's own private data is needed again by a tool that only quotes it", async () => {
  const start = deployment();
  const own = { privateData: { token: 'tk-81f3' } };
  const paused = await start('a').run(calls('reveal'), own);
  const yes = answer(paused, 'reveal', true);
  await expect(start('a').resume(paused.id, yes)).rejects.toThrow('of its own for "token"');
  expect(outputOf(await start('a').resume(paused.id, yes, own), 'reveal')).toBe('It is {{private:token}}');
});

test("a process without the toolbox's private data leaves a call waiting whose input quotes it", async () => {
  const start = deployment();
  const paused = await start('a').run(calls('lookup', 'refund', 'drop'));
  const yes = answer(paused, 'refund', true);
  await expect(start('a', {}).resume(paused.id, yes)).rejects.toThrow('privateData, which refund needs');
  await start('a', {}).resume(paused.id, answer(paused, 'drop', false));
  expect(outputOf(await start('a').resume(paused.id, yes), 'refund')).toBe(26);
});

test.each([
  { lack: 'its locals', key: 'a', options: {} },
  { lack: 'its signing key', key: 'b', options: { locals: { user: 'root' } } },
])('a call that a decline unblocks waits if it lacks $lack', async ({ key, options }) => {
  const start = deployment();
  const own = { locals: { user: 'root' } };
  const paused = await start('a').run(calls('drop', 'drop', ['report', { text: 'Hunter2-pw-991' }]), own);
  const [first, second] = paused.interrupts;
  await start('a').resume(paused.id, { [first.id]: true }, own);
  const declined = await start(key).resume(paused.id, { [second.id]: false }, options);
  expect(declined.calls[2].status).toBe('waiting');
  expect(outputOf(await start('a').resume(paused.id, {}, own), 'report')).toBe('root 14');
});

test('a decline under another signing key is recorded as one, with its reason', async () => {
  const start = deployment();
  const paused = await start('a').run(calls('lookup', 'refund'));
  const no = { [paused.interrupts[0].id]: { approve: false, reason: 'Too late.' } };
  expect((await start('b').resume(paused.id, no)).calls[1].error).toMatchObject({
    code: 'approval_denied',
    message: expect.stringContaining('Too late.'),
  });
});

test.each([
  [{ privateData: { token: 'tk-81f3' } }, 'of its own for "token"'],
  [{ locals: { user: 'root' } }, 'began with locals'],
])('an agent whose model failed goes on only with %j', async (own, error) => {
  const store = { ...memoryStore(), durable: true };
  const start = (...turns) => new Agent({ model: scriptedModel(turns), tools: m.tools, store });
  const { reply } = await start({ calls: calls('lookup') })
    .invoke('Go.', own)
    .catch((thrown) => thrown);
  await expect(start({ text: 'Done.' }).resume(reply.id)).rejects.toThrow(error);
  expect((await start({ text: 'Done.' }).resume(reply.id, {}, own)).text).toBe('Done.');
});
