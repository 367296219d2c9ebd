import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { compilerOptions, createProject, scratchFolder } from '../../support/project.js';

export const speeds = (...values: string[]) =>
  `export type Speed = ${values.map((one) => `'${one}'`).join(' | ')};\n`;

export const tool = (name: string, parameters = '') =>
  `import { toolify } from 'toolwright';\n/** A tool. */\nexport const ${name} = toolify((${parameters}) => 1);\n`;

/** One tool, whose parameter's type is two type-only imports away, and one that nothing imports. */
export function smallProject(files: Record<string, string> = {}, packages: string[] = []) {
  return createProject(
    {
      'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }),
      'src/speed.ts': speeds('slow'),
      'src/parcel.ts': `import type { Speed } from './speed.js';\nexport interface Parcel { speed: Speed }\n`,
      'src/ship.ts': `import { toolify, toolset } from 'toolwright';
import type { Parcel } from './parcel.js';

@toolset()
export class Shipping {
  /** Ship a parcel. */
  @toolify
  ship(parcel: Parcel) {
    if (!parcel) throw new Error('No parcel');
    return parcel.speed;
  }
}
`,
      'src/spare.ts': tool('spare'),
      'src/main.ts': `import { Toolbox } from 'toolwright';
import { Shipping } from './ship.js';
export { Shipping };
export const box = new Toolbox({ tools: [new Shipping()] });
`,
      ...files,
    },
    packages,
  );
}

const windows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

const ORDERS = `// Заказы 📦
import { dependsOnPrivateData, dependsOnTool, toolify, toolset } from 'toolwright';
import { CURRENCY, type Order } from '@domain/order.js';
import type { Reason } from 'domain/reason.js';
import type { Money } from 'money';

export const log: string[] = [];
const shared = { afterExecute: () => void log.push('spread') };

@toolset({ prefix: 'orders' })
export class Orders {
  /** Trouver une commande, s’il y en a une 📦. */
  @toolify({ ...shared, beforeExecute: () => void log.push('inline') })
  lookup(id: string): Order {
    return { id, currency: CURRENCY };
  }

  /** Refund. */
  @toolify({
    beforeExecute() {
      log.push('shorthand');
    },
  })
  @dependsOnTool(() => Orders.prototype.lookup, 'order')
  @dependsOnPrivateData('key', 'key')
  refund(reason: Reason, amount: Money, order: Order, key: string) {
    return [reason, amount.cents, order.id, order.currency, key.length].join();
  }

  /** Fail. */
  @toolify
  fail(): never {
    throw new Error('Échec');
  }
}
`;

export const FAILING_LINE = ORDERS.split('\n').findIndex((line) => line.includes('Échec')) + 1;

const MAIN = `import { Toolbox } from 'toolwright';
import { convert } from 'money';
import { badge } from './badge.js';
import { count } from './count.mjs';
import { log, Orders } from './my orders.js';

export async function main() {
  const box = new Toolbox({ tools: [new Orders(), badge, count, convert], privateData: { key: 'secret' } });
  const found = await box.call('ORDERS_lookup', { id: '7' });
  let stack = '';
  try {
    new Orders().fail();
  } catch (error) {
    stack = (error as Error).stack!;
  }
  const results = [found, await box.call('badge', { text: 'é' }), await box.call('count', { items: ['a'] })];
  await box.run([{ tool: 'ORDERS_lookup', args: { id: '7' } }, { tool: 'ORDERS_refund', args: { reason: 'late', amount: { cents: 5 } } }]);
  return { results, log, stack, tools: box.tools };
}
`;

