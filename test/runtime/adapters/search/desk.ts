import { dynamicTool } from 'toolwright/dynamic';
import { compile } from '../../../support/compile.js';

const { module } = await compile(`
  import { dependsOnReevaluate, dependsOnTool, toolify } from 'toolwright';

  export const log: string[] = [];
  /** Say who is signed in. */
  export const whoami = toolify(() => ({ user: 'ada' }));
  /** Look up a purchase. */
  export const findOrder = toolify((id: string, me: { user: string }) => ({ id, total: 42 }), {
    use: [dependsOnTool(whoami, 'me')] });
  /** Give the money back. */
  export const refund = toolify((order: { id: string }) => (log.push('refund'), 'refunded ' + order.id), {
    permissions: ['write'], destructive: true, use: [dependsOnTool(findOrder, 'order')] });
  /** Erase the payroll. */
  export const wipePayroll = toolify(() => 'wiped', { permissions: ['write'] });
  /** Tell how the payroll went. */
  export const payrollReport = toolify((state: string) => state, { use: [dependsOnTool(wipePayroll, 'state')] });
  /** Tell the forecast. */
  export const weather = toolify((city: string) => ({ humidity: 80 }));
  /** Hand in the answer. */
  export const handIn = toolify((text: string) => text, { finalTool: true });
  /** Pack an umbrella. */
  export const pack = toolify(() => 'packed', { use: [dependsOnReevaluate(weather)] });
`);

export const desk = module;

export const filler = (name: string, description = '', more = {}) =>
  dynamicTool({
    name,
    description,
    inputSchema: { type: 'object' },
    permissions: ['read'],
    execute: () => name,
    ...more,
  });

const names = 'weather whoami findOrder refund wipePayroll payrollReport'.split(' ');

/** More than OpenAI takes in one request. */
export const tools = [
  ...names.map((name) => desk[name]),
  ...Array.from({ length: 200 }, (_, at) => filler(`gadget_${at}`, 'Turn a gadget.')),
];

export const REFUND = ['refund', 'findOrder', 'whoami'];

export const namesOf = (list: readonly { name: string }[] = []) => list.map(({ name }) => name);
