// The store contract on SQL tables. Each database supplies its locks, and the statements that differ between them.

import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensure } from '../maps.js';
import type { JournalRecord } from '../run/records.js';
import type { Json } from '../schema/schema.js';
import { after, DELETION_MS } from './lifetimes.js';
import {
  type Claim,
  deletionKey,
  type Store,
  type StoredRun,
  type WaitingFilter,
  type WaitingRun,
} from './store.js';
import { sweep } from './sweeper.js';
import { hasLapsed, matches, waitingRun } from './waiting.js';

/** Of the tables. The records in them carry a version of their own. */
export const SCHEMA_VERSION = 2;

export const CLAIM_LOST = 'the run was deleted, or taken over by another process';

/** Picks the rows of `toolwright_records` that `toWaitingRun` and `isLapsed` read, and may let others through. */
export const DESCRIBES_RUN = `(record LIKE '%"key":"request"%' OR record NOT LIKE '{"type":"noted"%')`;

const LONGEST_PAUSE_MS = 200;

export type Value = string | number | null;

/** Sends one statement that is safe to repeat. Its placeholders are `$1`, `$2` and so on. */
type Query = <Row>(sql: string, ...values: Value[]) => Promise<Row[]>;

export interface RunRow {
  readonly id: string;
  readonly thread_id: string | null;
  /** Null while the run has no call to finish. */
  readonly interrupts: string | null;
  /** Milliseconds since 1970. */
  readonly written_at: number | string;
}

/** The lock on a run, whose row names `holder`. */
export interface Hold {
  readonly holder: string;
  readonly query: Query;
  /** Gives false if the row no longer names the holder. */
  append(records: string[]): Promise<boolean>;
  unlock(): Promise<void>;
}

/** All ids that it is given have been through `toKey`, and all JSON is text. */
export interface Tables {
  /** What errors call the store. */
  readonly name: string;
  /** The stores that have the same one share their sweeps. */
  readonly owner: object;
  readonly query: Query;
  create(run: string, thread: string | null): Promise<Hold>;
  claim(run: string): Promise<Hold | 'held' | undefined>;
  waiting(thread: string | null, filter: WaitingFilter): Promise<WaitingRun[]>;
  /** A page of the runs that meet a condition, beginning with the one that was written last. */
  runs(where: string, values: Value[], page: string): Promise<(RunRow & { is_held: boolean })[]>;
  readItems(thread: string, list: string, last: number): Promise<{ item: string }[]>;
  appendItems(
    thread: string,
    list: string,
    items: string[],
    keep: number,
    run: string | null,
  ): Promise<unknown>;
  /** Gives false while another run has the lock on the list. */
  tryLock(thread: string, list: string, run: string): Promise<boolean>;
  prune(before: Date): Promise<void>;
}

