// What the SQL stores share: their schema's version, how values become text, and how failures read.

import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JournalRecord } from '../run/records.js';
import type { RunFilter, StoredRun, UnsettledRun, WaitingRun } from './store.js';
import { hasLapsed, waitingRun } from './waiting.js';

/** Of the tables. The records in them carry a version of their own. */
export const SCHEMA_VERSION = 2;

const LONGEST_PAUSE_MS = 200;

export const CLAIM_LOST = 'the run was deleted, or taken over by another process';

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

/** A host's id as text that a database keeps exactly, which NUL and lone surrogates are not. */
export function toKey(id: string): string {
  return JSON.stringify(id).slice(1, -1);
}

/** A value's key may have any length, which an entry of an index may not. */
export function toValueKey(key: string): string {
  return createHash('sha256').update(toKey(key)).digest('base64url');
}

/** Turns a count into a number that a database takes, as it takes no `Infinity`. */
export function toCount(count = Infinity): number {
  return Math.min(count, Number.MAX_SAFE_INTEGER);
}

function fromKey(key: string): string {
  return JSON.parse(`"${key}"`) as string;
}

export interface WaitingRow {
  readonly id: string;
  readonly thread_id: string | null;
  readonly interrupts: string;
  /** Milliseconds since 1970. */
  readonly written_at: number | string;
}

/** Picks the rows of `toolwright_records` that `waitingRun` and `isLapsed` read, and may let others through. */
export const DESCRIBES_RUN = `(record LIKE '%"key":"request"%' OR record NOT LIKE '{"type":"noted"%')`;

export function toWaitingRun(row: WaitingRow, records: readonly string[]): WaitingRun {
  const run = {
    id: fromKey(row.id),
    threadId: row.thread_id === null ? undefined : fromKey(row.thread_id),
    interrupts: JSON.parse(row.interrupts) as WaitingRun['interrupts'],
    updatedAt: new Date(Number(row.written_at)),
  };
  const parsed = records.map(toRecord);
  const waiting = waitingRun(run, parsed);
  // Before journal version 3 only this note named the agent.
  const request = parsed.find((record) => record.type === 'noted' && record.key === 'request');
  return {
    ...waiting,
    agent: waiting.agent ?? (request as { value?: { agent?: string } } | undefined)?.value?.agent,
  };
}

/** Whether a waiting run may be pruned: its approvals have all expired, and it has no write in doubt. */
export function isLapsed(row: WaitingRow, records: readonly string[]): boolean {
  const inDoubt = new Set<number>();
  for (const record of records.map(toRecord)) {
    if (record.type === 'started') inDoubt.add(record.call);
    if (record.type === 'ended' || record.type === 'relayed') inDoubt.delete(record.call);
  }
  return inDoubt.size === 0 && hasLapsed(JSON.parse(row.interrupts) as WaitingRun['interrupts']);
}

function toRecord(text: string): JournalRecord {
  return JSON.parse(text) as JournalRecord;
}

export interface RunRow extends Omit<WaitingRow, 'interrupts'> {
  readonly interrupts: string | null;
}

export function toStoredRun(row: RunRow, isHeld: boolean): StoredRun {
  return {
    id: fromKey(row.id),
    threadId: row.thread_id === null ? undefined : fromKey(row.thread_id),
    status: isHeld ? 'running' : row.interrupts === null ? 'ended' : 'waiting',
    interrupts: JSON.parse(row.interrupts ?? '[]') as StoredRun['interrupts'],
    updatedAt: new Date(Number(row.written_at)),
  };
}

/**
 * The clauses that pick a page of `toolwright_runs AS run`, and their values. `placeholder` gives a dialect's mark for
 * the nth value, and `tieBreaker` orders the runs of one instant, so that pages neither overlap nor leave gaps.
 */
export function pageOfRuns(
  { id, threadId, waiting, limit = 50, offset = 0 }: RunFilter,
  placeholder: (nth: number) => string,
  tieBreaker: string,
): [clauses: string, ...values: (string | number)[]] {
  const values: (string | number)[] = [];
  const bind = (value: string | number): string => placeholder(values.push(value));
  const conditions = [
    id !== undefined && `id = ${bind(toKey(id))}`,
    threadId !== undefined && `thread_id = ${bind(toKey(threadId))}`,
    waiting && 'interrupts IS NOT NULL',
  ];
  const clauses = `WHERE ${conditions.filter(Boolean).join(' AND ') || 'TRUE'}
    ORDER BY run.written_at DESC, ${tieBreaker} DESC LIMIT ${bind(toCount(limit))} OFFSET ${bind(offset)}`;
  return [clauses, ...values];
}

/** Repeats `attempt` for as long as somebody else holds what it wants. */
export async function whileHeld<Result>(
  attempt: () => Result | 'held' | Promise<Result | 'held'>,
): Promise<Result> {
  for (let pause = 2; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const result = await attempt();
    if (result !== 'held') return result;
    await sleep(pause);
  }
}

/** Selects `UnsettledRow`s, given the placeholders of a thread and of the run to leave out. */
export function selectUnsettled(threadId: string, runId: string): string {
  return `SELECT id, record FROM toolwright_runs JOIN toolwright_records ON run_id = id
    WHERE thread_id = ${threadId} AND id <> ${runId} AND interrupts = '[]' ORDER BY written_at, id, position`;
}

export interface UnsettledRow {
  readonly id: string;
  readonly record: string;
}

export function toUnsettledRuns(rows: readonly UnsettledRow[]): UnsettledRun[] {
  const runs = new Map<string, JournalRecord[]>();
  for (const { id, record } of rows) {
    if (!runs.has(id)) runs.set(id, []);
    runs.get(id)!.push(JSON.parse(record) as JournalRecord);
  }
  return [...runs].map(([id, records]) => ({ id: fromKey(id), records }));
}

export function storeFailure(store: string, action: string, cause: unknown): Error {
  // A refused connection to a name with several addresses has no message of its own.
  const { message } = (cause instanceof AggregateError ? cause.errors[0] : cause) as Error;
  return new Error(`${store} could not ${action}: ${message.replace(/\.$/, '')}.`, { cause });
}
