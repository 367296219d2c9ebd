import { inspect } from 'node:util';
import { Toolbox } from 'toolwright';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(`${preamble}
export const source = { make: (key: any): unknown => key };
const leak = toolify(function leak(key: unknown): unknown { return source.make(key); },
  { use: [dependsOnPrivateData('key', 'key')], afterExecute: (payload) => { hooks.push(payload); } });
export const hooks: unknown[] = [];
const consume = toolify(function consume(value: unknown) { log.push(value); }, { use: [dependsOnTool(leak, 'value')] });
const later = toolify(function later(value: unknown, go: boolean) { log.push(value); },
  { use: [dependsOnTool(leak, 'value'), dependsOnInterrupt('go')] });
const echo = toolify(function echo(text: string) { log.push(text); return text; });
const asks = toolify(function asks(key: string, go: boolean) {},
  { use: [dependsOnInterrupt('go'), dependsOnPrivateData('key', 'key')] });
const maybe = toolify(function maybe(key?: string) { return key === undefined; }, { use: [dependsOnPrivateData('key', 'key')] });
const wipe = toolify(function wipe(note: string, key: string, dryRun: boolean) {
  if (dryRun) return new DryRunOutcome({ tool: 'wipe', plans: [{ operation: 'wipe', target: key }], warnings: [key] });
}, { destructive: true, use: [dependsOnPrivateData('key', 'key'), dryRunCapable] });
@dependsOnPrivateData('key', 'ssn') @toolify
class Audit { ssn!: string; note!: string; run() { return { last: this.ssn.slice(-3), all: this.ssn, note: this.note }; } }
export const tools = [leak, consume, later, echo, asks, maybe, wipe, Audit];
`);

const KEY = 'sk/9"é+ a?>>~z';
const HIDDEN = '{{private:key}}';
const toolbox = (options = {}) => new Toolbox({ tools: m.tools, privateData: { key: KEY }, ...options });
const base64 = (text: string, encoding: BufferEncoding = 'base64') => Buffer.from(text).toString(encoding);
beforeEach(() => {
  m.log.length = m.hooks.length = 0;
  m.source.make = (key) => key;
});

