import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Toolbox, type ToolboxOptions } from 'toolwright';
import { compile } from '../../support/compile.js';
import { repository } from '../../support/project.js';

export const SECRET = 'sk-live/payments+4242';

export const lookup = { tool: 'ORDERS_lookup', args: { id: '7' } };
export const quote = { tool: 'BILLING_quote', args: { reason: 'late', order: 'ORDERS_lookup#1' } };
export const refund = { tool: 'BILLING_refund', args: { quote: 'BILLING_quote#1' } };

/** The same refund, with the arguments of its producers in place of their handles. */
export const refundAtOnce = { ...refund, args: { quote: { reason: 'late', order: { id: '7' } } } };

/** Compiles examples/support-desk. The result opens a desk with a backend of its own. */
export async function compileDesk() {
  const folder = join(repository, 'examples/support-desk/src');
  const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
  const { module } = await compile({ ...Object.fromEntries(files), 'main.ts': `export * from './desk.js';` });
  return (options: ToolboxOptions = {}) => {
    const backend = new module.Backend();
    const tools = module.deskTools(backend);
    return { backend, box: new Toolbox({ tools, privateData: { paymentsKey: SECRET }, ...options }) };
  };
}
