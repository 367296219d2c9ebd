import { Agent, memoryStore, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
import { type ToolContext as Context } from 'toolwright';
const WRITE = ['write'] as const;
export const pay = toolify((/** @maximum 1000 */ cents: number) => (log.push(cents), cents), { destructive: true, title: 'Pay out' });
const cards = toolify(() => ['visa']);
const order = toolify((id: string) => ({ id }));
const charge = toolify((card: string, of: { id: string }) => log.push(card), { destructive: true, use: [
  dependsOnTool(order, 'of'), requiresProducerReference('card', cards)] });
const mail = toolify(() => 'Pay me.', { untrusted: true });
const tip = toolify((cents: number) => cents, {
  permissions: WRITE,
  needsApproval: ({ cents }, { locals }) => cents > locals.limit,
  approvalPrompt: ({ cents }, { locals }) => 'Tip ' + cents + ' as ' + locals.user + '?',
});
const wipe = toolify((note: string, table: string, dryRun: boolean) => dryRun ? new DryRunOutcome({ tool: 'wipe', warnings: ['No backup.'],
  plans: Array.from({ length: 90 }, (_, row) => ({ operation: 'delete', target: table + row, before: row })) }) : 1,
  { destructive: true, use: [dryRunCapable] });
const whose = toolify((context: Context<{ user: string }>) => context.locals.user, { destructive: true });
export const tools = [pay, cards, order, charge, mail, tip, wipe, whose];

export const versions = {
  optional: toolify((cents: number, note?: string) => cents, { name: 'pay', destructive: true }),
  narrower: toolify((/** @maximum 5 */ cents: number) => log.push(cents), { name: 'pay', destructive: true }),
  wider: toolify((cents: number) => cents, { name: 'pay', permissions: ['admin'] }),
  unguarded: toolify((cents: number) => cents, { name: 'pay', permissions: WRITE }),
  wired: toolify((cents: number, all: string[]) => all, { name: 'pay', destructive: true, use: [dependsOnTool(cards, 'all')] }),
};
export const orders = [
  toolify((a: 'x' | 'y', b: { c: number; d: string }) => 1, { name: 'one' }),
  toolify((b: { d: string; c: number }, a: 'y' | 'x') => 1, { name: 'two' }),
];
export const others = [cards];

const placed = toolify((id: string) => ({ id, town: 'Leeds' }), { name: 'order' });
export const shipping = [
  [order, toolify((of: { id: string }) => of.id, { name: 'ship', destructive: true, use: [dependsOnTool(order, 'of')] })],
  [placed, toolify((of: { id: string; town: string }) => of.town, { name: 'ship', destructive: true, use: [dependsOnTool(placed, 'of')] })],
];
`);

const thread = { threadId: 't' };
const pay = (cents: number) => calls(['pay', { cents }]);
let box: Toolbox;

beforeEach(() => {
  m.log.length = 0;
  box = new Toolbox({ tools: m.tools });
});

async function answer(requests, decision: unknown, options = {}) {
  const paused = await box.run(requests, options);
  return box.resume(paused.id, answers(paused, decision));
}

function agentThat(requests) {
  const model = scriptedModel([{ calls: requests }, { text: 'Done.' }]);
  const agent = new Agent({ name: 'clerk', model, tools: m.tools, store: box.store });
  return { agent, told: () => JSON.stringify(model.requests.at(-1)!.prompt.at(-1)) };
}

describe('an answer', () => {
  it.each([
    ['Yes.', 'ok'],
    ['Yes, please', 'ok'],
    ['no, thanks!', 'approval_denied'],
    ['Yes, but only half', 'waiting'],
    [{ approve: 'yes' }, 'ok'],
    [{ reason: 'Why not?' }, 'waiting'],
    [{ approve: true, arguments: { cents: 1 } }, 'waiting'],
    [{ approve: true, args: { cents: 2000 } }, 'waiting'],
    [{ approve: true, args: null }, 'waiting'],
    [{ approve: false, args: { cents: 1 } }, 'approval_denied'],
  ])('%j leaves the call %s', async (decision, ending) => {
    expect(endings(await answer(pay(9), decision))).toEqual([ending]);
    expect(m.log).toEqual(ending === 'ok' ? [9] : []);
  });

  it.each([
    [{ approve: false, reason: 'Only half is due.' }, /Their reason: Only half is due/, []],
    [{ approve: true, args: { cents: '450' } }, /changed the arguments to .*cents.*450/, [450]],
  ])('%j is told to the model', async (decision, text, paid) => {
    const { agent, told } = agentThat(pay(900));
    const paused = await agent.invoke('Pay.');
    await agent.resume(paused.id, answers(paused, decision));
    expect([told(), m.log]).toEqual([expect.stringMatching(text), paid]);
  });

  it("has its edit held to the tool's references, and cannot swap an input", async () => {
    const requests = calls(['charge', { card: 'visa', of: { id: '7' } }], 'cards');
    const edit = async (args: object) => endings(await answer(requests, { approve: true, args }))[0];
    expect(await edit({ card: 'amex' })).toBe('invalid_reference');
    expect(await edit({ card: 'visa', of: { id: '8' } })).toBe('waiting');
    const onInterrupt = () => ({ approve: true, args: { card: 'amex' } });
    expect(endings(await box.run(requests, { onInterrupt }))[0]).toBe('invalid_reference');
    expect(m.log).toEqual([]);
  });

  it('is asked for again if its edit changes the plan', async () => {
    const edit = (args: object) =>
      answer(calls(['wipe', { note: '', table: 'tmp' }]), { approve: true, args });
    expect((await edit({ note: 'Old.', table: 'tmp' })).status).toBe('completed');
    const paused = await edit({ note: '', table: 'users' });
    expect(paused.interrupts[0].prompt).toContain('delete users0');
    expect((await box.resume(paused.id, answers(paused, true))).status).toBe('completed');
  });

  it('with always covers that tool in that thread, until untrusted text is read', async () => {
    await answer(pay(1), { approve: true, always: true }, thread);
    const status = async (requests, options: object = thread) => (await box.run(requests, options)).status;
    expect(await status(pay(2))).toBe('completed');
    expect([await status(pay(3), { threadId: 'u' }), await status(calls('whose'))]).toEqual([
      'paused',
      'paused',
    ]);
    await box.run(calls('mail'), thread);
    expect([await status(pay(4)), m.log]).toEqual(['paused', [1, 2]]);
  });

  it('may be left by onInterrupt to a later resume, except in a call that cannot pause', async () => {
    const onInterrupt = (_, { args }) => (args.cents < 5 ? true : undefined);
    const paused = await box.run([...pay(1), ...pay(9)], { onInterrupt });
    expect(endings(paused)).toEqual(['ok', 'waiting']);
    expect(endings(await box.resume(paused.id, answers(paused, true)))).toEqual(['ok', 'ok']);
    await expect(box.call('pay', { cents: 9 }, { onInterrupt })).rejects.toMatchObject({
      code: 'approval_denied',
    });
  });
});

describe('the prompt', () => {
  const promptOf = async (requests, options?: object) =>
    (await box.run(requests, options)).interrupts[0]?.prompt;

  it('has the title and the values', async () => {
    expect(await promptOf(pay(9))).toBe('Allow Pay out?\ncents: 9');
  });

  it('stays short, shows every value, and lets no value write a line', async () => {
    const prompt = await promptOf(calls(['wipe', { note: 'x'.repeat(9000), table: 'a\nb' }]));
    expect(prompt.split('\n')).toEqual([
      'Allow wipe?',
      ...[0, 1, 2, 3].map((row) => `- delete a b${row}: ${row}`),
      '- and 86 more',
      '- No backup.',
      expect.stringMatching(/^note: "x{249}…, table: "a\\nb"$/),
    ]);
  });

  it("is the author's own, who has the request's context like needsApproval", async () => {
    const locals = { user: 'root', limit: 5 };
    expect(await promptOf(calls(['tip', { cents: 9 }]), { locals })).toBe('Tip 9 as root?');
    expect(await promptOf(calls(['tip', { cents: 2 }]), { locals })).toBeUndefined();
    expect(await promptOf(calls(['tip', { cents: 2 }]))).toBe('Allow tip?\ncents: 2');
  });
});

describe('a paused run', () => {
  it('is resumed only by its owner', async () => {
    const { agent } = agentThat(pay(9));
    const [agents, boxes] = [await agent.invoke('Pay.'), await box.run(pay(1))];
    await expect(box.resume(agents.id, answers(agents, true))).rejects.toThrow(
      'belongs to the agent "clerk"',
    );
    await expect(agent.resume(boxes.id, answers(boxes, true))).rejects.toThrow('belongs to a Toolbox');
    expect(m.log).toEqual([]);
    expect((await agent.resume(agents.id, answers(agents, true))).text).toBe('Done.');
  });

  it('is left intact by a resume that lacks its locals', async () => {
    const locals = { user: 'root' };
    const paused = await box.run(calls('whose'), { locals });
    await expect(box.resume(paused.id, answers(paused, true))).rejects.toThrow('began with locals');
    expect((await box.resume(paused.id, answers(paused, true), { locals })).calls[0].output).toBe('root');
  });
});

describe('after a deploy', () => {
  it('a reading that lacks what its consumer now needs is taken again, and the person is asked about that', async () => {
    const [before, after] = m.shipping.map((tools) => new Toolbox({ tools, store: box.store }));
    const first = await before.run(calls(['ship', { of: { id: '7' } }]));
    const second = await after.resume(first.id, answers(first, true));
    expect(second.interrupts[0].injected).toEqual({ of: { id: '7', town: 'Leeds' } });
    expect((await after.resume(first.id, answers(second, true))).calls[0].output).toBe('Leeds');
  });

  async function deploy(version: string) {
    const store = memoryStore();
    const paused = await new Toolbox({ tools: [m.pay], store }).run(pay(9));
    const tools = version in m.versions ? [m.versions[version], ...m.others] : [];
    return { paused, next: new Toolbox({ tools, store }) };
  }

  it('a call goes on if only an optional parameter was added', async () => {
    const { paused, next } = await deploy('optional');
    expect((await next.resume(paused.id, answers(paused, true))).calls[0].output).toBe(9);
  });

  it.each([
    ['wider', 9],
    ['unguarded', 9],
    ['wired', ['visa']],
  ])('the person is asked again if the tool is now %s', async (version, output) => {
    const { paused, next } = await deploy(version);
    const again = await next.resume(paused.id, answers(paused, true));
    expect(endings(await next.resume(paused.id, answers(paused, true)))[0]).toBe('waiting');
    expect((await next.resume(paused.id, answers(again, true))).calls[0].output).toEqual(output);
  });

  it('a call whose arguments are no longer valid goes back to the model', async () => {
    const { paused, next } = await deploy('narrower');
    expect([endings(await next.resume(paused.id, answers(paused, true))), m.log]).toEqual([
      ['invalid_arguments'],
      [],
    ]);
  });

  it.each([...Object.keys(m.versions), 'gone'])('declining works where the tool is %s', async (version) => {
    const { paused, next } = await deploy(version);
    expect(endings(await next.resume(paused.id, answers(paused, false)))).toEqual(['approval_denied']);
  });

  it('the order of parameters, fields and literals has changed no hash', () => {
    const [one, two] = new Toolbox({ tools: m.orders }).tools;
    expect(one.hash).toBe(two.hash);
  });
});