describe('injection', () => {
  it("takes the run's value, else the toolbox's, which can be set", async () => {
    const box = toolbox({ privateData: {} });
    box.privateData = { key: 'from the box' };
    await box.call('consume');
    await box.call('consume', {}, { privateData: { key: 'from the run' } });
    expect(m.log).toEqual(['from the box', 'from the run']);
  });

  it('fails for a missing key before anyone is asked, unless the parameter is optional', async () => {
    const outcome = await toolbox({ privateData: {} }).run(calls('asks', 'maybe'));
    expect(endings(outcome)).toEqual(['private_data_missing', 'ok']);
    expect(outcome.interrupts).toEqual([]);
  });

  it('fills a field of a class tool, which a caller cannot', async () => {
    expect(await toolbox().call('audit', { note: 'n' })).toEqual({ last: '>~z', all: HIDDEN, note: 'n' });
    await expect(toolbox().call('audit', { note: 'n', ssn: '1' })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });
});

describe('redaction', () => {
  it.each([
    ['as it is', KEY],
    ['URL-encoded', encodeURIComponent(KEY)],
    ['form-encoded', String(new URLSearchParams({ a: KEY })).slice(2)],
    ['JSON-escaped', JSON.stringify(KEY).slice(1, -1)],
    ['in base64', base64(KEY)],
    ['in base64url', base64(KEY, 'base64url')],
  ])('finds a value %s, in text and in keys', async (_, form) => {
    m.source.make = () => ({ [form]: [`(${form})`] });
    expect(await toolbox().call('leak')).toEqual({ [HIDDEN]: [`(${HIDDEN})`] });
  });

  const inUrl = (part: string) => (key: string) =>
    Object.assign(new URL('https://me@example.com'), { [part]: key })[part].replace(/^[/?#]/, '');
  const units = (pattern: RegExp) => (key: string) =>
    JSON.stringify(key)
      .slice(1, -1)
      .replace(pattern, (unit) => `\\u00${unit.charCodeAt(0).toString(16)}`);
  it.each<[string, (key: string) => string]>([
    ...['pathname', 'search', 'hash', 'password'].map((part): [string, (key: string) => string] => [
      `in the ${part} of a URL`,
      inUrl(part),
    ]),
    ['strictly URL-encoded', (key) => encodeURIComponent(key).replace("'", '%27').replace('!', '%21')],
    ['URL-encoded twice', (key) => encodeURIComponent(encodeURIComponent(key))],
    ['in ASCII-only JSON', units(/é/g)],
    ['in JSON with escaped slashes', (key) => units(/é/g)(key).replaceAll('/', '\\/')],
    ['in HTML-safe JSON', units(/[&<>]/g)],
    ['in URL-encoded base64', (key) => encodeURIComponent(base64(key))],
    ['in base64 of Latin-1', btoa],
    ['in CSV', (key) => key.replaceAll('"', '""')],
    ['in SQL', (key) => key.replaceAll("'", "''")],
  ])('finds a value %s, and restores it after a restart', async (_, encode) => {
    const privateData = { key: `p@ss/w'é "{!}" &>>>?^#=` };
    const { store } = serialisingStore();
    m.source.make = encode;
    const paused = await toolbox({ store, privateData }).run(calls('later'));
    expect(paused.calls[1].output).toBe(HIDDEN);
    await toolbox({ store, privateData }).resume(paused.id, answers(paused, true));
    expect(m.log).toEqual([encode(privateData.key)]);
  });

  it('finds an address that the URL parser has rewritten', async () => {
    m.source.make = (key) => `POST ${new URL(key)} failed`;
    const privateData = { key: 'HTTPS://Hooks.example.com:443/a/../t0ken' };
    expect(await toolbox({ privateData }).call('leak')).toBe(`POST ${HIDDEN} failed`);
  });

  it.each(['u:', 'us:', 'use:'])(
    'finds a value inside the base64 of a longer text after "%s"',
    async (prefix) => {
      m.source.make = (key) => base64(`${prefix}${key}!`);
      expect(await toolbox().call('leak')).toMatch(/^.{2,7}\{\{private:key\}\}.{0,6}$/);
    },
  );

  it.each([
    ["a file from GitHub's API", 'base64', 60, '\n'],
    ['that answer as JSON text', 'base64', 60, '\\n'],
    ['a mail', 'base64', 76, '\r\n'],
    ['an indented block of YAML', 'base64', 64, '\n    '],
    ['a dump in hex', 'hex', 60, '\n'],
  ] as const)('finds a value wherever the lines of %s cut through it', async (_, encoding, width, gap) => {
    for (let before = 60; before < 120; before++) {
      const file = Buffer.from(`${'#'.repeat(before)}${KEY}${'#'.repeat(90)}`).toString(encoding);
      const lines = file.match(new RegExp(`.{1,${width}}`, 'g'))!;
      m.source.make = () => lines.join(gap);
      const [start, end, more] = ((await toolbox().call('leak')) as string).split(HIDDEN);
      expect([lines.join(gap).startsWith(start), lines.join(gap).endsWith(end), more]).toEqual([
        true,
        true,
        undefined,
      ]);
      // Only the characters at its ends, which it shares with its neighbours, may be left.
      const hidden = file.length - (start + end).replaceAll(gap, '').length;
      expect(hidden).toBeGreaterThanOrEqual(Buffer.from(KEY).toString(encoding).length - 3);
    }
  });

  it('finds what is inside an object with cycles', async () => {
    const key = { user: 'abc', nested: [new Map([['a', 'deep secret']])], pin: 123456, self: {} };
    key.self = key;
    m.source.make = () => ['abc', 'a deep secret', 123456, 1234567];
    expect(await toolbox({ privateData: { key } }).call('leak')).toEqual([
      HIDDEN,
      `a ${HIDDEN}`,
      HIDDEN,
      1234567,
    ]);
  });

  it('finds a token that the tool renewed', async () => {
    m.source.make = (key) => (key.token = 'new token');
    expect(await toolbox({ privateData: { key: { token: 'old token' } } }).call('leak')).toBe(HIDDEN);
  });

  it("starts a thrown error's stack where the tool threw, redacted", async () => {
    m.source.make = function charge(key) {
      throw new Error(`401 for ${key}`);
    };
    const { stack } = await toolbox()
      .call('leak')
      .then(undefined, (error) => error);
    expect(stack.split('\n').slice(0, 2)).toEqual([
      `ToolError: 401 for ${HIDDEN}`,
      expect.stringMatching(/charge .*private-data\.test\.ts:/),
    ]);
  });

  it('covers errors, causes, hooks and events', async () => {
    m.source.make = (key) => {
      throw Object.assign(new Error(`401 for ${key}`, { cause: new Error(key) }), { request: { key } });
    };
    const events = [];
    const error = await toolbox({ onEvent: (event) => events.push(event) })
      .call('leak')
      .catch((thrown) => thrown);
    expect(error.message).toBe(`401 for ${HIDDEN}`);
    expect(error.cause.cause.message).toBe(HIDDEN);
    expect(inspect([error, events, m.hooks], { depth: null })).not.toContain(KEY);
  });

  it('covers prompts, arguments, plans and unknown names', async () => {
    const outcome = await toolbox().run(calls(['wipe', { note: KEY }], KEY, ['echo', { [KEY]: 1 }]));
    expect(outcome.interrupts[0]).toMatchObject({ args: { note: HIDDEN }, plan: { warnings: [HIDDEN] } });
    expect(JSON.stringify(outcome)).not.toContain('sk/9');
  });

  it('never expands text that looks like a placeholder', async () => {
    await toolbox().call('echo', { text: HIDDEN });
    expect(m.log).toEqual([HIDDEN]);
  });
});

describe('along a declared edge', () => {
  const privateData = { key: KEY, left: 'abcd3f', right: 'd3fghi', pin: 4321 };
  const value = () => ({
    [KEY]: { url: new URL(`https://example.com/?k=${encodeURIComponent(KEY)}`), at: new Date(0) },
    [base64(KEY)]: [HIDDEN, `${KEY} ${HIDDEN}`, 'abcd3fghi', 4321],
  });

  it('a consumer gets the real value, also after a restart', async () => {
    m.source.make = value;
    const { store, written } = serialisingStore();
    const paused = await toolbox({ store, privateData }).run(calls('consume', 'later'));
    const done = await toolbox({ store, privateData }).resume(paused.id, answers(paused, true));
    expect(m.log).toEqual([value(), value()]);
    expect(done.calls[2]).toEqual(paused.calls[2]);
    expect(written.join()).not.toMatch(/sk\/9|sk%2F9|abcd|fghi|[^-\w]4321\b/);
  });

  it("a run's own private data lasts over a pause in the process, and must be given after a restart", async () => {
    const { store } = serialisingStore();
    const fresh = () => toolbox({ store, privateData: {} });
    const resume = async (isRestarted: boolean, options = {}) => {
      const box = fresh();
      const paused = await box.run(calls('later'), { privateData });
      return endings(
        await (isRestarted ? fresh() : box).resume(paused.id, answers(paused, true), options),
      )[0];
    };
    expect([await resume(false), await resume(true, { privateData })]).toEqual(['ok', 'ok']);
    await expect(resume(true)).rejects.toMatchObject({ code: 'private_data_missing' });
    expect(m.log).toEqual([KEY, KEY]);
  });
});
