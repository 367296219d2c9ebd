import type { Claim, Store } from '../../../stores/store.js';
import type { Workers } from './workers.js';

export type RunStore = Pick<Store, 'durable' | 'create' | 'claim' | 'readThread' | 'appendToThread'>;

/** Temporal keeps the run, and lets one worker at a time advance it, so there is nothing to save or to lock. */
const CLAIM: Claim = { records: [], append: async () => undefined, release: async () => undefined };

/** Threads outlive a workflow, so they are in the store of the workers' toolbox. */
export function historyStore(workers: Workers): RunStore {
  return {
    durable: false,
    create: async () => CLAIM,
    claim: async () => CLAIM,
    readThread: async (...args) =>
      (await workers.unlessStopped('readThread', args, { about: args[1] })) ?? [],
    async appendToThread(...args) {
      await workers.unlessStopped('appendToThread', args, { about: args[1] });
    },
  };
}
