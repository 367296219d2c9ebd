// What every store must do. It uses node:assert, so that a newer Node can run it without Vitest.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from 'toolwright';

/** Gives a store on the same data each time, as each process would have. */
export type Open = () => Store;

const note = (value) => ({ type: 'noted', key: 'note', value }) as const;
const question = {
  id: 'q',
  kind: 'input',
  tool: 'refund',
  callId: 'refund#1',
  prompt: 'Refund to?',
  inputType: 'text',
} as const;

const awkwardTexts = [
  '',
  `'; DROP TABLE toolwright_runs; --`,
  'NULL',
  '{"a",b}\\',
  '%_$1?',
  'nul\0byte',
  'nul\\u0000byte',
  'lone \ud800',
  'lone \ud801',
  'Grüße 😀\r\n',
  '__proto__',
];

async function add(store: Store, id: string, state: 'paused' | 'finished', threadId?: string) {
  const claim = await store.create(id, threadId);
  await claim.append([note(id)]);
  await claim.release(state === 'paused' ? [question] : undefined);
}

async function recordsOf(store: Store, id: string, from = 0) {
  const claim = await store.claim(id, from);
  await claim?.release('unchanged');
  return claim?.records;
}

async function waitingIds(store: Store) {
  return (await store.waiting()).map(({ id }) => id);
}

/** A moment that no write shares its millisecond with. */
async function instant() {
  await sleep(3);
  const now = new Date();
  await sleep(3);
  return now;
}

const inAnHour = () => new Date(Date.now() + 3_600_000);

