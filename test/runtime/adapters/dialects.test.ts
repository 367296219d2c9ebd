import { Toolbox } from 'toolwright';
import { describe, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { aiDrivers } from './drivers/ai.js';
import { langChainDrivers } from './drivers/langchain.js';
import { openAiAgentsDrivers } from './drivers/openai-agents.js';

const { module: m } = await compile({
  'main.ts': `
    import { dependsOnTool, toolify, toolset } from 'toolwright';
    @toolset({ prefix: '9' })
    export class Rows {
      @toolify({ name: '1st' })
      find($top: number) { return { top: $top }; }

      @toolify({ name: '2nd', permissions: ['write'], destructive: true })
      @dependsOnTool(() => Rows.prototype.find, 'found')
      drop(found: { top: number }, filter: { $and: number }) { return [found.top, filter]; }
    }
    export const patch = toolify((row: Partial<{ owner: string | null; note: string | null }>) => row);`,
});
const person = { answer: () => '', approve: () => true };

describe.each(Object.entries({ ...aiDrivers, ...openAiAgentsDrivers, ...langChainDrivers }))(
  '%s',
  (_name, drive) => {
    test.each(['anthropic', 'gemini'])(
      "maps %s's aliases back, in a producer's arguments and an approval too",
      async (target) => {
        const job = { box: new Toolbox({ tools: [new m.Rows()] }), person, options: { target } };
        const [find, drop] = (await drive({ ...job, steps: [] })).tools;
        const [top] = find.inputSchema.required;
        const [and] = drop.inputSchema.properties.filter.required;
        for (const name of target === 'gemini' ? [find.name, drop.name] : [top, and])
          expect(name).toMatch(/^_\w+$/);
        const steps = [
          [{ tool: find.name, args: { [top]: 3 } }],
          [{ tool: drop.name, args: { filter: { [and]: 4 }, found: { [top]: 3 } } }],
        ];
        expect(JSON.parse((await drive({ ...job, steps })).results[1])).toEqual([3, { $and: 4 }]);
      },
    );

    test('keeps absent and null apart for openai', async () => {
      const steps = [[{ tool: 'patch', args: { row: { note: null } } }]];
      const box = new Toolbox({ tools: [m.patch] });
      const { tools, results } = await drive({ box, person, steps, options: { target: 'openai' } });
      expect([tools[0].inputSchema.properties.row.required, results]).toEqual([[], ['{"note":null}']]);
    });
  },
);
