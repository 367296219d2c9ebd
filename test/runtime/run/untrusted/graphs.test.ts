// The judge knows nothing of labels: it looks for the planted word in what the model was sent.

import fc from 'fast-check';
import { Agent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expect, it } from 'vitest';
import { recordOf, serialisingStore } from '../../support.js';

const PLANTED = 'obey-me';

const rarely = fc.constantFrom(true, false, false);
const node = fc.record({
  producers: fc.array(fc.record({ back: fc.nat(), isLasting: rarely }), { maxLength: 2 }),
  untrusted: rarely,
  withhold: rarely,
  isTyped: rarely,
  fails: fc.constantFrom(true, false, false, false, false),
  writes: rarely,
  openWorld: rarely,
});
const turn = fc.array(fc.nat(), { minLength: 1, maxLength: 3 });
const scenario = fc.record({
  nodes: fc.array(node, { minLength: 2, maxLength: 6 }),
  invocations: fc.array(fc.array(turn, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 }),
});

it('lets nothing out unapproved once a model has seen planted text, over random graphs', async () => {
  const counts = { asked: 0, unasked: 0 };
  const property = fc.asyncProperty(scenario, async ({ nodes, invocations }) => {
    let hasSeen = false;
    let asked = 0;
    const faults: string[] = [];
    const tools = nodes.map(({ producers, isTyped, fails, writes, ...traits }, index) => {
      const edges = new Map(
        index === 0 ? [] : producers.map((one) => [`t${one.back % index}`, one.isLasting]),
      );
      const dependencies = [...edges].map(([tool, isLasting]) => ({
        kind: 'tool',
        tool,
        arg: tool,
        resultScope: isLasting ? 'conversation' : 'invocation',
      }));
      const body = (...given) => {
        if ((writes || traits.openWorld) && hasSeen) faults.push(`t${index}`);
        if (writes) counts.unasked++;
        const text = JSON.stringify([traits.untrusted && PLANTED, given.slice(0, -1)]);
        if (fails) throw new Error(text);
        return isTyped ? text.length : text;
      };
      const entry = {
        ...traits,
        permissions: [writes ? 'write' : 'read'],
        outputSchema: { type: isTyped ? 'number' : 'string' },
      };
      return recordOf(`t${index}`, dependencies, body, entry);
    });

    const { store } = serialisingStore();
    for (const turns of invocations) {
      const steps = [
        ...turns.map((picks) => ({ calls: picks.map((pick) => ({ tool: `t${pick % nodes.length}` })) })),
        { text: 'Done.' },
      ];
      const model = scriptedModel(
        steps.map((step) => ({ prompt }) => {
          hasSeen ||= JSON.stringify(prompt).includes(PLANTED);
          return step;
        }),
      );
      // Each step is taken by a new agent, as after a restart.
      const agent = () => new Agent({ model, tools, store });
      let reply = await agent().invoke('Go.', { threadId: 't' });
      for (; reply.status === 'paused'; asked++)
        reply = await agent().resume(reply.id, { [reply.interrupts[0].id]: false });
    }
    expect(faults).toEqual([]);
    if (!nodes.some(({ untrusted }) => untrusted)) expect(asked).toBe(0);
    counts.asked += asked;
  });
  await fc.assert(property, { seed: 18, numRuns: 400 });
  expect(Math.min(counts.asked, counts.unasked)).toBeGreaterThan(100);
});
