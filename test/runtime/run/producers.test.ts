import { Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { calls, endings, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
const byMail = toolify((mail: string) => { if (mail === 'bad') throw new Error('Nobody.'); return { id: mail }; });
const byName = toolify((name: string) => ({ id: name, isNamed: true }));
const byNick = toolify((name: string) => ({ id: name }));
const guest = toolify(() => ({ id: 'guest' }));
const EITHER = [byMail, byName];
const greet = toolify((user: { id: string }) => user.id, { use: [dependsOnTool(EITHER, 'user', { resultScope: 'conversation' })] });
const wave = toolify((user: { id: string }) => user.id, { use: [dependsOnTool([byName, byNick, guest], 'user')] });

const direct = toolify(() => [{ code: 'D1' }]);
const oneStop = toolify(() => [[{ code: 'S1' }, { code: 'S2' }]]);
const wallet = toolify((): { zip: string; cards: Record<string, { id: string }> } => ({ zip: '123', cards: { a: { id: 'visa' } } }));
const book = toolify((legs: { code: string }[], cards?: Record<string, string>) => legs.length, { use: [
  requiresProducerReference('legs[].code', [direct, oneStop], { from: ['[].code', '[][].code'] }),
  requiresProducerReference('cards.*', wallet, { from: 'cards.*.id' }),
] });
const both = toolify((code: string) => code, { use: [requiresProducerReference('code', direct), requiresProducerReference('code', oneStop)] });
export const tools = { byMail, byName, byNick, guest, greet, wave, direct, oneStop, wallet, book, both };
`);

const box = new Toolbox({ tools: Object.values<object>(m.tools) });
const [mail, name]: [string, unknown][] = [
  ['byMail', { mail: 'a@b' }],
  ['byName', { name: 'Ada' }],
];
const last = async (...given: Parameters<typeof calls>) => {
  const { output, error } = (await box.run(calls(...given))).calls[given.length - 1];
  return output ?? error!.code;
};

describe('dependsOnTool with a list', () => {
  it('takes the arguments or the handle of any producer', async () => {
    expect(await box.call('greet', { user: { mail: 'a@b' } })).toBe('a@b');
    expect(await box.call('greet', { user: { name: 'Ada' } })).toBe('Ada');
    expect(await last(mail, name, ['greet', { user: 'byName#1' }])).toBe('Ada');
    expect(await last(mail, name, ['greet', { use_results: ['byName#1'] }])).toBe('Ada');
    expect(await last(['greet', { user: { id: 'Eve' } }])).toBe('invalid_arguments');
  });

  it('takes an unnamed result only where one can be meant', async () => {
    expect(await last(name, 'greet')).toBe('Ada');
    expect(await last(mail, name, 'greet')).toBe('dependency_ambiguous');
    await expect(box.call('greet')).rejects.toThrow(/byMail.*byName/);
    expect(await last('wave')).toBe('dependency_missing');
  });

  it('forgets a failure that another producer made up for, and reaches into the thread', async () => {
    const run = box.begin({ threadId: 'desk' });
    await run.run(calls(['byMail', { mail: 'bad' }]));
    await run.run(calls(name));
    expect((await run.run(calls('greet'))).calls[0].output).toBe('Ada');
    await box.call('byName', { name: 'Bo' }, { threadId: 'later' });
    expect(await box.call('greet', {}, { threadId: 'later' })).toBe('Bo');
  });

  it('takes a handle whose number a failure of an earlier invocation had', async () => {
    const thread = { threadId: 'typo' };
    await box.run(calls(['byMail', { mail: 'bad' }]), thread);
    await box.run(calls(mail), thread);
    expect(await box.call('greet', { user: 'byMail#1' }, thread)).toBe('a@b');
  });

  it('does not choose between producers that take the same arguments, nor offer those', async () => {
    await expect(box.call('wave', { user: { name: 'Ada' } })).rejects.toThrow('fits several tools');
    const { inputSchema } = toAiTools(box).wave;
    expect(inputSchema.jsonSchema).toMatchObject({
      required: ['user'],
      properties: { user: { anyOf: [{ properties: {} }, { type: 'string' }] } },
    });
  });

  it('needs only one of them to be registered', async () => {
    const { byName, greet } = m.tools;
    expect(await new Toolbox({ tools: [byName, greet] }).call('greet', { user: { name: 'Ada' } })).toBe(
      'Ada',
    );
    await expect(new Toolbox({ tools: [greet] }).call('greet')).rejects.toThrow('not registered');
  });

  it('holds for a call that stands alone', async () => {
    const greet = (args: object) => toAiTools(box).greet.execute!(args, { toolCallId: '1', messages: [] });
    expect(await greet({ user: { name: 'Ada' } })).toBe('Ada');
    await expect(greet({})).rejects.toMatchObject({ code: 'dependency_missing' });
  });
});

describe('requiresProducerReference', () => {
  const booking = (codes: string[], cards?: object): [string, unknown] => [
    'book',
    { legs: codes.map((code) => ({ code })), cards },
  ];

  it('takes each element from any producer of a list, and names those that none gave', async () => {
    expect(await last('oneStop', booking(['S2']))).toBe(1);
    const outcome = await box.run(
      calls('direct', 'oneStop', booking(['D1', 'S1']), booking(['D1', 'X', 'S1', 'Y'])),
    );
    expect(endings(outcome)).toEqual(['ok', 'ok', 'ok', 'invalid_reference']);
    expect(outcome.calls[3].error!.message).toMatch(
      /direct, or .* oneStop\..* legs\[1\]\.code, legs\[3\]\.code\.$/,
    );
  });

  it('demands both of two separate markers', async () => {
    expect(await last('direct', 'oneStop', ['both', { code: 'D1' }])).toBe('invalid_reference');
  });

  it('reaches into a Record at both ends', async () => {
    const outcome = await box.run(
      calls('wallet', booking([], { main: 'visa' }), booking([], { main: 'visa', spare: '123' })),
    );
    expect(endings(outcome)).toEqual(['ok', 'ok', 'invalid_reference']);
    expect(outcome.calls[2].error!.message).toMatch(/ cards\.spare\.$/);
  });
});
