import { createHandler } from 'toolwright/mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect, listen, NEW, OLD, open, overHttp, post, textOf, using } from './connect.js';
import { compileShop } from './shop.js';

const openShop = await compileShop();

/** A server on which each of `users` is the caller whose name is in the Authorization header. */
async function serve(users: Record<string, object> = { ann: {}, bob: {} }) {
  const { box, log } = openShop();
  const caller = (request: Request) => {
    const id = request.headers.get('authorization') ?? '';
    return users[id] && { id, ...users[id] };
  };
  return { box, log, url: await listen(box, { caller }) };
}

describe.each([OLD, NEW])('callers on %s', (version) => {
  const as = (url: string, user?: string) => connect(overHttp(url, user), version);

  test("get their own results, on any connection, and never another's", async () => {
    const { url } = await serve();
    const bob = await as(url, 'bob');
    const order = await (await as(url, 'ann')).call('SHOP_lookup', { id: 'of-ann' });
    await bob.call('SHOP_lookup', { id: 'of-bob' });
    for (const args of [{}, using(order), { use_results: ['SHOP_lookup#1'] }]) {
      expect(textOf(await bob.call('SHOP_ship', args))).toMatch(/^dependency_missing/);
    }
    const shipped = await (await as(url, 'ann')).call('SHOP_ship', using(order));
    expect(shipped.structuredContent).toEqual({ shipped: 'of-ann' });
    expect(JSON.stringify(bob.received)).not.toContain('of-ann');
  });

  test("do not end one another's handles", async () => {
    const { url } = await serve();
    const [ann, bob] = [await as(url, 'ann'), await as(url, 'bob')];
    const order = await ann.call('SHOP_lookup', { id: '7' });
    await bob.call('SHOP_lookup', { id: '7' });
    expect((await ann.call('SHOP_ship', using(order))).isError).toBeUndefined();
  });

  test('may refer only to what they were given', async () => {
    const { url } = await serve();
    await (await as(url, 'ann')).call('SHOP_lookup', { id: '7' });
    expect(textOf(await (await as(url, 'bob')).call('SHOP_track', { id: '7' }))).toMatch(
      /^invalid_reference/,
    );
    expect((await (await as(url, 'ann')).call('SHOP_track', { id: '7' })).isError).toBeUndefined();
  });

  test('have the private data of each request', async () => {
    const users = { ann: { privateData: { token: 'first-token' } } as object, bob: {} };
    const { url, log } = await serve(users);
    const ann = await as(url, 'ann');
    expect((await ann.call('SHOP_whoami')).structuredContent).toEqual({ token: '{{private:token}}' });
    expect(textOf(await (await as(url, 'bob')).call('SHOP_whoami'))).toMatch(/^private_data_missing/);
    users.ann = { privateData: { token: 'second-token' } };
    await ann.call('SHOP_whoami');
    users.ann = {};
    expect(textOf(await ann.call('SHOP_whoami'))).toMatch(/^private_data_missing/);
    expect(log).toEqual(['token first-token', 'token second-token']);
    expect(JSON.stringify(ann.received)).not.toContain('-token');
  });

  test('have the grants of each request', async () => {
    const users = { ann: {} };
    const { url } = await serve(users);
    const { call, client } = await as(url, 'ann');
    const order = await call('SHOP_lookup', { id: '7' });
    expect((await call('SHOP_ship', using(order))).isError).toBeUndefined();
    users.ann = { grants: ['read'] };
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('SHOP_ship');
    expect(textOf(await call('SHOP_ship'))).toMatch(/^permission_denied/);
  });

  test('are kept apart when the host names none', async () => {
    const url = await listen(openShop().box);
    const [first, second] = [await as(url), await as(url)];
    const order = await first.call('SHOP_lookup', { id: '7' });
    expect(textOf(await second.call('SHOP_ship'))).toMatch(/^dependency_missing/);
    expect(textOf(await second.call('SHOP_track', { id: '7' }))).toMatch(
      version === OLD ? /^invalid_reference/ : /^invalid_reference.*use_results/,
    );
    await second.call('SHOP_lookup', { id: '7' });
    expect((await first.call('SHOP_ship', using(order))).structuredContent).toEqual({ shipped: '7' });
    expect((await first.call('SHOP_track', { id: '7', ...using(order) })).isError).toBeUndefined();
  });
});

test('two clients of one toolbox on streams are two callers', async () => {
  const { box } = openShop();
  const [first, second] = [await open(box, 'stdio', OLD), await open(box, 'stdio', OLD)];
  const order = await first.call('SHOP_lookup', { id: '7' });
  expect(textOf(await second.call('SHOP_ship', using(order)))).toMatch(/^dependency_missing/);
});

const anyone = () => ({ id: 'ann' });

