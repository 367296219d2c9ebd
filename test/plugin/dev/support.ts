import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, vi } from 'vitest';
import { cli } from '../../support/cli.js';

/** Starts the command as a user would, on a free port. */
export async function startDev(cwd: string, args: string[], node = process.execPath) {
  const child = spawn(node, [cli, 'dev', ...args, '--port', '0'], { cwd });
  // The pipes close only when the process of the user's file has ended too.
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  const address = () => /http:\S+(?=\n)/.exec(output)?.[0];
  await vi.waitUntil(() => address() ?? child.exitCode !== null, { timeout: 60_000 });
  expect(child.exitCode, output).toBeNull();
  const url = new URL(address()!);
  async function ask(method: string, input: object = {}) {
    const response = await fetch(new URL(`/api/${method}${url.search}`, url), {
      method: 'POST',
      body: JSON.stringify(input),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  async function stop() {
    child.kill();
    await closed;
  }
  return { url, ask, stop };
}

export const MARKUP = '</pre></script><img src=x onerror=alert(1)><b>&amp;';

export const shop = `import { appendFileSync } from 'node:fs';
import { dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, dryRunCapable, DryRunOutcome, toolify, type ToolContext } from 'toolwright';

/**
 * Find an order.
 * @param id The number on the receipt.
 */
export const lookup = toolify((id: string) => {
  if (id === 'none') throw new Error('There is no such order.');
  return { id, total: 42 };
}, { permissions: ['read'] });

/** Pay back an order's total. */
export const refund = toolify(
  (order: { id: string; total: number }, key: string, method: 'card' | 'voucher', dryRun: boolean) => {
    if (dryRun) return new DryRunOutcome({ tool: 'refund', plans: [{ operation: 'pay', target: 'orders/' + order.id }] });
    appendFileSync('paid.txt', order.id + ' ' + method + '\\n');
    return 'Paid with ' + key;
  },
  { permissions: ['write'], destructive: true, use: [dependsOnTool(lookup, 'order'), dependsOnPrivateData('key', 'key'),
    dependsOnInterrupt('method', { prompt: 'Refund to?' }), dryRunCapable] },
);

/** Read what a customer wrote. */
export const review = toolify(() => '${MARKUP}', { untrusted: true });

/** Give back the arguments. */
export const echo = toolify(
  (tags: string[], size: 'S' | 'L', to: { kind: 'mail'; address: string } | { kind: 'shop'; floor: number },
    gift?: { note: string }, isUrgent?: boolean, coupon?: null | string, extra?: unknown) =>
    ({ tags, size, to, gift, isUrgent, coupon, extra }),
);

/** Credit an account. */
export const credit = toolify((amount: number) => 'Credited ' + amount, { permissions: ['write'], needsApproval: true });

/** Say who asks. */
export const whoami = toolify((context: ToolContext<{ user: string }>) => context.locals.user);

/** Ship, and die before that is recorded. */
export const ship = toolify((): string => process.exit(3), { permissions: ['write'] });

export const options = { tools: [lookup, refund, review, echo, credit, whoami, ship], privateData: { key: 'sk-live-4242' } };`;

/** Node's types are not linked into a test project. */
export const nodeTypes = `declare module 'node:fs' { export function appendFileSync(path: string, text: string): void; export function existsSync(path: string): boolean; }
declare const process: { exit(code: number): never };
declare function setTimeout(work: (value?: unknown) => void, ms: number): void;`;

export const agent = `import { Agent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { options } from './shop.js';
const model = scriptedModel([
  { text: 'One moment.', calls: [{ tool: 'refund', args: { order: { id: '9' } } }] },
  { text: 'Order 9 is refunded.' },
  ({ prompt }) => ({ text: 'I have seen ' + prompt.length + ' messages.' }),
]);
export default new Agent({ ...options, name: 'clerk', model, dialect: 'openai' });`;
