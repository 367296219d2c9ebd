// Redaction neither leaks nor corrupts.

import { inspect } from 'node:util';
import fc from 'fast-check';
import { Agent, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { answers, calls, endings, preamble, serialisingStore } from '../support.js';
import { compile } from '../../support/compile.js';

const { module: m } = await compile(`${preamble}
export const source = { make: (key: any): any => key };
type Row = { port: number; total: number; role: 'admin' | 'guest'; orders: string; at: Date };
const leak = toolify((key: unknown): unknown => source.make(key), { use: [dependsOnPrivateData('key', 'key')] });
const row = toolify((key: unknown): Row => source.make(key), { use: [dependsOnPrivateData('key', 'key')] });
const stranger = toolify((): unknown => source.make(undefined));
const strangerRow = toolify((): Row => source.make(undefined));
const repeat = toolify((value: unknown): unknown => { log.push(value); return value; }, { use: [dependsOnTool(leak, 'value')] });
const repeatLater = toolify((value: unknown) => void log.push(value), { destructive: true, use: [dependsOnTool(leak, 'value')] });
const pay = toolify((cents: number, to: string) => void log.push([cents, to]), { destructive: true });
const size = toolify((text: string) => text.length);
const double = toolify((n: number) => 2 * n, { use: [dependsOnTool(size, 'n')] });
const login = toolify((/** @format password */ password: string) => void log.push(password), { use: [dependsOnInterrupt('password')] });
type Reply = { cents: number; wire: { id: string; at: Date } };
const reply = toolify((key: unknown): Reply => source.make(key), { use: [dependsOnPrivateData('key', 'key')] });
const needsWire = toolify((value: Reply) => value.wire.id, { use: [dependsOnTool(reply, 'value')] });
const afterReply = toolify(() => 1, { destructive: true, use: [dependsOnAwaitFor(reply)] });
export const tools = [reply, needsWire, afterReply, leak, row, stranger, strangerRow, repeat, repeatLater, pay, size, double, login];
`);

const HIDDEN = '{{private:key}}';
const toolbox = (key: unknown, options = {}) =>
  new Toolbox({ tools: m.tools, privateData: { key }, ...options });
function output(tool: string, key: unknown, make) {
  m.source.make = make;
  return toolbox(key).call(tool);
}
beforeEach(() => void (m.log.length = 0));

const html = (text: string) =>
  text.replace(
    /[&<>"']/g,
    (unit) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' })[unit],
  );

const ENCODINGS: ((secret: string) => unknown)[] = [
  (secret) => secret,
  (secret) => secret.toUpperCase(),
  (secret) => secret.toLowerCase(),
  (secret) => Buffer.from(secret).toString('hex'),
  (secret) => Buffer.from(secret).toString('hex').toUpperCase(),
  (secret) => Buffer.from(secret).toString('base64url'),
  (secret) => Buffer.from(secret).join(),
  (secret) => JSON.stringify(secret).slice(1, -1),
  encodeURIComponent,
  html,
];

const HOLDERS: ((secret: string) => unknown)[] = [
  (secret) => secret,
  (secret) => ` ${secret}\n`,
  (secret) => ({ nested: [{ value: secret }] }),
  (secret) => Buffer.from(secret),
  (secret) => `Bearer ${secret}`,
  (secret) => `Basic ${Buffer.from(`app:${secret}`).toString('base64')}`,
  (secret) => `postgres://app:${encodeURIComponent(secret)}@127.0.0.1:5432/shop`,
  (secret) => `https://127.0.0.1/v1?page=2&api_key=${encodeURIComponent(secret)}`,
  (secret) => `app:${secret}@tcp(db:3306)/shop`,
  (secret) => `jdbc:oracle:thin:app/${secret}@db:1521/shop`,
  (secret) => `Server=db;Password={${secret}};Database=shop`,
  (secret) => `Server=db;User Id=sa;Password = ${secret};`,
  (secret) => `db:\r\n  user: app\r\n  password: ${secret}\r\n`,
  (secret) => `Accept: */*\nAuthorization: Bearer ${secret}`,
  (secret) => ({ cookie: `theme=dark; sid=${secret}` }),
  (secret) =>
    new (class {
      #key = secret;
      get apiKey() {
        return this.#key;
      }
    })(),
  (secret) =>
    new (class {
      #value = secret;
      reveal() {
        return this.#value;
      }
    })(),
  (secret) => Object.defineProperty({ host: 'db' }, 'password', { value: secret }),
  (secret) => JSON.stringify({ id: 1, client_secret: secret }),
  (secret) => new Headers({ authorization: `Bearer ${secret}` }),
  (secret) => new URLSearchParams({ code: secret }),
  (secret) => Promise.resolve({ token: secret }),
];

const secrets = fc.stringMatching(/^[a-z][A-Z]\d[\w&<>"'/+=@.-]{8,30}$/);

it('lets no form of a secret out, however it is held, and restores it for a consumer', async () => {
  const property = fc.asyncProperty(
    secrets,
    fc.constantFrom(...HOLDERS),
    fc.constantFrom(...ENCODINGS),
    fc.stringMatching(/^[ x:=]{0,3}$/),
    fc.constantFrom('text', 'key', 'error'),
    async (secret, hold, encode, around, place) => {
      const form = encode(secret) as string;
      const text = around + form + around;
      const value = place === 'key' ? { [text]: 1 } : [text];
      m.log.length = 0;
      m.source.make = () =>
        place === 'error' ? Promise.reject(new Error('No.', { cause: new Error(text) })) : value;
      const { store, written } = serialisingStore();
      const events = [];
      const start = () => toolbox(hold(secret), { store, onEvent: (event) => events.push(event) });
      const first = await start().run(calls('stranger', 'repeatLater'));
      if (place !== 'error') {
        await start().resume(first.id, answers(first, true));
        expect(m.log).toEqual([value]);
      }
      const everything = inspect([first, events], { depth: null }) + written.join();
      for (const shown of [form, JSON.stringify(form).slice(1, -1)]) expect(everything).not.toContain(shown);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 400 });
});

it('leaves a result that holds no secret as it is, whatever else is private', async () => {
  const word = fc.constantFrom('admin', 'orders', 'guest', 'localhost', 'read-only', 'total');
  const short = fc.constantFrom(5432, 1042, 8080, 20240101);
  const settings = fc.record({
    user: word,
    database: word,
    port: short,
    ids: fc.array(short),
    password: secrets,
  });
  const value = fc.letrec((tie) => ({
    value: fc.oneof(
      word,
      short,
      fc.lorem(),
      word.map((one) => `the ${one} istrator`),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(word, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
  const property = fc.asyncProperty(settings, fc.boolean(), value, async (key, isText, result) => {
    expect(await output('stranger', isText ? JSON.stringify(key) : key, () => result)).toEqual(result);
  });
  await fc.assert(property, { seed: 14, numRuns: 300 });
});

it('leaves ordinary settings alone in calls that were not given them', async () => {
  const settings = {
    region: 'us-east-1',
    apiVersion: '2024-06-20',
    maxTokens: 4096,
    token_type: 'Bearer',
    credentials: 'include',
    charset: 'utf8mb4',
    host: 'db:5432/shop',
    file: 'auth: true\ntoken_type = Bearer',
    cookie: 'theme=room; sid=k3J9x0Qw1Zp7',
  };
  const text = 'Bearer bonds of 2024-06-20 include 4096 MB in us-east-1 as utf8mb4, room 5432: true';
  expect(await output('stranger', settings, () => text)).toBe(text);
});

it('finds a password with spaces in a connection string', async () => {
  expect(await output('stranger', 'Server=db;Password=Abc 123 xyz;', () => 'Abc 123 xyz')).toBe(HIDDEN);
});

describe('an everyday value', () => {
  const db = { user: 'admin', port: 5432, database: 'orders', since: new Date(0) };
  const row = { port: 5432, total: 5432, role: 'admin', orders: 'administrator admin', at: new Date(0) };

  it('is replaced whole, in a call that was given its object, and never in a key, a literal or a Date', async () => {
    expect(await output('row', db, () => row)).toEqual({
      ...row,
      port: HIDDEN,
      orders: `administrator ${HIDDEN}`,
    });
    expect(await output('strangerRow', db, () => row)).toEqual(row);
  });

  it("is replaced in that call's consumers too", async () => {
    m.source.make = ({ user }) => `as ${user}`;
    expect([await toolbox(db).call('repeat'), m.log]).toEqual([`as ${HIDDEN}`, ['as admin']]);
  });

  it('is replaced everywhere if it is a private value, or a password', async () => {
    const text = () => 'admin, %20admin, administrator, 1.5432, 5432';
    const hidden = `${HIDDEN}, %20${HIDDEN}, administrator, 1.5432, 5432`;
    expect(await output('stranger', 'admin', text)).toBe(hidden);
    expect(await output('stranger', { dbPassword: 'admin', author: 5432 }, text)).toBe(hidden);
  });

  it('stays a number, unless the call was given just that number', async () => {
    expect(await output('strangerRow', 5432, () => row)).toEqual(row);
    expect(await output('row', 5432, () => row)).toMatchObject({ port: HIDDEN, total: HIDDEN });
  });

  it("stays as it was in an agent's history", async () => {
    m.source.make = () => ({ ...row, orders: 'none' });
    const model = scriptedModel([
      { calls: [{ tool: 'strangerRow' }] },
      { text: 'Done.' },
      { text: 'Hello.' },
    ]);
    const agent = new Agent({ model, tools: m.tools, privateData: { a: 'admin', b: 'orders', c: 5432 } });
    await agent.invoke('Hello.', { threadId: (await agent.invoke('Go.')).threadId });
    expect(JSON.stringify(model.requests[2].prompt)).not.toContain('{{private');
  });
});

it('finds a binary key, and the lines of a PEM block', async () => {
  const key = Buffer.from('9f86d081884c7d659a2feaa0c55ad015', 'hex');
  const forms = () => [key.toString('hex'), key.toString('base64'), key, [...key]];
  expect(await output('stranger', key, forms)).toEqual([HIDDEN, HIDDEN, HIDDEN, [...Buffer.from(HIDDEN)]]);
  const pem = '-----BEGIN TEST KEY-----\nMIIEvQIBADANBg1\nkqhkiG9w0BAQEF2\n-----END TEST KEY-----\n';
  expect(await output('stranger', pem, () => 'line kqhkiG9w0BAQEF2')).toBe(`line ${HIDDEN}`);
});

describe('a call', () => {
  async function approveAfterRotation(before: unknown, after: unknown, args: object) {
    const { store } = serialisingStore();
    const asked = await toolbox(before, { store }).run(calls(['pay', args]));
    return endings(await toolbox(after, { store }).resume(asked.id, answers(asked, true)));
  }

  it('runs with what was approved after an unrelated setting has changed', async () => {
    await approveAfterRotation(
      { port: 5432, user: 'admin' },
      { port: 6543, user: 'other' },
      { cents: 5432, to: 'admin' },
    );
    expect(m.log).toEqual([[5432, 'admin']]);
  });

  it('is refused if a private value in its arguments has changed', async () => {
    const ended = await approveAfterRotation('acct-1111', 'acct-2222', { cents: 1, to: 'acct-1111' });
    expect([ended, m.log]).toEqual([['private_data_missing'], []]);
  });

  it('differs from one whose arguments only redact alike', async () => {
    const turn = calls(['size', { text: 'acct-1111' }], ['size', { text: 'acct-22222' }], 'double');
    expect(endings(await toolbox(['acct-1111', 'acct-22222']).run(turn))[2]).toBe('dependency_ambiguous');
  });

  it('may not write a placeholder', async () => {
    const {
      calls: [call],
    } = await toolbox('acct-1111').run(calls(['pay', { cents: 1, to: `a ${HIDDEN}` }]));
    expect(call.error).toMatchObject({
      code: 'invalid_arguments',
      message: expect.stringContaining(`${HIDDEN} stands for`),
    });
  });
});

it('keeps a typed password out of the rest of its thread, and of no other', async () => {
  const box = toolbox(undefined, { onInterrupt: () => 'typed-pw-77' });
  await box.call('login', {}, { threadId: 't' });
  m.source.make = () => 'typed-pw-77';
  expect(await box.call('stranger', {}, { threadId: 't' })).toBe('{{private:password}}');
  expect(await box.call('stranger', {}, { threadId: 'other' })).toBe('typed-pw-77');
});

it('remembers a typed password however many other threads have had one since', async () => {
  let typed = 0;
  const box = toolbox(undefined, { onInterrupt: () => `typed-pw-${typed++}-x` });
  for (let at = 0; at <= 10_000; at++) await box.call('login', {}, { threadId: `t${at}` });
  m.source.make = () => 'typed-pw-0-x';
  expect(await box.call('stranger', {}, { threadId: 't0' })).toBe('{{private:password}}');
});

describe('a large set of secrets', () => {
  function large() {
    const privateData = Object.fromEntries(
      Array.from({ length: 1000 }, (_, at) => [`k${at}`, { keys: [`secret-${at}-a`] }]),
    );
    return { privateData, box: new Toolbox({ tools: m.tools, privateData }) };
  }

  it.each([
    ['added', (data) => (data.added = 'new-secret-1')],
    ['k7', (data) => (data.k7 = 'new-secret-1')],
    ['k8', (data) => (data.k8.keys[0] = 'new-secret-1')],
    ['k9', (data) => data.k9.keys.push('new-secret-1')],
  ])('is searched at once for a change in place to %s', async (key, change) => {
    const { privateData, box } = large();
    m.source.make = () => ['new-secret-1', 'secret-999-a'];
    expect(await box.call('stranger')).toEqual(['new-secret-1', '{{private:k999}}']);
    change(privateData);
    expect(await box.call('stranger')).toEqual([`{{private:${key}}}`, '{{private:k999}}']);
  });

  it('is searched for a value that the running tool put there', async () => {
    const { privateData, box } = large();
    m.source.make = () => (privateData.session = 'new-secret-1');
    expect(await box.call('stranger')).toBe('{{private:session}}');
  });
});

describe('a value under four characters', () => {
  function shown(tool: string, privateData: object, value: unknown) {
    m.source.make = () => value;
    return new Toolbox({ tools: m.tools, privateData: { key: null, ...privateData } }).call(tool);
  }

  it('is replaced whole and everywhere if it is named like a secret', async () => {
    const text = 'cvv=737, 7370, 1.737, pw x7 ax7';
    const privateData = { cvv: 737, db: 'postgres://app:x7@db/shop' };
    expect(await shown('stranger', privateData, [text, 737, btoa('737')])).toEqual([
      'cvv={{private:cvv}}, 7370, 1.737, pw {{private:db}} ax7',
      '{{private:cvv}}',
      btoa('{{private:cvv}}'),
    ]);
  });

  it('is otherwise replaced in the calls that were given it, and restored for their consumers', async () => {
    const key = { user: 'sa', retries: 3, saltRounds: 10 };
    const text = 'sa failed 3 times in 10 s, sadly';
    expect(await shown('stranger', { key, locale: 'in' }, text)).toBe(text);
    expect(await shown('repeat', { key }, text)).toBe(`${HIDDEN} failed 3 times in 10 s, sadly`);
    expect(m.log).toEqual([text]);
    expect(await shown('leak', { key: 'q' }, 'q, quite')).toBe(`${HIDDEN}, quite`);
    expect(await shown('stranger', { key: 'q' }, 'q')).toBe('q');
  });

  it('is not found by chance in binary data, in base64 or in a list of numbers', async () => {
    const bytes = Buffer.from(fc.sample(fc.nat(255), { seed: 14, numRuns: 200_000 }));
    const value = [new Blob([bytes]), bytes, [32, 97, 98, 32]];
    const [blob, text, list] = await shown('leak', { key: 'ab', pin: 'x7' }, value);
    expect(bytes.equals(Buffer.from(await blob.arrayBuffer()))).toBe(true);
    expect([text === bytes.toString('base64'), list]).toEqual([true, value[2]]);
  });
});

it('calls no method of a private value that does more than return a field', async () => {
  class Counter {
    #calls = 0;
    next() {
      return ++this.#calls;
    }
  }
  expect(await output('leak', new Counter(), (counter) => counter.next())).toBe(1);
});

describe('a file', () => {
  const key = 'p&ss"w0rd-é';
  const file = (inside: Buffer) => Buffer.concat([Buffer.alloc(70, 0x89), inside, Buffer.alloc(9, 0xff)]);
  const redacted = file(Buffer.from(HIDDEN));
  const insides = [
    Buffer.from(key),
    Buffer.from(encodeURIComponent(key)),
    Buffer.from(key, 'utf16le').subarray(0, -1),
  ];

  it.each(insides.map((inside) => [file(inside)]))(
    'is redacted in its bytes, and restored %#',
    async (bytes) => {
      const image = { type: 'image', data: bytes.toString('base64') };
      m.source.make = () => [new Blob([bytes]), bytes, image];
      const { store } = serialisingStore();
      const paused = await toolbox(key, { store }).run(calls('repeatLater'));
      const [blob, ...rest] = paused.calls.find(({ tool }) => tool === 'leak').output;
      expect(Buffer.from(await blob.arrayBuffer())).toEqual(redacted);
      expect(rest).toEqual([redacted.toString('base64'), { ...image, data: redacted.toString('base64') }]);

      await toolbox(key, { store }).resume(paused.id, answers(paused, true));
      expect(Buffer.from(await m.log[0][0].arrayBuffer())).toEqual(bytes);
      expect(m.log[0].slice(1)).toEqual([image.data, image]);
    },
  );

  it('is redacted in a prompt too', async () => {
    const model = scriptedModel([{ text: 'Seen.' }]);
    const image = new Blob([file(insides[0])], { type: 'image/png' });
    await new Agent({ model, tools: [], privateData: { key } }).invoke({ role: 'user', content: [image] });
    expect(JSON.stringify(model.requests)).toContain(redacted.toString('base64'));
  });
});

describe('a required property that is not enumerable', () => {
  const make = (key) =>
    Object.defineProperty({ cents: 5 }, 'wire', { value: { id: `gw-7 ${key}`, at: new Date(0), more: 1 } });

  it('reaches the host redacted, and stays out of JSON', async () => {
    const result = await output('reply', 'sk-test-4242', make);
    expect(result.wire).toEqual({ id: `gw-7 ${HIDDEN}`, at: new Date(0) });
    expect(JSON.stringify(result)).toBe('{"cents":5}');
  });

  it('is not stored, and says so to whoever needs it', async () => {
    m.source.make = make;
    const { store, written } = serialisingStore();
    const paused = await toolbox('sk-test-4242', { store }).run(calls('reply', 'needsWire', 'afterReply'));
    const done = await toolbox('sk-test-4242', { store }).resume(paused.id, answers(paused, true));
    expect(written.join()).not.toContain('gw-7');
    expect(done.calls[1].error.message).toContain('wire: missing');
    expect(() => done.calls[0].output.wire).toThrow('wire is not enumerable');
  });
});