/** What real projects have, all at once. */
export function awkwardProject() {
  const made = createProject({
    'tsconfig.json': windows(
      `{\n  // Solution style\n  "files": [],\n  "references": [{ "path": "./tsconfig.app.json" },],\n}\n`,
    ),
    'config/strict.json': '{ "compilerOptions": { "strict": true, "skipLibCheck": true } }',
    'config/old.json': JSON.stringify({
      compilerOptions: {
        target: 'es2022',
        module: 'esnext',
        moduleResolution: 'node',
        baseUrl: '../src',
        paths: { '@domain/*': ['domain/*'] },
      },
    }),
    'tsconfig.app.json': JSON.stringify({
      extends: ['./config/strict.json', './config/old'],
      compilerOptions: {
        composite: true,
        jsx: 'react',
        jsxFactory: 'h',
        suppressImplicitAnyIndexErrors: false,
      },
      include: ['src'],
    }),
    'src/domain/order.ts': `export const CURRENCY = '€';\nexport interface Order { id: string; currency: string }\n`,
    'src/domain/reason.ts': windows(`export type Reason = 'late' | 'cassé';\n`),
    'src/my orders.ts': windows(ORDERS),
    'src/badge.tsx': `/** @jsx h */
import { toolify } from 'toolwright';
const h = (tag: string, _props: unknown, text: string) => \`<\${tag}>\${text}\`;
/** Draw a badge. */
export const badge = toolify((text: string): string => <b>{text}</b>);
`,
    'src/count.mts': `import { toolify } from 'toolwright';\n/** Count. */\nexport const count = toolify(function count(items: string[]) { return items.length; });\n`,
    'src/main.ts': MAIN,
    // A workspace package that is used as source, and finds its own dependency as pnpm lays it out.
    'packages/money/package.json': '{ "name": "money", "type": "module", "exports": "./index.ts" }',
    'packages/money/index.ts': `import { toolify } from 'toolwright';
import type { Cents } from 'units';
export interface Money { cents: Cents }
/** Convert. */
export const convert = toolify((amount: Money) => amount.cents / 100);
`,
    'node_modules/.pnpm/units@1.0.0/node_modules/units/package.json':
      '{ "name": "units", "types": "index.d.ts" }',
    'node_modules/.pnpm/units@1.0.0/node_modules/units/index.d.ts': 'export type Cents = number;\n',
  });
  const root = join(scratchFolder(), 'mon café (2)');
  renameSync(made, root);
  symlinkSync(join(root, 'packages/money'), join(root, 'node_modules/money'), 'junction');
  mkdirSync(join(root, 'packages/money/node_modules'));
  symlinkSync(
    join(root, 'node_modules/.pnpm/units@1.0.0/node_modules/units'),
    join(root, 'packages/money/node_modules/units'),
    'junction',
  );
  return root;
}

const DECORATORS = {
  standard: `function loud(method: any, _context: unknown): any {
  return function (this: unknown, ...args: unknown[]) { return method.apply(this, args).toUpperCase(); };
}
function named(_target: unknown, context: ClassDecoratorContext) { seen.push(context.kind); }`,
  legacy: `function loud(_prototype: unknown, _key: string, descriptor: PropertyDescriptor) {
  const method = descriptor.value;
  descriptor.value = function (...args: unknown[]) { return method.apply(this, args).toUpperCase(); };
}
function named(target: Function, context?: undefined) { seen.push(context ?? (typeof target === 'function' ? 'class' : '')); }`,
};

export const DECORATED_OUTPUT = '[["class"],"HELLO ADA","BYE ADA"]\n';

/** A toolset that has another library's decorators too, above and below ours. It prints `DECORATED_OUTPUT`. */
export function decoratedProject(mode: keyof typeof DECORATORS) {
  return createProject({
    'tsconfig.json': JSON.stringify({
      compilerOptions: { ...compilerOptions, experimentalDecorators: mode === 'legacy' },
      include: ['src'],
    }),
    'src/main.ts': `import { Toolbox, toolify, toolset } from 'toolwright';
const seen: string[] = [];
${DECORATORS[mode]}
@named
@toolset()
class Greeter {
  /** Greet. */
  @loud @toolify
  hello(name: string) { return 'hello ' + name; }
  /** Part. */
  @toolify @loud
  bye(name: string) { return 'bye ' + name; }
}
const box = new Toolbox({ tools: [new Greeter()] });
console.log(JSON.stringify([seen, await box.call('GREETER_hello', { name: 'Ada' }), await box.call('GREETER_bye', { name: 'Ada' })]));
`,
  });
}
