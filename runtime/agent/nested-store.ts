import type { LocalRun } from '../call/engine.js';
import type { JournalRecord } from '../graph/records.js';
import type { Claim, Store } from '../stores/store.js';
import { read, write } from './state.js';

/**
 * Keeps one agent's run inside the journal of the run that it works for. A whole swarm is then one stored
 * run under one claim, whatever stores its members have.
 */
export function nestedStore(root: LocalRun, key: string): Store {
  const outer = root.driver.store;

  async function claim(from: number): Promise<Claim> {
    const records: JournalRecord[] = [];
    let count = from;
    for (let batch; (batch = read(root, `run:${key}:${count}`)); count += batch.length)
      for (const record of batch) records.push(record);
    return {
      records,
      async append(batch) {
        write(root, `run:${key}:${count}`, batch);
        count += batch.length;
        await root.driver.flush();
      },
      release: async () => undefined,
    };
  }

  return {
    // Even a run that never pauses is kept, as the outer one may.
    durable: true,
    create: () => claim(0),
    claim: (_id, from) => claim(from),
    waiting: () => outer.waiting(),
    readThread: (...args) => outer.readThread(...args),
    appendToThread: (...args) => outer.appendToThread(...args),
    deleteThread: (threadId) => outer.deleteThread(threadId),
    prune: (before) => outer.prune(before),
    put: (...args) => outer.put(...args),
    get: (keys) => outer.get(keys),
  };
}
