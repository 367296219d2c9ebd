import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { accept, connect, listen, NEW, OLD, open, overHttp, post, textOf } from './connect.js';
import { compileShop } from './shop.js';

const openShop = await compileShop();

const range = (length: number) => Array.from({ length }, (_, index) => index + 1);

function heapUsed() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}

test('a long conversation keeps its recent results under the same handles, and its counts', async () => {
  const { call } = await open(openShop().box, 'stdio', NEW);
  for (const id of range(250)) await call('SHOP_lookup', { id: String(id) });
  const ship = (handle: number) => call('SHOP_ship', { use_results: [`SHOP_lookup#${handle}`] });
  expect((await ship(250)).structuredContent).toEqual({ shipped: '250' });
  expect((await ship(151)).structuredContent).toEqual({ shipped: '151' });
  expect(textOf(await ship(150))).toMatch(/^dependency_missing/);
  expect(textOf(await call('SHOP_ship'))).toMatch(/results: SHOP_lookup#250 {"id":"250"}, SHOP_lookup#249/);

  const follows = await Promise.all(range(251).map(() => call('SHOP_follow')));
  expect(follows.filter(({ isError }) => isError).map(textOf)).toEqual([
    expect.stringMatching(/^await_pending/),
  ]);
});

test('a result is kept for as long as a waiting call needs it', async () => {
  const { call } = await open(openShop().box, 'stdio', NEW, async (form) => {
    for (const id of range(150)) await call('SHOP_lookup', { id: String(id) });
    return accept(true)(form);
  });
  await call('SHOP_lookup', { id: 'first' });
  expect((await call('SHOP_cancel')).structuredContent).toEqual({ cancelled: 'first' });
});

test('memory does not grow with the number of calls', async () => {
  const { box, log } = openShop();
  const { call, received } = await open(box, 'stdio', OLD, accept(true));
  async function work(rounds: number) {
    for (const round of range(rounds)) {
      const id = String(round).padEnd(500, '.');
      const calls = range(25).flatMap(() => ['SHOP_lookup', 'SHOP_erase'].map((name) => call(name, { id })));
      await Promise.all([...calls, ...range(25).flatMap(() => [call('SHOP_ship'), call('SHOP_fail')])]);
    }
    expect(log.splice(0)).toHaveLength(rounds * 25);
    received.length = 0;
    return heapUsed();
  }
  const before = await work(20);
  // These 8,000 calls take over 10 MB if they are kept.
  expect((await work(80)) - before).toBeLessThan(2_000_000);
});

test('the least recently seen of too many callers is forgotten, unless it has a call under way', async () => {
  const { box, log } = openShop();
  const url = await listen(box, { caller: ({ headers }) => ({ id: headers.get('authorization')! }) });
  const lookup = { name: 'SHOP_lookup', arguments: { id: '7' } };
  const erase = { name: 'SHOP_erase', arguments: { id: '7' } };
  await post(url, 'busy', lookup);
  const { requestState } = (await post(url, 'busy', erase)).result;
  await post(url, 'idle', lookup);
  for (const caller of range(1000)) await post(url, `caller ${caller}`, lookup);

  const ship = async (user: string) => textOf((await post(url, user, { name: 'SHOP_ship' })).result);
  expect(await ship('busy')).toBe('{"shipped":"7"}');
  expect(await ship('idle')).toMatch(/^dependency_missing/);
  const inputResponses = { approve: { action: 'accept', content: { approve: true } } };
  await post(url, 'busy', { ...erase, requestState, inputResponses });
  expect(log).toEqual(['erase 7']);
});

test('a session that has been idle for a day is closed', async () => {
  const { call } = await connect(overHttp(await listen(openShop().box)), OLD);
  await call('SHOP_lookup', { id: '7' });
  vi.setSystemTime(Date.now() + 25 * 60 * 60 * 1000);
  onTestFinished(() => void vi.useRealTimers());
  await expect(call('SHOP_ship')).rejects.toThrow(/Session not found/);
});