// A GET that gets through is refused by the protocol, with a 406.
test.each([
  ['http://127.0.0.1:1', 'http://other.test', {}, 403],
  ['http://127.0.0.1:1', 'http://other.test', { caller: anyone }, 403],
  ['http://127.0.0.1:1', 'null', {}, 403],
  ['http://127.0.0.1:1', 'http://localhost:2', {}, 406],
  ['https://api.test', 'http://localhost:2', {}, 403],
  ['https://api.test', 'https://api.test', {}, 403],
  ['https://api.test', 'https://api.test', { caller: anyone }, 406],
  ['https://api.test', 'https://app.test', { allowedOrigins: ['https://app.test'] }, 406],
  ['https://api.test', 'http://app.test', { allowedOrigins: ['https://app.test'] }, 403],
  ['https://api.test', 'http://app.test:8', { allowedOrigins: ['app.test'] }, 406],
])('a handler at %s answers a page of %s, given %j, with %i', async (url, origin, options, status) => {
  const response = await createHandler(openShop().box, options).fetch(
    new Request(url, { headers: { origin } }),
  );
  expect(response.status).toBe(status);
});

test('a session is for the caller that opened it', async () => {
  const { url } = await serve();
  const transport = overHttp(url, 'ann');
  const { call } = await connect(transport, OLD);
  const headers = { authorization: 'bob', 'mcp-session-id': transport.sessionId! };
  expect((await fetch(url, { method: 'DELETE', headers })).status).toBe(404);
  expect((await call('SHOP_lookup', { id: '7' })).isError).toBeUndefined();
});

test('the host can refuse a request, and must give each caller an id', async () => {
  const request = () => new Request('http://127.0.0.1/mcp', { method: 'POST' });
  const answer = (caller) => createHandler(openShop().box, { caller }).fetch(request());
  const { status, headers } = await answer(() => undefined);
  expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  expect((await answer(() => new Response(null, { status: 402 }))).status).toBe(402);
  await expect(answer(() => ({ id: undefined }))).rejects.toThrow(
    'A caller must have an id, which is a string.',
  );
});

describe('requestState', () => {
  const erase = { name: 'SHOP_erase', arguments: { id: '7' } };
  const refused = { error: { code: -32602, message: expect.stringContaining('ran nothing') } };
  const inputResponses = { approve: { action: 'accept', content: { approve: true } } };

  async function asked(users?) {
    const { box, url, log } = await serve(users);
    const { requestState } = (await post(url, 'ann', erase)).result;
    return { box, url, log, approval: { ...erase, requestState, inputResponses } };
  }

  test('runs the call once, however often it is sent', async () => {
    const { url, log, approval } = await asked();
    const replies = await Promise.all([1, 2, 3, 4].map(() => post(url, 'ann', approval)));
    expect(replies.filter(({ result }) => result)).toHaveLength(1);
    expect(await post(url, 'ann', approval)).toMatchObject(refused);
    expect(log).toEqual(['erase 7']);
  });

  test('is refused for another caller, tool or arguments, or when altered, and stays usable', async () => {
    const { url, log, approval } = await asked();
    expect(await post(url, 'bob', approval)).toMatchObject(refused);
    for (const change of [{ name: 'SHOP_lookup' }, { arguments: { id: '8' } }, { requestState: 'made-up' }]) {
      expect(await post(url, 'ann', { ...approval, ...change })).toMatchObject(refused);
    }
    expect(log).toEqual([]);
    await post(url, 'ann', approval);
    expect(log).toEqual(['erase 7']);
  });

  test('comes with a form that offers no always to an unknown caller', async () => {
    const { result } = await post(await listen(openShop().box), undefined, erase);
    expect(Object.keys(result.inputRequests.approve.params.requestedSchema.properties)).toEqual([
      'approve',
      'reason',
    ]);
  });

  test('is needed: an answer to nothing approves nothing', async () => {
    const { url, log } = await serve();
    const { result } = await post(url, 'ann', { ...erase, inputResponses });
    expect(result.resultType).toBe('input_required');
    expect(log).toEqual([]);
  });

  test('without an answer gets the form again', async () => {
    const { url, log, approval } = await asked();
    const { result } = await post(url, 'ann', { ...approval, inputResponses: {} });
    expect(Object.keys(result.inputRequests)).toEqual(['approve']);
    await post(url, 'ann', { ...approval, requestState: result.requestState });
    expect(log).toEqual(['erase 7']);
  });

  test('does not outlive the grants that it was issued under', async () => {
    const users = { ann: {} };
    const { url, log, approval } = await asked(users);
    users.ann = { grants: ['read'] };
    expect(await post(url, 'ann', approval)).toMatchObject(refused);
    expect(log).toEqual([]);
  });

  test("expires, and its run then leaves the store, while the host's own stay", async () => {
    const { box, url, log, approval } = await asked();
    const own = await box.run([{ tool: erase.name, args: erase.arguments }]);
    const [form] = await box.store.waiting();
    vi.setSystemTime(Date.now() + 11 * 60 * 1000);
    onTestFinished(() => void vi.useRealTimers());
    expect(await post(url, 'ann', approval)).toMatchObject(refused);
    expect(await box.store.waiting()).toMatchObject([{ id: own.id }]);
    expect(await box.store.claim(form.id, 0)).toBeUndefined();
    expect(log).toEqual([]);
  });
});