export const contract: Record<string, (open: Open) => Promise<void>> = {
  async 'starts empty'(open) {
    const store = open();
    assert.equal(await store.claim('absent', 0), undefined);
    assert.deepEqual(await store.waiting(), []);
    assert.deepEqual(await store.readThread('absent', 'messages'), []);
    await store.deleteThread('absent');
    await store.prune(new Date());
  },

  async 'lists runs newest first, by filter and by page, and reads one that is held'(open) {
    const store = open();
    const ids = async (filter) => (await store.runs(filter)).map(({ id }) => id);
    await add(store, 'a', 'finished', `o'clock`);
    await instant();
    await add(store, 'b', 'paused', `o'clock`);
    const before = await instant();
    const held = await open().create('c', undefined);
    await held.append([note(1), note(2)]);
    const runs = await store.runs();
    assert.deepEqual(
      runs.map(({ id, threadId, status, interrupts, updatedAt }) => [
        id,
        threadId,
        status,
        interrupts,
        updatedAt > before,
      ]),
      [
        ['c', undefined, 'running', [], true],
        ['b', `o'clock`, 'waiting', [question], false],
        ['a', `o'clock`, 'ended', [], false],
      ],
    );
    assert.deepEqual(await store.readRun('c'), [note(1), note(2)]);
    assert.deepEqual(await store.readRun('absent'), []);
    await held.release();
    assert.deepEqual(await ids({ threadId: `o'clock` }), ['b', 'a']);
    assert.deepEqual(await ids({ waiting: true }), ['b']);
    assert.deepEqual(await ids({ id: 'a' }), ['a']);
    assert.deepEqual(await ids({ id: 'a', threadId: '' }), []);
    assert.deepEqual(await ids({ limit: 1, offset: 1 }), ['b']);
    assert.deepEqual(await ids({ limit: Infinity, offset: 2 }), ['a']);
  },

  async 'discards a run only once it has no calls left'(open) {
    const claim = await open().create('run', undefined);
    await claim.append([note(1)]);
    await claim.release([question], true);
    const next = await open().claim('run', 0);
    assert.deepEqual(next!.records, [note(1)]);
    await next!.release(undefined, true);
    assert.equal(await open().claim('run', 0), undefined);
  },

  async 'gives records back in order, from any position'(open) {
    const notes = Array.from({ length: 25 }, (_, index) => note(index));
    const claim = await open().create('run', undefined);
    assert.deepEqual(claim.records, []);
    await claim.append(notes.slice(0, 12));
    await claim.append(notes.slice(12, 20));
    await claim.release([question]);
    const next = await open().claim('run', 20);
    await next!.append(notes.slice(20));
    await next!.release();
    for (const from of [0, 11, 25]) assert.deepEqual(await recordsOf(open(), 'run', from), notes.slice(from));
  },

  async 'keeps any text exactly, as an id or as a value'(open) {
    const store = open();
    for (const text of awkwardTexts) {
      await add(store, text, 'paused', text);
      await store.appendToThread(text, text, [text, { [text]: null }], 10);
    }
    const waiting = await store.waiting();
    assert.deepEqual(
      new Map(waiting.map((run) => [run.id, run.threadId])),
      new Map(awkwardTexts.map((text) => [text, text])),
    );
    for (const text of awkwardTexts) {
      assert.deepEqual(await recordsOf(store, text), [note(text)]);
      assert.deepEqual(await store.readThread(text, text), [text, { [text]: null }]);
    }
  },

  async 'keeps the order of keys, extreme numbers and large values'(open) {
    const value = { zebra: 1e308, a: 5e-324, large: 'é'.repeat(3_000_000) };
    const claim = await open().create('run', undefined);
    await claim.append([note(value)]);
    await claim.release();
    assert.ok(JSON.stringify(await recordsOf(open(), 'run')) === JSON.stringify([note(value)]));
  },

  async 'lets one holder at a time have a run'(open) {
    const stores = [open(), open(), open()];
    await add(stores[0], 'run', 'paused');
    let holders = 0;
    await Promise.all(
      [...stores, ...stores, ...stores].map(async (store) => {
        const claim = (await store.claim('run', 1))!;
        assert.equal(++holders, 1);
        await sleep(2);
        await claim.append([note(claim.records.length)]);
        holders--;
        await claim.release([question]);
      }),
    );
    assert.deepEqual(await recordsOf(stores[0], 'run', 1), [0, 1, 2, 3, 4, 5, 6, 7, 8].map(note));
  },

  async 'holds many runs at once, and still reads and writes'(open) {
    const store = open();
    const ids = Array.from({ length: 50 }, (_, index) => `run-${index}`);
    const claims = await Promise.all(ids.map((id) => store.create(id, undefined)));
    await Promise.all(claims.map((claim) => claim.append([note(1)])));
    assert.deepEqual(await store.readThread('thread', 'messages'), []);
    await Promise.all(claims.map((claim) => claim.release([question])));
    assert.deepEqual(new Set(await waitingIds(store)), new Set(ids));
  },

  async 'lists what waits, oldest first, without what is finished or held'(open) {
    const store = open();
    await add(store, 'b', 'paused', 'thread');
    const between = await instant();
    await add(store, 'a', 'paused');
    await add(store, 'finished', 'finished');
    const [first, second, ...rest] = await open().waiting();
    assert.deepEqual(
      { ...first, updatedAt: first.updatedAt < between },
      { id: 'b', threadId: 'thread', agent: undefined, calls: [], interrupts: [question], updatedAt: true },
    );
    assert.deepEqual(
      [second.id, second.threadId, second.updatedAt > between, rest],
      ['a', undefined, true, []],
    );

    const claim = (await store.claim('b', 0))!;
    assert.deepEqual(await waitingIds(open()), ['a']);
    await instant();
    await claim.append([note('more')]);
    await claim.release([question]);
    assert.deepEqual(await waitingIds(open()), ['a', 'b']);
  },

  async 'can leave out the questions of frameworks and MCP clients, but not their calls in doubt'(open) {
    const store = open();
    for (const id of ['call-1', 'step-1', 'disposable-1']) await add(store, id, 'paused');
    const claim = await store.create('call-2', undefined);
    await claim.append([note(0)]);
    await claim.release([]);
    await instant();
    await add(store, 'own', 'paused');
    const ids = async (filter: object): Promise<string[]> =>
      (await open().waiting(filter)).map(({ id }) => id);
    assert.deepEqual(await ids({ resumable: true, limit: 2 }), ['call-2', 'own']);
    assert.equal((await ids({})).length, 5);
  },

  async 'tells the agent and the open calls of what waits, and takes a filter and a limit'(open) {
    const store = open();
    const planned = (tool: string) =>
      ({ type: 'planned', turn: 0, tool, args: { json: { id: 7 } } }) as const;
    for (const [id, agent, tool] of [
      ['a', 'desk', 'close'],
      ['b', 'shop', 'pay'],
      ['c', 'desk', 'pay'],
    ]) {
      const claim = await store.create(id, `thread ${id}`);
      await claim.append([
        note(0),
        // A durable store may hold a run from before journal version 3, where only a note named the agent.
        store.durable && id === 'a'
          ? { type: 'noted', key: 'request', value: { agent } }
          : ({ type: 'opened', agent } as never),
        planned('look'),
        planned(tool),
      ]);
      await claim.append([{ type: 'ended', call: 0, ending: { status: 'ok' } }]);
      await claim.release(id === 'a' ? [question] : []);
    }
    const [{ agent, calls }] = await open().waiting();
    assert.deepEqual([agent, calls], ['desk', [{ tool: 'close', args: { id: 7 } }]]);
    for (const [filter, ids] of [
      [{ agent: 'desk' }, 'ac'],
      [{ tool: 'pay', limit: 1 }, 'b'],
      [{ tool: 'refund' }, 'a'],
      [{ tool: 'look' }, ''],
      [{ threadId: 'thread c' }, 'c'],
      [{ limit: 2 }, 'ab'],
    ] as const)
      assert.equal((await store.waiting(filter)).map(({ id }) => id).join(''), ids);
  },

  async 'prunes a run whose approvals have expired, and keeps untrusted marks'(open) {
    const store = open();
    for (const [id, until] of [
      ['expired', new Date(0)],
      ['open', inAnHour()],
    ] as const) {
      const claim = await store.create(id, id);
      await claim.append([note(id)]);
      await claim.release([{ ...question, kind: 'approval', expiresAt: until.toISOString() }]);
    }
    const [listed, other] = await store.waiting({ resumable: true, limit: 1 });
    assert.deepEqual([listed.id, other], ['open', undefined]);
    const lists = ['messages:agent', 'untrusted', 'untrusted:member'];
    for (const list of lists) await store.appendToThread('expired', list, [1], 10);
    await open().prune(await instant());
    assert.deepEqual([await waitingIds(store), await recordsOf(store, 'expired')], [['open'], undefined]);
    assert.deepEqual(await Promise.all(lists.map((list) => store.readThread('expired', list))), [
      [],
      [1],
      [1],
    ]);
  },

  async 'keeps a run whose approvals have expired while it has a write in doubt'(open) {
    const store = open();
    const claim = await store.create('doubt', undefined);
    await claim.append([
      { type: 'planned', turn: 0, tool: 'pay' },
      { type: 'started', call: 0, writes: true },
    ]);
    await claim.release([{ ...question, kind: 'approval', expiresAt: new Date(0).toISOString() }]);
    await open().prune(await instant());
    assert.deepEqual(await waitingIds(store), ['doubt']);
    assert.equal((await store.waiting({ resumable: true })).length, 1);
  },

  async 'leaves a run as it was when its holder gives up'(open) {
    const store = open();
    await add(store, 'paused', 'paused');
    await add(store, 'finished', 'finished');
    await (await store.create('empty', undefined)).release('unchanged');
    const before = await store.waiting();
    for (const id of ['paused', 'finished']) await recordsOf(store, id);
    assert.deepEqual(await store.waiting(), before);
    assert.deepEqual(await waitingIds(store), ['paused']);
  },

  async 'lists a run that was given up midway, without its stale questions'(open) {
    const store = open();
    for (const id of ['finished', 'paused'] as const) {
      await add(store, id, id);
      const claim = (await store.claim(id, 0))!;
      await claim.append([note('more')]);
      await claim.release('unchanged');
    }
    assert.deepEqual(
      (await store.waiting()).map((run) => run.interrupts),
      [[], []],
    );
  },

  async 'keeps the last items of each list of a thread'(open) {
    const store = open();
    await store.appendToThread('thread', 'a', [1, 2, 3, 4], 3);
    await store.appendToThread('thread', 'b', [null], Infinity);
    await store.appendToThread('other', 'a', [], 3);
    assert.deepEqual(await open().readThread('thread', 'a'), [2, 3, 4]);
    await store.appendToThread('thread', 'a', [[5]], 3);
    await store.appendToThread('thread', 'b', ['x'], Infinity);
    await store.appendToThread('other', 'a', [6], 3);
    assert.deepEqual(await open().readThread('thread', 'a'), [3, 4, [5]]);
    assert.deepEqual(await open().readThread('thread', 'b'), [null, 'x']);
    assert.deepEqual(await open().readThread('other', 'a'), [6]);
  },

  async 'loses and splits nothing that is added to a thread at once'(open) {
    const stores = [open(), open()];
    await Promise.all(
      Array.from({ length: 20 }, (_, n) => stores[n % 2].appendToThread('thread', 'a', [n, n], 100)),
    );
    const items = await open().readThread('thread', 'a');
    assert.equal(new Set(items).size, 20);
    assert.deepEqual(
      items,
      [...new Set(items)].flatMap((n) => [n, n]),
    );
  },

  async 'deletes a thread with its runs, and nothing else'(open) {
    const store = open();
    for (const thread of ['gone', 'kept']) {
      await add(store, `${thread} paused`, 'paused', thread);
      await add(store, `${thread} finished`, 'finished', thread);
      await store.appendToThread(thread, 'a', [1], 10);
    }
    const held = await store.create('held', 'gone');
    await open().deleteThread('gone');
    await assert.rejects(held.append([note(1)]), /deleted/);
    await held.release([question]);
    assert.deepEqual(await waitingIds(store), ['kept paused']);
    for (const id of ['gone paused', 'gone finished', 'held'])
      assert.equal(await recordsOf(store, id), undefined);
    assert.deepEqual(await recordsOf(store, 'kept finished'), [note('kept finished')]);
    assert.deepEqual([await store.readThread('gone', 'a'), await store.readThread('kept', 'a')], [[], [1]]);
  },

  async 'prunes what is old, but no run that waits or is held, and no thread of one that waits'(open) {
    const store = open();
    for (const id of ['old', 'held']) await add(store, id, 'finished');
    await add(store, 'paused', 'paused', 'needed');
    const threads = ['old', 'needed', 'active'];
    for (const thread of threads) await store.appendToThread(thread, 'a', [1], 10);
    const before = await instant();
    await add(store, 'new', 'finished');
    await store.appendToThread('active', 'b', [2], 10);
    const held = await store.claim('held', 0);
    await open().prune(before);
    await held!.release();
    assert.equal(await recordsOf(store, 'old'), undefined);
    for (const id of ['held', 'paused', 'new']) assert.deepEqual(await recordsOf(store, id), [note(id)]);
    assert.deepEqual(await Promise.all(threads.map((thread) => store.readThread(thread, 'a'))), [
      [],
      [1],
      [1],
    ]);
  },

  async 'keeps the index of paused framework calls while a run without a thread waits'(open) {
    const store = open();
    const index = 'toolwright:framework-calls';
    await add(store, 'paused', 'paused');
    await store.appendToThread(index, 'a', [1], 10);
    await store.prune(await instant());
    assert.deepEqual(await store.readThread(index, 'a'), [1]);
    await (await store.claim('paused', 0))!.release();
    await store.prune(await instant());
    assert.deepEqual(await store.readThread(index, 'a'), []);
  },

  async 'reads only the last items of a list if asked to'(open) {
    const store = open();
    await store.appendToThread('thread', 'a', [1, 2, 3], 4);
    await store.appendToThread('thread', 'a', [4, 5], 4);
    assert.deepEqual(
      await Promise.all([0, 2, 9, Infinity].map((last) => store.readThread('thread', 'a', last))),
      [[], [4, 5], [2, 3, 4, 5], [2, 3, 4, 5]],
    );
  },

  async 'keeps no more of a list than it should when it is added to at once'(open) {
    const stores = [open(), open()];
    await Promise.all(
      Array.from({ length: 20 }, (_, n) => stores[n % 2].appendToThread('thread', 'a', [n], 3)),
    );
    assert.equal((await open().readThread('thread', 'a')).length, 3);
  },

  async 'gives values in the order of their keys, and the last that was put'(open) {
    const store = open();
    const keys = [...awkwardTexts, randomBytes(10_000).toString('hex')];
    await Promise.all(keys.map((key) => store.put(key, 'old', inAnHour())));
    await Promise.all(keys.map((key) => store.put(key, { [key]: key }, new Date(8.64e15))));
    await store.put('null', null, inAnHour());
    assert.deepEqual(
      await open().get(keys),
      keys.map((key) => ({ [key]: key })),
    );
    assert.deepEqual(await open().get(['null', 'absent', 'null']), [null, undefined, null]);
    assert.deepEqual(await open().get([]), []);
  },

  async 'forgets a value when its time is up, and no sooner'(open) {
    const store = open();
    await store.put('shortened', 1, inAnHour());
    await store.put('extended', 2, new Date(0));
    await store.put('extended', 3, inAnHour());
    await store.put('shortened', 4, new Date(Date.now() + 2));
    await instant();
    assert.deepEqual(await store.get(['shortened', 'extended']), [undefined, 3]);
    await store.prune(inAnHour());
    assert.deepEqual(await store.get(['shortened', 'extended']), [undefined, 3]);
  },

  async 'deletes the values of a thread with it'(open) {
    const store = open();
    await store.put('moved', 0, inAnHour(), 'gone');
    const threads = { gone: 'gone', kept: 'kept', moved: 'kept', none: undefined };
    for (const [key, thread] of Object.entries(threads)) await store.put(key, key, inAnHour(), thread);
    await open().deleteThread('gone');
    assert.deepEqual(await store.get(Object.keys(threads)), [undefined, 'kept', 'moved', 'none']);
  },

  async 'gives the lock on a list to one claimed run at a time'(open) {
    const stores = [open(), open(), open()];
    let holders = 0;
    await Promise.all(
      [...stores, ...stores].map(async (store, n) => {
        const claim = await store.create(`run ${n}`, 'thread');
        await store.lock('thread', 'a', `run ${n}`);
        assert.equal(++holders, 1);
        await store.lock('thread', 'a', `run ${n}`);
        await claim.append([note(n)]);
        await sleep(5);
        holders--;
        await claim.release(([undefined, [question], 'unchanged'] as const)[n % 3]);
      }),
    );
  },

  async 'keeps no run waiting for another list, for an earlier claim, or after an abort'(open) {
    const store = open();
    const claims = await Promise.all(['a', 'b', 'c', 'd'].map((id) => store.create(id, 'thread')));
    await store.lock('thread', 'one', 'a');
    await store.lock('thread', 'two', 'b');
    await store.lock('thread', 'one', 'c', AbortSignal.timeout(20));
    await Promise.all([sleep(30), claims[2].release(), claims[0].append([note(1)])]);
    await claims[0].release([question]);
    const again = (await store.claim('a', 0))!;
    await store.lock('thread', 'one', 'd');
    await Promise.all([again, claims[1], claims[3]].map((claim) => claim.release()));
  },

  async 'gives the journals of the runs of a thread that were cut short with its lock'(open) {
    const store = open();
    await add(store, 'paused', 'paused', 'thread');
    await add(store, 'finished', 'finished', 'thread');
    for (const [id, thread] of [
      ['cut\0', 'thread'],
      ['foreign', 'other'],
    ]) {
      const claim = await store.create(id, thread);
      await claim.append([note(1), note(2)]);
      await claim.release('unchanged');
    }
    const own = await store.create('own', 'thread');
    await own.append([note(3)]);
    assert.deepEqual(await store.lock('thread', 'a', 'own'), [{ id: 'cut\0', records: [note(1), note(2)] }]);
    await own.release();
  },

  async 'lets no run bring its deleted thread back'(open) {
    const store = open();
    const claim = await store.create('run', 'thread');
    await store.appendToThread('thread', 'a', [1], 10, 'run');
    assert.deepEqual(await store.readThread('thread', 'a'), [1]);
    const writes = Array.from({ length: 10 }, (_, n) =>
      store.appendToThread('thread', `${n}`, [n], 10, 'run'),
    );
    await Promise.all([open().deleteThread('thread'), ...writes]);
    await store.appendToThread('thread', 'a', [2], 10, 'run');
    assert.deepEqual(await store.lock('thread', 'a', 'run'), []);
    await claim.release();
    for (const list of ['a', ...writes.keys()])
      assert.deepEqual(await store.readThread('thread', `${list}`), []);
  },

  async 'keeps nothing of a list when told to keep none'(open) {
    const store = open();
    for (const item of [1, 2]) await store.appendToThread('thread', 'a', [item], 0);
    assert.deepEqual(await store.readThread('thread', 'a'), []);
  },
};
