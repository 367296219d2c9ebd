import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { generate, invalid, valid } from '../lib/generate.js';
import { interleaved, table, worker } from '../lib/measure.js';
import { bundle, ours, typia, zod } from '../lib/programs.js';

const json = JSON.stringify;
const path = (relative) => json(fileURLToPath(new URL(relative, import.meta.url)));
const must = (condition) => `if (!(${condition})) throw new Error('Wrong answer.');`;

function schemasOf(program) {
  const { tools } = JSON.parse(readFileSync(join(dirname(program), 'toolwright.manifest.json'), 'utf8'));
  return tools.map(({ inputSchema }) => inputSchema);
}

export async function start(rounds) {
  const args = json(valid(0));
  const program = await ours(
    'start',
    1000,
    `import { Toolbox } from 'toolwright';
    const box = new Toolbox({ tools });
    ${must(`box.tools.filter((tool) => tool.inputSchema.type).length === 1000 && (await box.call('F0_tool0', ${args})) === 'a1'`)}`,
  );
  const programs = {
    toolwright: program,
    'JSON.parse': await bundle(
      dirname(program),
      'floor',
      must(`JSON.parse(${json(json(schemasOf(program)))}).length === 1000`),
    ),
    typia: await typia(
      'start',
      1000,
      must(`tools.filter((tool) => tool.schema).length === 1000 && tools[0].validate(${args}).success`),
    ),
    zod: await zod(
      'start',
      1000,
      `import * as z from 'zod';\n${must(`tools.map((tool) => z.toJSONSchema(tool)).length === 1000 && tools[0].safeParse(${args}).success`)}`,
    ),
  };
  const results = interleaved(
    Object.fromEntries(Object.entries(programs).map(([name, file]) => [name, [worker('start'), file]])),
    rounds * 3,
  );
  table('Start, 1,000 schemas read and one call made (ms, MB)', results);
}

export async function validate(rounds) {
  // Each gives whether the value is valid, and for one that is not also works out why.
  const program = await ours(
    'validate',
    1,
    `import { readArguments } from ${path('../../dist/runtime/schema/arguments.js')};
    import { guardHelpers } from ${path('../../dist/runtime/schema/guard-helpers.js')};
    import { Rule } from ${path('../../dist/runtime/schema/rule.js')};
    const [record] = tools[0].constructor['~toolwright'].tools;
    const [guard, rule] = [record.guard(guardHelpers), new Rule(JSON.parse(record.data).entry.inputSchema)];
    export default (value) => guard(value) || readArguments(rule, value).ok;`,
  );
  const programs = {
    toolwright: program,
    ajv: await bundle(
      dirname(program),
      'ajv',
      `import { Ajv2020 } from 'ajv/dist/2020.js';\nexport default new Ajv2020().compile(${json(schemasOf(program)[0])});`,
    ),
    typia: await typia(
      'validate',
      1,
      'const { validate } = tools[0];\nexport default (value) => validate(value).success;',
    ),
    zod: await zod('validate', 1, 'export default (value) => tools[0].safeParse(value).success;'),
  };
  const samples = json({ valid: [valid(0), { ...valid(0), note0: 'n' }], invalid: invalid(0) });
  const results = interleaved(
    Object.fromEntries(
      Object.entries(programs).map(([name, file]) => [name, [worker('validate'), file, samples]]),
    ),
    rounds,
  );
  const rows = Object.fromEntries(
    Object.entries(results).map(([name, figures]) => [
      name,
      { valid: figures.valid, invalid: figures.invalid },
    ]),
  );
  table('One validation (ns)', rows);
}

export async function calls(rounds) {
  const agent = (count) =>
    ours(
      'calls',
      count,
      `import { Agent } from 'toolwright';
      export default (model, maxSteps) => {
        const agent = new Agent({ name: 'bench', model, tools, maxSteps });
        return async () => (await agent.invoke('Go.')).calls.filter(({ output }) => output === 'a1').length;
      };`,
    );
  const [ten, thousand] = [await agent(10), await agent(1000)];
  const peer = await bundle(
    generate('types', 10),
    'calls',
    `import { generateText, jsonSchema, stepCountIs, tool } from 'ai';
    const tools = Object.fromEntries(${json(schemasOf(ten))}.map((schema, n) =>
      ['F0_tool' + n, tool({ description: 'Tool ' + n, inputSchema: jsonSchema(schema), execute: async ({ id }) => id })]));
    export default (model, maxSteps) => async () => {
      const { steps } = await generateText({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(maxSteps) });
      return steps.flatMap((step) => step.toolResults).filter(({ output }) => output === 'a1').length;
    };`,
    { packages: 'external' },
  );
  const run = (file, steps, width, repeats) => [worker('calls'), file, json(valid(0)), steps, width, repeats];
  const results = interleaved(
    {
      'toolwright, 10 tools': run(ten, 20, 1, 1000),
      'toolwright, 1,000 tools': run(thousand, 20, 1, 1000),
      'ai, 10 tools': run(peer, 20, 1, 1000),
      'toolwright, 1,000 at once': run(ten, 1, 1000, 20),
      'toolwright, 10,000 at once': run(ten, 1, 10_000, 2),
    },
    rounds,
  );
  const cost = Object.fromEntries(Object.entries(results).map(([name, { perCall }]) => [name, perCall]));
  table(
    'Overhead per agent tool call (µs)',
    Object.fromEntries(Object.entries(cost).map(([name, perCall]) => [name, { perCall }])),
  );
  console.log(
    `  1,000 tools against 10: ${(cost['toolwright, 1,000 tools'] / cost['toolwright, 10 tools']).toPrecision(3)}`,
  );
  console.log(
    `  per call, 10,000 at once against 1,000: ${(cost['toolwright, 10,000 at once'] / cost['toolwright, 1,000 at once']).toPrecision(3)}`,
  );
}

export async function size() {
  const options = { platform: 'browser' };
  const kilobytes = (file) => ({ gzip: gzipSync(readFileSync(file)).length / 1000 });
  const rows = {
    Toolbox: kilobytes(
      await ours(
        'size',
        1,
        "import { Toolbox } from 'toolwright';\nexport default new Toolbox({ tools });",
        options,
      ),
    ),
    // An external package may bring edges, so their code stays.
    'Toolbox with edges': kilobytes(
      await ours('size', 1, "import { Toolbox } from 'toolwright';\nexport default new Toolbox({ tools });", {
        ...options,
        external: ['other'],
      }),
    ),
    Agent: kilobytes(
      await ours(
        'size',
        1,
        "import { Agent } from 'toolwright';\nexport default (model) => new Agent({ name: 'a', model, tools });",
        options,
      ),
    ),
    'ai with zod': kilobytes(
      await zod(
        'size',
        1,
        "import { generateText, tool } from 'ai';\nexport default (model) => generateText({ model, prompt: '', tools: { a: tool({ inputSchema: tools[0] }) } });",
        options,
      ),
    ),
  };
  table('One-tool bundle, minified (kB)', rows);
}