export function sqlStore(tables: Tables, retention: number): Store {
  const explained = <Result>(action: string, work: () => Promise<Result>): Promise<Result> =>
    work().catch((cause: unknown) => Promise.reject(storeFailure(tables.name, action, cause)));

  /** No request waits for a sweep. If one fails, the next does its work. */
  function pruneIfDue(): void {
    sweep(tables.owner, retention, (before) => tables.prune(before))?.catch(() => {});
  }

  function claimOf(run: string, hold: Hold, records: JournalRecord[]): Claim {
    const own = 'WHERE id = $1 AND holder = $2';
    let isReleased = false;
    return {
      records,
      append: (added) =>
        explained(`add to the run ${run}`, async () => {
          if (isReleased || !(await hold.append(added.map(toText)))) throw new Error(CLAIM_LOST);
        }),
      release: (waiting, discard) =>
        explained(`release the run ${run}`, async () => {
          if (isReleased) return;
          isReleased = true;
          try {
            if (discard && !waiting) await hold.query(`DELETE FROM toolwright_runs ${own}`, run, hold.holder);
            // A row may go on naming a holder whose lock is gone, just as after a crash.
            else if (waiting !== 'unchanged') {
              const sql = `UPDATE toolwright_runs SET holder = NULL, interrupts = $3 ${own}`;
              await hold.query(sql, run, hold.holder, waiting ? toText(waiting) : null);
            }
          } finally {
            await hold.unlock();
          }
        }),
    };
  }

  async function recordsOf(run: string, from: number): Promise<JournalRecord[]> {
    const sql =
      'SELECT record FROM toolwright_records WHERE run_id = $1 AND position >= $2 ORDER BY position';
    return (await tables.query<{ record: string }>(sql, run, from)).map(({ record }) => toRecord(record));
  }

  async function put(key: string, value: Json, until: Date, threadId?: string): Promise<void> {
    const sql = `INSERT INTO toolwright_values VALUES ($1, $2, $3, $4) ON CONFLICT (key) DO UPDATE
      SET thread_id = excluded.thread_id, expires_at = excluded.expires_at, value = excluded.value`;
    await tables.query(sql, toValueKey(key), toKeyOrNull(threadId), +until, toText(value));
  }

  return {
    durable: true,
    create: (id, threadId) =>
      explained('start a run', async () => {
        const hold = await tables.create(toKey(id), toKeyOrNull(threadId));
        pruneIfDue();
        return claimOf(toKey(id), hold, []);
      }),
    claim: (id, from) =>
      explained(`claim the run ${toKey(id)}`, async () => {
        const run = toKey(id);
        const hold = await whileHeld(() => tables.claim(run));
        try {
          return hold && claimOf(run, hold, await recordsOf(run, from));
        } catch (thrown) {
          await hold!.unlock();
          throw thrown;
        }
      }),
    waiting: (filter = {}) =>
      explained('list the waiting runs', () => tables.waiting(toKeyOrNull(filter.threadId), filter)),
    runs: ({ id, threadId, waiting, limit = 50, offset = 0 } = {}) =>
      explained('list the runs', async () => {
        const values: Value[] = [];
        const bind = (value: Value): string => `$${values.push(value)}`;
        const conditions = [
          id !== undefined && `id = ${bind(toKey(id))}`,
          threadId !== undefined && `thread_id = ${bind(toKey(threadId))}`,
          waiting && 'interrupts IS NOT NULL',
        ];
        const page = `LIMIT ${bind(toCount(limit))} OFFSET ${bind(offset)}`;
        const rows = await tables.runs(conditions.filter(Boolean).join(' AND ') || 'TRUE', values, page);
        return rows.map((row) => ({
          ...describe(row),
          status: row.is_held ? 'running' : row.interrupts === null ? 'ended' : 'waiting',
        }));
      }),
    readRun: (id) => explained('read a run', () => recordsOf(toKey(id), 0)),
    readThread: (threadId, list, last) =>
      explained('read a thread', async () => {
        const rows = await tables.readItems(toKey(threadId), toKey(list), toCount(last));
        return rows.map(({ item }) => JSON.parse(item) as Json);
      }),
    appendToThread: (threadId, list, items, keep, runId) =>
      explained('add to a thread', async () => {
        await tables.appendItems(
          toKey(threadId),
          toKey(list),
          items.map(toText),
          toCount(keep),
          toKeyOrNull(runId),
        );
      }),
    lock: (threadId, list, runId, signal) =>
      explained('lock a thread', async () => {
        const [thread, run] = [toKey(threadId), toKey(runId)];
        await whileHeld(
          async () => signal?.aborted || (await tables.tryLock(thread, toKey(list), run)) || 'held',
        );
        if (signal?.aborted) return [];
        const sql = `SELECT id, record FROM toolwright_runs JOIN toolwright_records ON run_id = id
          WHERE thread_id = $1 AND id <> $2 AND interrupts = '[]' ORDER BY written_at, id, position`;
        const unsettled = new Map<string, JournalRecord[]>();
        for (const { id, record } of await tables.query<{ id: string; record: string }>(sql, thread, run))
          ensure(unsettled, id, () => []).push(toRecord(record));
        return [...unsettled].map(([id, records]) => ({ id: fromKey(id), records }));
      }),
    deleteThread: (threadId) =>
      explained('delete a thread', async () => {
        // What could write to the thread is stopped first, so that the later statements see all that was written.
        await put(deletionKey(threadId), randomUUID(), after(DELETION_MS));
        for (const table of ['runs', 'values', 'threads'])
          await tables.query(`DELETE FROM toolwright_${table} WHERE thread_id = $1`, toKey(threadId));
      }),
    prune: (before) => explained('prune', () => tables.prune(before)),
    put: (...args) => explained('keep a value', () => put(...args).then(pruneIfDue)),
    get: (keys) =>
      explained('read values', async () => {
        const wanted = keys.map(toValueKey);
        const sql = `SELECT key, value FROM toolwright_values
          WHERE expires_at > $1 AND key IN (${wanted.map((_, at) => `$${at + 2}`).join() || 'NULL'})`;
        const rows = await tables.query<{ key: string; value: string }>(sql, Date.now(), ...wanted);
        const found = new Map(rows.map(({ key, value }) => [key, JSON.parse(value) as Json]));
        return wanted.map((key) => found.get(key));
      }),
  };
}

