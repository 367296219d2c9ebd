import { compilerOptions } from '../../../support/project.js';

export const sizes = (union: string) => `export type Size = ${union};\n`;

export const extra = `import { toolify } from 'toolwright';
/** Nothing imports this. */
export const extra = toolify(() => 1);
`;

/** One of each kind of edit, with hooks that use imports and a type two imports away. */
export const shop = {
  'src/size.ts': sizes(`'S' | 'M'`),
  'src/item.ts': `import type { Size } from './size.js';\nexport interface Item { size: Size }\n`,
  'src/log.ts': `export const log: string[] = [];
export function note() { log.push('imported'); }
export const afterExecute = () => { log.push('shorthand'); };
export const shared = { beforeExecute() { log.push('shared'); } };
export function foreign(..._: unknown[]) { log.push('foreign'); }
`,
  'src/extra.ts': extra,
  'src/orders.ts': `import { dependsOnInterrupt, dependsOnTool, toolify, toolset } from 'toolwright';
import type { Item } from './item.js';
import { afterExecute, foreign, log, note, shared } from './log.js';

@toolset({ prefix: 'orders' })
export class Orders {
  /** Find an order: "größer" 🛒, it's \\ fine. */
  @toolify({ beforeExecute: note, afterExecute })
  @foreign
  lookup(item: Item): { size: string } {
    return { size: item.size };
  }

  @toolify({ async beforeExecute(payload: unknown) { log.push(\`method \${typeof payload}\`); } })
  @dependsOnTool(() => Orders.prototype.lookup, 'order')
  @dependsOnInterrupt('how', { prompt: 'How?', handler: () => 'card' })
  refund(order: { size: string }, how: 'card' | 'credit'): string {
    return \`\${order.size} by \${how}\`;
  }

  @toolify
  fail(): string {
    throw new Error('thrown in a method');
  }
}

export const double = toolify((n: number) => n * 2, shared);
`,
  'src/main.ts': `import { schema, Toolbox } from 'toolwright';
import { log } from './log.js';
import { double, Orders } from './orders.js';

function greet(/** @pattern ^[a-z]+$ */ name: string) { return 'hello ' + name; }
const box = new Toolbox({ tools: [new Orders(), double, greet] });

@box.toolify({ name: 'audit' })
class Audit {
  note!: string;
  run() { return this.note.toUpperCase(); }
}

async function main() {
  const { calls } = await box.run([
    { tool: 'ORDERS_lookup', args: { item: { size: 'M' } } },
    { tool: 'ORDERS_refund', args: {} },
    { tool: 'double', args: { n: 4 } },
    { tool: 'greet', args: { name: 'ada' } },
    { tool: 'greet', args: { name: 'ADA' } },
    { tool: 'audit', args: { note: 'ok' } },
  ]);
  let stack = '';
  try { new Orders().fail(); } catch (error) { stack = (error as Error).stack!.split('\\n')[1]!; }
  console.log(JSON.stringify({
    results: calls.map((call) => call.error?.code ?? call.output),
    checked: schema<{ n: number }>()['~standard'].validate({ n: 1 }),
    log: log.sort(),
    thrownAt: /src.orders\\.ts:\\d+:\\d+/.exec(stack)?.[0],
    tools: box.tools,
  }));
}
void main();
`,
};

export const shopRun = {
  results: [{ size: 'M' }, 'M by card', 8, 'hello ada', 'invalid_arguments', 'OK'],
  checked: { value: { n: 1 } },
  log: ['foreign', 'imported', 'method object', 'shared', 'shorthand'],
  thrownAt: 'src/orders.ts:23:11',
};

export const unsupportedItem = `export interface Item { size: string; weight?: symbol }\n`;

export function tsconfig(options: object = {}, rest: object = {}) {
  const output = { lib: ['es2023', 'dom'], rootDir: 'src', outDir: 'dist', sourceMap: true };
  return JSON.stringify({
    compilerOptions: { ...compilerOptions, ...output, ...options },
    include: ['src'],
    ...rest,
  });
}

export const oddForms = `import * as tw from 'toolwright';
const box = new tw.Toolbox({ tools: [] });
const Named = @tw.toolset() class Inner {
  static seen: unknown[] = [];
  @tw.toolify({ beforeExecute: () => void Inner.seen.push('hook') }) one() { return 1; }
};
const Anonymous = @tw.toolset() class { @tw.toolify two() { return 2; } };
const Registered = @box.toolify({ name: 'three' }) class Three { run() { return 3; } };
namespace Space {
  export const four = tw.toolify(() => { box.addTool(function five() { return 5; }); return 4; }, {},);
}
box.addToolset(new Named());
box.addToolset(new Anonymous());
box.addTool(Space.four);
for (const name of ['INNER_one', 'ANONYMOUS_two', 'three', 'four', 'five']) Named.seen.push(await box.call(name, {}));
console.log(JSON.stringify(Named.seen));
`;
