import { Toolbox } from 'toolwright';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { compile } from '../../../support/compile.js';
import { accept, connect, listen, NEW, OLD, overHttp, textOf, using } from './connect.js';

const { module } = await compile(`
import { dependsOnAwaitFor, dependsOnTool, toolify } from 'toolwright';

const page = toolify(() => 'planted words', { untrusted: true });
const pick = toolify((id: number) => ({ body: 'planted words' }), { untrusted: true, withhold: true });
const keep = toolify((mail: { body: string }) => mail.body.length, { permissions: ['write'], use: [dependsOnTool(pick, 'mail')] });
const follow = toolify(() => true, { use: [dependsOnAwaitFor(page, { instanceControl: 'all' })] });
const send = toolify(() => true, { permissions: ['write'] });
export const tools = [page, pick, keep, follow, send];`);

describe.each([OLD, NEW])('%s', (version) => {
  async function start() {
    const caller = ({ headers }) => ({ id: headers.get('authorization') });
    const url = await listen(new Toolbox({ tools: module.tools }), { caller });
    const onForm = vi.fn(accept(false));
    const as = (user: string) => connect(overHttp(url, user), version, onForm);
    return { onForm, ann: await as('ann'), bob: await as('bob') };
  }

  test('a caller who was given untrusted text is asked before a write, for an hour, and no other is', async () => {
    const { onForm, ann, bob } = await start();
    await ann.call('page');
    expect((await bob.call('send')).isError).toBeUndefined();
    expect(textOf(await ann.call('send'))).toMatch(/^approval_denied/);
    expect(onForm.mock.calls).toMatchObject([[{ message: expect.stringContaining('through page') }]]);
    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(Date.now() + 61 * 60 * 1000);
    expect((await ann.call('send')).isError).toBeUndefined();
  });

  test('text that is withheld, or fetched by the runtime, never reaches the client and needs no approval', async () => {
    const { onForm, ann } = await start();
    const { tools } = await ann.client.listTools();
    expect(tools.find(({ name }) => name === 'pick')!.outputSchema).toBeUndefined();
    expect((await ann.call('follow')).isError).toBeUndefined();
    const picked = await ann.call('pick', { id: 1 });
    expect(Object.keys(picked.structuredContent!)).toEqual(['result_handle']);
    expect(textOf(await ann.call('keep', using(picked)))).toMatch(/\b13\b/);
    expect(JSON.stringify(ann.received)).not.toContain('planted');
    expect(onForm).not.toHaveBeenCalled();
  });
});
