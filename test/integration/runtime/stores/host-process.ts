// An application with a toolbox on a durable store, which does what its parent process asks.

import { appendFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import pg from 'pg';
import { Agent, type Store, Toolbox } from 'toolwright';
import { postgresStore } from 'toolwright/postgres';
import { sqliteStore } from 'toolwright/sqlite';
import { scriptedModel } from 'toolwright/testing';

const { app, location, log, killAt, turns, options, signingKey } = JSON.parse(process.argv[2]);
const { createTools, privateData, offer } = await import(pathToFileURL(app).href);
let boundaries = 0;

/** Notes what has just happened where a kill cannot undo it, and dies if this is the chosen place. */
function boundary(entry: { type: string; [detail: string]: unknown }) {
  appendFileSync(log, `${JSON.stringify(entry)}\n`);
  if (++boundaries === killAt || entry.type === killAt) process.kill(process.pid, 'SIGKILL');
}

function observed(store: Store): Store {
  function observe(id: string, claim) {
    if (!claim) return undefined;
    boundary({ type: 'claimed', id });
    return {
      records: claim.records,
      async append(records) {
        await claim.append(records);
        boundary({ type: 'stored', records });
      },
      async release(waiting) {
        await claim.release(waiting);
        boundary({ type: 'released' });
      },
    };
  }
  return {
    ...store,
    create: async (id, threadId) => observe(id, await store.create(id, threadId))!,
    claim: async (id, from) => observe(id, await store.claim(id, from)),
  };
}

function effect(details: object) {
  boundary({ type: 'entered' });
  boundary({ type: 'effect', ...details });
}

const model = turns && scriptedModel(turns);
let box: Toolbox | undefined;

function open() {
  const store = location.startsWith('postgres://')
    ? postgresStore(new pg.Pool({ connectionString: location, max: 4 }), { signingKey })
    : sqliteStore(location, { signingKey });
  const settings = { tools: createTools(effect), privateData, store: observed(store), ...options };
  return model ? new Agent({ ...settings, name: 'desk', model, offer }) : new Toolbox(settings);
}

process.on('message', async ({ ticket, method, args }) => {
  try {
    box ??= open();
    if (method === 'requests') return void process.send!({ ticket, value: model.requests });
    const target = method in box ? box : box.store;
    process.send!({ ticket, value: await target[method](...args) });
  } catch (error) {
    process.send!({ ticket, error: (error as Error).message });
  }
});
process.on('disconnect', () => process.exit());