/** Gives nothing for a run that the filter leaves out. */
export function toWaitingRun(
  row: RunRow,
  texts: readonly string[],
  filter: WaitingFilter,
): WaitingRun | undefined {
  const records = texts.map(toRecord);
  const stored = describe(row);
  if (filter.resumable && hasLapsed(records, stored.interrupts)) return undefined;
  const run = waitingRun(stored, records);
  // Before journal version 3 only this note named the agent.
  const request = records.find((record) => record.type === 'noted' && record.key === 'request');
  const named = {
    ...run,
    agent: run.agent ?? (request as { value?: { agent?: string } } | undefined)?.value?.agent,
  };
  return matches(named, filter) ? named : undefined;
}

export function isLapsed(row: RunRow, texts: readonly string[]): boolean {
  return hasLapsed(texts.map(toRecord), describe(row).interrupts);
}

function describe(row: RunRow): Omit<StoredRun, 'status'> {
  return {
    id: fromKey(row.id),
    threadId: row.thread_id === null ? undefined : fromKey(row.thread_id),
    interrupts: JSON.parse(row.interrupts ?? '[]') as StoredRun['interrupts'],
    updatedAt: new Date(Number(row.written_at)),
  };
}

export function checkSchemaVersion(found: unknown): void {
  if (found === SCHEMA_VERSION) return;
  if (typeof found !== 'number' || !(found > SCHEMA_VERSION)) {
    throw new Error('the table toolwright_schema holds no version. Restore it from a backup');
  }
  throw new Error(
    `its schema is version ${found}, written by a newer Toolwright, and this one reads version ` +
      `${SCHEMA_VERSION}. Upgrade the toolwright package`,
  );
}

export function storeFailure(store: string, action: string, cause: unknown): Error {
  // A refused connection to a name with several addresses has no message of its own.
  const { message } = (cause instanceof AggregateError ? cause.errors[0] : cause) as Error;
  return new Error(`${store} could not ${action}: ${message.replace(/\.$/, '')}.`, { cause });
}

/** Repeats `attempt` for as long as somebody else holds what it wants. */
async function whileHeld<Result>(attempt: () => Promise<Result | 'held'>): Promise<Result> {
  for (let pause = 2; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const result = await attempt();
    if (result !== 'held') return result;
    await sleep(pause);
  }
}

/** Turns a count into a number that a database takes, as it takes no `Infinity`. */
export function toCount(count = Infinity): number {
  return Math.min(count, Number.MAX_SAFE_INTEGER);
}

/** A host's id as text that a database keeps exactly, which NUL and lone surrogates are not. */
function toKey(id: string): string {
  return JSON.stringify(id).slice(1, -1);
}

/** A value's key may have any length, which an entry of an index may not. */
function toValueKey(key: string): string {
  return createHash('sha256').update(toKey(key)).digest('base64url');
}

const toKeyOrNull = (id: string | undefined): string | null => (id === undefined ? null : toKey(id));
const fromKey = (key: string): string => JSON.parse(`"${key}"`) as string;
const toText = (value: unknown): string => JSON.stringify(value);
const toRecord = (text: string): JournalRecord => JSON.parse(text) as JournalRecord;
