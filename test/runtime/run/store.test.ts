import { memoryStore, Toolbox } from 'toolwright';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, idle, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(`${preamble}
export const state = { hang: false };
async function work(name: string) { log.push(name); if (state.hang) await new Promise(() => {}); return name; }
const read = toolify(() => work('read'));
const write = toolify(() => work('write'), { permissions: ['write'] });
const ask = toolify(function ask(go: boolean) { return work('ask'); }, { use: [dependsOnInterrupt('go')] });
const reuse = toolify(function reuse(text: string) { return text; },
  { use: [dependsOnTool(write, 'text', { resultScope: 'conversation' })] });
export const tools = [read, write, ask, reuse];
`);

const toolbox = (store) => new Toolbox({ tools: m.tools, store });
beforeEach(() => {
  m.log.length = 0;
  m.state.hang = false;
});

describe('the memory store', () => {
  it('keeps nothing of a run that never paused', async () => {
    const box = toolbox(undefined);
    await expect(box.resume((await box.run(calls('read'))).id)).rejects.toThrow('never paused');
  });

  it('refuses a new pause when it is full, rather than drop an old one', async () => {
    const box = toolbox(memoryStore({ maxWaitingRuns: 1 }));
    const first = await box.run(calls('ask'));
    expect(endings(await box.run(calls('ask', 'read')))).toEqual(['limit_exceeded', 'ok']);
    expect((await box.resume(first.id, answers(first, true))).status).toBe('completed');
    expect((await box.run(calls('ask'))).status).toBe('paused');
  });

  it('evicts the oldest finished run, and the least recently used thread', async () => {
    const box = toolbox(memoryStore({ maxFinishedRuns: 1, maxThreads: 2 }));
    const runs = [await box.run(calls('ask')), await box.run(calls('ask'))];
    for (const run of runs) await box.resume(run.id, answers(run, true));
    await expect(box.resume(runs[0].id)).rejects.toThrow('evicted');
    expect((await box.resume(runs[1].id)).status).toBe('completed');

    const status = async (tool: string, threadId: string) =>
      (await box.run(calls(tool), { threadId })).status;
    for (const [tool, threadId] of [
      ['write', 'a'],
      ['write', 'b'],
      ['reuse', 'a'],
      ['write', 'c'],
    ])
      await status(tool, threadId);
    expect([await status('reuse', 'a'), await status('reuse', 'b')]).toEqual(['completed', 'failed']);
  });

  it('lists what waits, which a host can cancel', async () => {
    const box = toolbox(undefined);
    const paused = await box.run(calls('ask'), { threadId: 't' });
    expect(await box.store.waiting()).toMatchObject([
      { id: paused.id, threadId: 't', interrupts: paused.interrupts },
    ]);
    expect(endings(await box.cancel(paused.id))).toEqual(['aborted']);
    expect(endings(await box.resume(paused.id, answers(paused, true)))).toEqual(['aborted']);
    expect([await box.store.waiting(), m.log]).toEqual([[], []]);
  });

  it('prunes by age without touching a paused run, and deletes a thread with its runs', async () => {
    const box = toolbox(undefined);
    const paused = await box.run(calls('ask', 'write'), { threadId: 't' });
    await box.run(calls('write'), { threadId: 'idle' });
    await box.store.prune(new Date(Date.now() + 1000));
    expect(endings(await box.run(calls('reuse'), { threadId: 'idle' }))).toEqual(['dependency_missing']);
    expect((await box.resume(paused.id)).status).toBe('paused');
    await box.store.deleteThread('t');
    await expect(box.resume(paused.id, answers(paused, true))).rejects.toThrow('No run');
  });
});

describe('resuming', () => {
  it('refuses another thread, and a toolbox that lacks the tool, leaving the run intact', async () => {
    const store = memoryStore();
    const paused = await toolbox(store).run(calls('ask'), { threadId: 't' });
    const given = answers(paused, 'yes');
    await expect(toolbox(store).resume(paused.id, given, { threadId: 'u' })).rejects.toThrow('No run');
    await expect(new Toolbox({ store }).resume(paused.id, given)).rejects.toThrow('ask is gone');
    expect((await toolbox(store).resume(paused.id, given)).status).toBe('completed');
  });

  it('after a crash runs a reader again, but never a writer that had started', async () => {
    const { store, crash } = serialisingStore();
    m.state.hang = true;
    void toolbox(store).run(calls('read', 'write'));
    await idle();
    await crash();
    m.state.hang = false;
    const [{ id }] = await store.waiting();
    expect(endings(await toolbox(store).resume(id))).toEqual(['ok', 'outcome_unknown']);
    expect(m.log).toEqual(['read', 'write', 'read']);
  });

  it('does not enter a writer whose start the store could not record', async () => {
    const { store } = serialisingStore();
    const create = async (id, threadId) => ({
      ...(await store.create(id, threadId)),
      append: () => Promise.reject(new Error('The disk is full.')),
    });
    await expect(toolbox({ ...store, create }).run(calls('write'))).rejects.toThrow('The disk is full.');
    expect(m.log).toEqual([]);
  });
});
