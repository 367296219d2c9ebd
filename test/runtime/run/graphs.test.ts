// These graphs are too many and too large to compile, so their records are written out as the compiler would.

import { inspect } from 'node:util';
import fc from 'fast-check';
import { Toolbox } from 'toolwright';
import { expect, it } from 'vitest';
import { calls, idle, recordOf, serialisingStore } from '../support.js';

const SECRET = 'tok/3n+value';

const tool = (name: string, dependencies, body, { destructive = false, writes = false } = {}) =>
  recordOf(name, dependencies, body, { destructive, permissions: [writes ? 'write' : 'read'] });

const edge = fc.record({
  kind: fc.constantFrom('tool', 'tool', 'awaitFor', 'reevaluate'),
  back: fc.nat(),
  instanceControl: fc.constantFrom('each', 'all'),
});
const rarely = fc.constantFrom(true, false, false, false, false);
const scenario = fc.record({
  nodes: fc.array(
    fc.record({
      edges: fc.array(edge, { maxLength: 2 }),
      delay: fc.nat(3),
      fails: rarely,
      asks: rarely,
      destructive: rarely,
      writes: rarely,
    }),
    { minLength: 1, maxLength: 7 },
  ),
  turns: fc.array(fc.array(fc.nat(), { minLength: 1, maxLength: 8 }), { minLength: 1, maxLength: 3 }),
  abortAtEvent: fc.option(fc.nat(20), { freq: 2 }),
  maxConcurrency: fc.constantFrom(1, 2, Infinity),
  durable: fc.boolean(),
});

it('keeps its promises over random graphs, failures, delays, pauses and aborts', async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(
    scenario,
    async ({ nodes, turns, abortAtEvent, maxConcurrency, durable }) => {
      const entered: string[] = [];
      const succeeded = new Set<string>();
      const faults: string[] = [];
      const tools = nodes.map((node, index) => {
        const name = `t${index}`;
        const targets = new Map(index === 0 ? [] : node.edges.map((one) => [`t${one.back % index}`, one]));
        const edges = [...targets].map(([target, { kind, instanceControl }]) =>
          kind === 'tool'
            ? { kind, tool: target, arg: target, resultScope: 'invocation' }
            : { kind, tool: target, timing: 'after', instanceControl },
        );
        const question = node.asks
          ? [{ kind: 'interrupt', arg: 'go', prompt: 'Go?', inputType: 'boolean' }]
          : [];
        const body = async (key, ...rest) => {
          entered.push(rest.at(-1).idempotencyKey);
          for (const target of targets.keys())
            if (!succeeded.has(target)) faults.push(`${name} ran before ${target}`);
          for (const input of rest.slice(0, edges.filter((one) => one.arg).length)) {
            if (input[SECRET] !== btoa(SECRET)) faults.push(`${name} got a redacted input`);
          }
          for (let tick = 0; tick < node.delay; tick++) await idle();
          if (node.fails) throw new Error(`bad ${encodeURIComponent(key)}`, { cause: key });
          succeeded.add(name);
          return { [key]: btoa(key) };
        };
        return tool(
          name,
          [{ kind: 'privateData', arg: 'key', key: 'key' }, ...edges, ...question],
          body,
          node,
        );
      });

      const { store, written } = serialisingStore();
      const controller = new AbortController();
      const { signal } = controller;
      const events = [];
      const onEvent = (event) => events.push(event) === abortAtEvent && controller.abort();
      const options = { tools, privateData: { key: SECRET }, maxConcurrency, onEvent };
      const box = new Toolbox({ ...options, store: durable ? store : undefined });
      const invocation = box.begin({ signal });
      const outcomes = [];
      const ids: string[] = [];
      for (const turn of turns) {
        let outcome = await invocation.run(calls(...turn.map((pick) => `t${pick % nodes.length}`)));
        while (outcome.status === 'paused') {
          outcomes.push(outcome);
          const answer = { [outcome.interrupts[0].id]: true };
          const racers = [box, new Toolbox({ ...options, store: box.store })];
          if (outcomes.length % 2) racers.reverse();
          [outcome] = await Promise.all(
            racers.map((racer) => racer.resume(invocation.id, answer, { signal })),
          );
        }
        outcomes.push(outcome);
        for (const call of outcome.calls) {
          expect(['ok', 'error']).toContain(call.status);
          seen.add(call.error?.code ?? call.status);
          ids.push(call.id);
        }
      }

      // A write that was aborted while it ran ends a little later.
      for (let tick = 0; tick < 4; tick++) await idle();
      const ends: string[] = events.filter((event) => event.type === 'call_end').map((event) => event.callId);
      expect(faults).toEqual([]);
      expect(new Set(entered).size).toBe(entered.length);
      expect(ends.sort()).toEqual(ids.sort());
      expect(await box.store.waiting()).toEqual([]);
      const everything = inspect([outcomes, events, written], {
        depth: null,
        maxArrayLength: null,
        maxStringLength: null,
      });
      for (const form of [SECRET, btoa(SECRET), encodeURIComponent(SECRET)])
        expect(everything).not.toContain(form);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 300 });
  expect([...seen]).toEqual(
    expect.arrayContaining([
      'ok',
      'tool_failed',
      'aborted',
      'dependency_failed',
      'await_pending',
      'reevaluate_required',
    ]),
  );
});

it.each([
  ['succeeds', (n = 0) => n + 1, { output: 10_000 }],
  ['fails at its start', () => JSON.parse(''), { error: { code: 'dependency_failed' } }],
])('overflows no stack on a chain of 10,000 calls that %s', async (_, step, last) => {
  const tools = Array.from({ length: 10_000 }, (_, index) =>
    index === 0
      ? tool('t0', [], () => step())
      : tool(
          `t${index}`,
          [{ kind: 'tool', tool: `t${index - 1}`, arg: 'n', resultScope: 'invocation' }],
          step,
        ),
  );
  const outcome = await new Toolbox({ tools: tools.reverse() }).run(calls('t9999'));
  expect(outcome.calls).toHaveLength(10_000);
  expect(outcome.calls[0]).toMatchObject(last);
});

it('pairs 10,000 parallel calls with 10,000 others', async () => {
  const order = { kind: 'awaitFor', tool: 'first', timing: 'after', instanceControl: 'each' };
  const box = new Toolbox({
    tools: [tool('first', [], () => 1), tool('second', [order], () => 2)],
    maxConcurrency: 8,
  });
  const outcome = await box.run(['second', 'first'].flatMap((name) => Array(10_000).fill({ tool: name })));
  expect(outcome.status).toBe('completed');
});
