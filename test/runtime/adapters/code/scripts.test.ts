import { setMaxWorkers } from 'run';
import { Agent, memoryStore } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { scriptedModel } from 'toolwright/testing';
import { dynamicTool } from 'toolwright/dynamic';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { compile } from '../../../support/compile.js';
import { agentFor, approving, effects, lateOnes, outcomeOf, privateData, script } from './office.js';

describe('a script', () => {
  test('is TypeScript whose types are not checked, and the model sees only what it returns or logs', async () => {
    const { agent, model } = agentFor([
      `enum Size { Large = 49_800 }
       const rows: string = await tools.rows({ count: 500 });
       const late = rows.filter((row: any) => row.due >= Size.Large);
       await Promise.all(late.map(({ id }) => tools.mark({ text: String(id) })));
       console.log('late:', late.length);
       return new Set(late.map(({ id }) => id));`,
    ]);
    const reply = await agent.invoke('Go.');
    expect(reply.calls).toMatchObject([
      { tool: 'run_code', output: { result: [498, 499], logs: ['late: 2'] } },
    ]);
    expect(effects).toEqual(['mark 498', 'mark 499']);
    expect(model.requests[0].tools!.map(({ name }) => name)).toEqual(['run_code']);
    expect(JSON.stringify(model.requests[1].prompt)).not.toContain('"due"');
  });

  test.each([
    [`await tools.mark({ text: 'a' })`, '- mark({"text":"a"}): ok'],
    [`const unused = 1`, 'No call happened.'],
  ])('that returns nothing says what happened: %j', async (code, told) => {
    expect((await outcomeOf(code)).output).toContain(told);
  });

  test.each([
    'async () => tools.nap({ ms: 1 })',
    '// Sleep.\n(async () => { return await tools.nap({ ms: 1 }); })();',
    'async function main({ tools }) { return tools.nap({ ms: 1 }) }',
    'export default async function (tools: any): Promise<number> { return tools.nap({ ms: 1 }) }',
    'async function main() { return tools.nap({ ms: 1 }) }\nmain()',
    'const main = async () => tools.nap({ ms: 1 });\n\nawait main();\n',
    'async function main(tools) { return tools.nap({ ms: 1 }) }\r\n\r\n// Run it.\r\nmain(tools); // Go.\r\n// Done.',
    'async function main() { return tools.nap({ ms: 1 }) }\nmain().catch((error) => {\n  console.error(error);\n});',
    'const one = () => 1;\nexport async function main({ tools }) { return tools.nap({ ms: one() }) }',
    'const main = async () => tools.nap({ ms: 1 });',
    'let sum = 0;\nconst add = (n) => (sum += n);\nadd(2);\nfor (const n of [1, -2])\nadd(n);\nreturn sum',
    'function one() { return 1 }\nreturn tools.nap({ ms: one() })',
    '```ts\nreturn tools.nap({ ms: 1 });\n```\n',
    '```\r\nasync () => tools.nap({ ms: 1 })\r\n```',
  ])('in a function or a fence gives its result: %j', async (code) => {
    expect((await outcomeOf(code)).output).toBe(1);
  });

  test('that ends with the body of a loop runs all of the loop', async () => {
    await outcomeOf(
      `const mark = (text) => tools.mark({ text });\nfor (const text of ['a', 'b'])\nawait mark(text);`,
    );
    expect(effects).toEqual(['mark a', 'mark b']);
  });

  test('has a Date that works as the real one does', async () => {
    const code = `class Due extends Date { get day() { return this.getUTCDate(); } }
      return [new Due(Date.UTC(2020, 0, 5)).day, +new Due() === Date.now(), typeof Date(), new Date(2020, 0, 5).toLocaleDateString()]`;
    expect((await outcomeOf(code)).output).toEqual([5, true, 'string', '01/05/2020']);
  });

  test('is not charged for the results that it has dropped, but for those that it keeps', async () => {
    const code = (use: string) =>
      `const all = []; for (let at = 0; at < 40; at++) all.push((await tools.sheet())${use}); return all.length`;
    const limits = { memoryBytes: 2 ** 22, timeoutMs: 60_000 };
    expect((await outcomeOf(code('.length'), {}, limits)).output).toBe(40);
    expect((await outcomeOf(code(''), {}, limits)).error!.message).toContain('out of memory');
  });

  test.each([
    [1000, 'rows()', 3],
    [200, 'sheet()', 200_000],
  ])('may drop the results of %i calls of %s in little memory', async (count, call, length) => {
    const code = `await tools.mark({ text: 'a' });
      let sum = 0; for (let at = 1; at < ${count}; at++) sum += (await tools.${call}).length; return sum`;
    const limits = { memoryBytes: 2 ** 20, timeoutMs: 60_000 };
    expect((await outcomeOf(code, {}, limits)).output).toBe((count - 1) * length);
    expect(effects).toEqual(['mark a']);
  });

  test('whose time ends just as it makes a call is an error, and the call is not made', async () => {
    // The clock is then read only when the script calls.
    vi.useFakeTimers({ toFake: ['setInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const code = `for (let at = 0; at < 1e6; at++); await tools.mark({ text: 'a' })`;
    expect((await outcomeOf(code, {}, { timeoutMs: 1 })).error!.code).toBe('timeout');
    expect(effects).toEqual([]);
  });

  test('gets a long result whole, whatever its characters', async () => {
    const text = 'é😀"\\\0\ud800a'.repeat(9001);
    const echo = dynamicTool({
      name: 'echo',
      inputSchema: { type: 'object' },
      permissions: ['read'],
      execute: () => ({ text }),
    });
    const code = `return (await tools.echo()).text === ${JSON.stringify(text.slice(0, 8))}.repeat(9001)`;
    expect((await outcomeOf(code, { tools: [echo] })).output).toBe(true);
  });

  test('that waits for a tool gives its worker to another, and repeats no call', async () => {
    setMaxWorkers(1);
    onTestFinished(() => setMaxWorkers(undefined));
    let other;
    // The poll lasts until the other script has ended.
    const middleware = [
      async ({ tool }, next) => (tool === 'nap' && (other = await outcomeOf('return 2')), next()),
    ];
    const code = `await tools.mark({ text: 'a' }); return tools.nap({ ms: 1 })`;
    expect((await outcomeOf(code, { middleware })).output).toBe(1);
    expect([other.output, effects]).toEqual([2, ['mark a']]);
  });

  test('runs calls in parallel, within maxConcurrency', async () => {
    for (const [maxConcurrency, second] of [
      [2, 'call_start'],
      [1, 'call_end'],
    ]) {
      const types: string[] = [];
      const onEvent = ({ type, tool }) => tool === 'nap' && types.push(type);
      const code = `return Promise.all([tools.nap({ ms: 20 }), (async () => (await 0, tools.nap({ ms: 1 })))()])`;
      expect((await outcomeOf(code, { onEvent, maxConcurrency })).output).toEqual([20, 1]);
      expect(types[1]).toBe(second);
    }
  });

  test('gets each failure as an error with its code', async () => {
    const code = `const calls = [tools.fail(), tools.rows({ count: 'many' }), tools.nope(), tools.wipe({ id: 1 }), tools.run_code({ code: '1' })];
      return (await Promise.allSettled(calls)).map(({ reason }) => reason instanceof Error && reason.code);`;
    expect((await outcomeOf(code, { grants: ['read', 'write'] })).output).toEqual([
      'tool_failed',
      'invalid_arguments',
      'unknown_tool',
      'permission_denied',
      'permission_denied',
    ]);
    expect(effects).toEqual([]);
  });

  test('has nothing of the host', async () => {
    const code = `return [typeof process, typeof require, typeof fetch, typeof setTimeout, await import('node:fs').catch(() => 'none')]`;
    expect((await outcomeOf(code)).output).toEqual([...Array(4).fill('undefined'), 'none']);
  });

  test.each([
    ['while (true);', { timeoutMs: 500 }, 'timeout', 'took too long'],
    ['for (;;);', { timeoutMs: 100_000 }, 'timeout', 'took too long'],
    ['await new Promise(() => {});', { timeoutMs: 500 }, 'timeout', 'took too long'],
    [
      'const all = []; for (;;) all.push(new Array(1e5).fill(1));',
      { memoryBytes: 2 ** 23 },
      'limit_exceeded',
      'memory',
    ],
    ['for (;;) await tools.rows();', { maxCalls: 5 }, 'limit_exceeded', 'rows: ok, 4 times'],
    ['await tools.rows({ count: 1e5 });', { memoryBytes: 2 ** 21 }, 'limit_exceeded', 'memory'],
    ['for (;;) tools.rows();', { maxCalls: 5 }, 'limit_exceeded', 'too many calls'],
    ['const deep = () => deep() + 1; deep();', {}, 'tool_failed', 'stack'],
    [
      'let list = []; for (let n = 0; n < 2500; n++) list = [list]; return list;',
      {},
      'tool_failed',
      'nested',
    ],
    [`new Date(0).toLocaleTimeString('en', { timeZone: 'Asia/Tokyo' });`, {}, 'tool_failed', 'no time zones'],
    [`new Date(0).toLocaleDateString('en-US', { weekday: 'long' });`, {}, 'tool_failed', 'or locales'],
    [`new Date(0).toLocaleDateString('en-GB');`, {}, 'tool_failed', 'or locales'],
    ['const ring = []; ring.push(ring); throw ring;', {}, 'tool_failed', 'cannot be written'],
    ['\nnull.field;', {}, 'tool_failed', '(line 2)'],
    ['await tools.rows({ count: "many" });', {}, 'invalid_arguments', 'stopped at a call of rows'],
    ['[1].forEach(async () => await tools.fail());', {}, 'tool_failed', 'It broke.'],
    ['tools.fail(); return await tools.rows();', {}, 'tool_failed', 'It broke.'],
  ])('that goes on with %j ends as an error that lists its calls', async (rest, limits, code, words) => {
    const { error } = await outcomeOf(`await tools.mark({ text: 'a' }); ${rest}`, {}, limits);
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
    expect(error!.message).toContain('- mark({"text":"a"}): ok');
  });

  test.each([
    `(0.25).toLocaleString('en-US', { style: 'percent' })`,
    `\`\${(1234.5)?.toLocaleString('de')}\``,
    `'a10'.localeCompare(String('a9'), undefined, { numeric: true })`,
  ])('that asks for a locale, which would be ignored, runs nothing: %s', async (rest) => {
    const { error } = await outcomeOf(`await tools.mark({ text: 'a' }); return ${rest}`);
    expect(error!.message).toMatch(/no locales.*\nNo call happened/);
  });

  test('may compare without a locale, and quote code that has one', async () => {
    const code = `return [['b', 'a'].sort((a, b) => a.localeCompare(b.slice(0, 1)), ), "n.toLocaleString('de')"]`;
    expect((await outcomeOf(code)).output).toEqual([['a', 'b'], "n.toLocaleString('de')"]);
  });

  test('with a syntax error runs nothing', async () => {
    const { error } = await outcomeOf(`await tools.mark({ text: 'a' });\nconst = 1;`);
    expect(error!.message).toMatch(/SyntaxError.*line 2.*\nNo call happened/);
  });

  test('is not charged for the time that its calls take, and is replayed after a long one', async () => {
    const code = `await tools.mark({ text: 'a' }); return tools.nap({ ms: 5200 })`;
    expect((await outcomeOf(code, {}, { timeoutMs: 4000 })).output).toBe(5200);
    expect(effects).toEqual(['mark a']);
  });

  test('stops when its invocation is aborted', async () => {
    const abort = new AbortController();
    const onEvent = ({ type, tool }) => type === 'call_start' && tool === 'nap' && abort.abort();
    const { agent } = agentFor([
      `await tools.nap({ ms: 10 }).catch(() => {}); await tools.mark({ text: 'a' })`,
    ]);
    expect((await agent.invoke('Go.', { signal: abort.signal, onEvent })).stopReason).toBe('aborted');
    expect(effects).toEqual([]);
  });

  test('limits must be counts', () => {
    expect(() => codeMode({ maxCalls: 0 })).toThrow('maxCalls must be');
    expect(() => codeMode({ timeoutMs: Infinity })).toThrow('timeoutMs must be');
  });
});

describe('a pause', () => {
  test('is resumed by another agent, with the same clock and random numbers, and no call runs again', async () => {
    const store = memoryStore();
    const { agent } = agentFor(
      [
        `const text = [Math.random(), Date.now(), new Date().toISOString()].join();
         await tools.mark({ text });
         await Promise.all([tools.wipe({ id: 1 }), tools.wipe({ id: 2 })]);
         return [text, await tools.greet(), new Date() instanceof Date];`,
      ],
      { store },
    );
    const next = () => agentFor([], { store }).agent;
    const first = await agent.invoke('Go.');
    expect(first.interrupts).toMatchObject([{ tool: 'wipe', args: { id: 1 } }, { args: { id: 2 } }]);
    const second = await next().resume(first.id, approving(first));
    expect(second.interrupts).toMatchObject([{ prompt: 'Who?' }]);
    const last = await next().resume(first.id, { [second.interrupts[0].id]: 'Ann' });
    expect(last.calls[0].output).toEqual([effects[0].slice(5), 'Hello Ann', true]);
    expect(effects.slice(1)).toEqual(['wipe 1', 'wipe 2']);
  });

  test('that is declined throws in the script, and one that is cancelled runs nothing', async () => {
    const code = `return tools.wipe({ id: 1 }).catch(({ code }) => code)`;
    expect((await outcomeOf(code, { onInterrupt: () => false })).output).toBe('approval_denied');
    const { agent } = agentFor([code]);
    expect((await agent.cancel((await agent.invoke('Go.')).id)).calls[0].error!.code).toBe('aborted');
    expect(effects).toEqual([]);
  });

  test('stops a script that makes other calls when it is replayed', async () => {
    const { agent } = agentFor([
      `await tools.mark({ text: '' + globalThis.Math.random() }); await tools.wipe({ id: 1 })`,
    ]);
    const paused = await agent.invoke('Go.');
    expect((await agent.resume(paused.id, approving(paused))).calls[0].error!.message).toContain(
      'did not make the calls',
    );
    expect(effects).toHaveLength(2);
  });

  test('on a write in doubt lasts until the host settles it', async () => {
    const { agent } = agentFor([`return await tools.hang() + 1`]);
    const { id, stopReason, calls } = await agent.invoke('Go.');
    expect(stopReason).toBe('outcome_unknown');
    expect((await agent.settle(id, calls.at(-1)!.id, { output: 6 })).calls[0].output).toBe(7);
    expect(effects).toEqual(['hang']);
  });
});

describe('the thread shows the finished writes of a script', () => {
  const code = `await tools.mark({ text: 'a' + 1 }); await tools.nap({ ms: 1 }); await tools.wipe({ id: 1 });
    await tools.mark({ text: 'b' + 2 }); await tools.greet()`;
  const threadId = 'desk';

  test.each(['aborted', 'paused', 'paused again', 'cancelled'])('that is %s', async (how) => {
    const abort = new AbortController();
    const onEvent = ({ tool }) => how === 'aborted' && tool === 'nap' && abort.abort();
    const { agent, model } = agentFor([code]);
    const first = await agent.invoke('Go.', { threadId, onEvent, signal: abort.signal });
    if (how === 'cancelled') await agent.cancel(first.id);
    if (how === 'paused again') await agent.resume(first.id, approving(first));
    await agent.invoke('What happened?', { threadId });
    const told = JSON.stringify(model.requests.at(-1)!.prompt).replaceAll('\\', '');
    expect(told).toContain('- mark({"text":"a1"}): ok');
    for (const line of ['- wipe({"id":1})', '- mark({"text":"b2"}): ok'])
      expect(told.includes(line)).toBe(how === 'paused again');
  });

  test('also one that ends after its timeout', async () => {
    const { agent } = agentFor(['await tools.late()']);
    const told = async () =>
      JSON.stringify((await agent.store.readThread(threadId, 'messages:agent')).at(-1));
    await agent.invoke('Go.', { threadId });
    expect(await told()).toContain('- late({}): not finished');
    lateOnes.pop()();
    await vi.waitFor(async () => expect(await told()).toContain('- late({}): ok'));
  });
});

describe('the guards', () => {
  test('a script sees only what a model may, and cannot write a placeholder', async () => {
    const { output } = await outcomeOf(`const text = await tools.config();
      return [[...text].join(' '), await tools.mark({ text }).catch(({ code }) => code), await tools.brief(), await tools.pick(), await tools.keep()]`);
    expect(output[0].replaceAll(' ', '')).toBe('key={{private:key}}');
    expect(output.slice(1)).toEqual(['invalid_arguments', 'short', { withheld: true }, 13]);
    expect(JSON.stringify(output)).not.toContain(privateData.key);
  });

  test.each([
    [[`await tools.page(); await tools.mark({ text: 'a' })`]],
    [[`return (await tools.page()).length`, `await tools.mark({ text: 'a' })`]],
    [[`throw new Error(await tools.page())`, `await tools.mark({ text: 'a' })`]],
  ])('untrusted text makes a later write ask: %j', async (scripts) => {
    const { interrupts } = await agentFor(scripts).agent.invoke('Go.');
    expect(interrupts).toMatchObject([{ tool: 'mark', untrusted: ['page'] }]);
    expect(effects).toEqual([]);
  });

  test('the model that reads a tainted result is asked in its thread, also about a direct call', async () => {
    const model = scriptedModel([
      script('return tools.page()'),
      { text: 'Read.' },
      { calls: [{ tool: 'mark', args: { text: 'a' } }] },
    ]);
    const { agent } = agentFor([], { model });
    const { threadId } = await agent.invoke('Read.');
    expect((await agent.invoke('Write.', { threadId })).interrupts).toMatchObject([{ untrusted: ['page'] }]);
  });

  test('a dry run has no effect', async () => {
    const { agent } = agentFor([`await tools.rows(); await tools.mark({ text: 'a' })`]);
    expect((await agent.invoke('Go.', { dryRun: true })).calls[0].error!.code).toBe('dry_run_unsupported');
    expect(effects).toEqual([]);
  });

  test('edges hold in a script and from one script to the next', async () => {
    const { calls } = await agentFor([
      `const missing = await tools.publish().catch(({ code }) => code); await tools.draft({ text: 'a' }); return missing`,
      `const first = await tools.publish();
       const second = tools.draft({ text: 'b' });
       await second;
       return [first, await tools.publish().catch(({ code }) => code), await tools.publish({ use_results: [second.handle] })]`,
    ]).agent.invoke('Go.');
    expect(calls.map(({ output }) => output)).toEqual([
      'dependency_missing',
      ['published a', 'dependency_ambiguous', 'published b'],
    ]);
  });

  test('tools that need the model itself are listed directly, and refused in a script', async () => {
    const { module } = await compile(`
      import { dependsOnReevaluate, dependsOnTool, toolify } from 'toolwright';
      const look = toolify(() => 1);
      const act = toolify(() => 2, { use: [dependsOnReevaluate(look)] });
      const sum = toolify((of: number) => of);
      const finish = toolify((total: number) => total, { finalTool: true, use: [dependsOnTool(sum, 'total')] });
      export const tools = [look, act, sum, finish, toolify(function other() { return 3; })];`);
    const model = scriptedModel([
      script(
        `return Promise.all(['look', 'act', 'finish', 'other'].map((name) => tools[name]().catch(({ code }) => code)))`,
      ),
      { calls: [{ tool: 'sum', args: { of: 4 } }, { tool: 'finish' }] },
    ]);
    const reply = await new Agent({ model, tools: module.tools, offer: codeMode() }).invoke('Go.');
    expect(reply.calls[0].output).toEqual([...Array(3).fill('permission_denied'), 3]);
    expect(reply.result).toBe(4);
    expect(model.requests[0].tools!.map(({ name }) => name).slice(1)).toEqual([
      'run_code',
      'look',
      'act',
      'sum',
      'finish',
    ]);
  });
});
