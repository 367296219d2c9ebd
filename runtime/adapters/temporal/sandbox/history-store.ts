import type { Claim, Store } from '../../../stores/store.js';
import type { Workers } from './workers.js';

export type RunStore = Pick<Store, 'durable' | 'create' | 'claim' | 'readThread' | 'appendToThread'>;

/** Temporal keeps the run, and lets one worker at a time advance it, so there is nothing to save or to lock. */
const CLAIM: Claim = { records: [], append: async () => undefined, release: async () => undefined };

/** Threads outlive a workflow, so they are in the store of the workers' toolbox. */
export function historyStore(workers: Workers): RunStore {
  const unlessStopped = (thrown: unknown): [] => {
    if (workers.isStopped) return [];
    throw thrown;
  };
  return {
    durable: false,
    create: async () => CLAIM,
    claim: async () => CLAIM,
    readThread: (...args) => workers.call('readThread', args).catch(unlessStopped),
    async appendToThread(...args) {
      await workers.call('appendToThread', args).catch(unlessStopped);
    },
  };
}
