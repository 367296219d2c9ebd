// What `waiting()` tells of a run, for every store.

import type { Interrupt } from '../host.js';
import type { JournalRecord } from '../run/records.js';
import type { Fields } from '../schema/kinds.js';
import type { WaitingCall, WaitingFilter, WaitingRun } from './store.js';

/** The id of a run that a framework or an MCP client began. Only they can answer its questions. */
export const ADAPTERS_RUN = /^(call|step|disposable)-/;

/** The run that `records` describe. Its notes may be left out. */
export function waitingRun(
  run: Omit<WaitingRun, 'agent' | 'calls'>,
  records: readonly JournalRecord[],
): WaitingRun {
  const calls: (WaitingCall | [])[] = [];
  let agent: string | undefined;
  for (const record of records) {
    if (record.type === 'opened') agent = record.agent;
    if (record.type === 'planned') calls.push({ tool: record.tool, args: record.args?.json as Fields });
    if (record.type === 'ended') calls[record.call] = [];
    // A person may have edited the arguments.
    if (record.type === 'answered' && record.args)
      Object.assign(calls[record.call]!, { args: record.args.json });
  }
  return structuredClone({ ...run, agent, calls: calls.flat() });
}

/** Whether a run passes all of a filter but its `limit`. The questions of a script count as calls of their tools. */
export function matches(
  run: Partial<Pick<WaitingRun, 'agent'>> &
    Pick<WaitingRun, 'id' | 'threadId' | 'interrupts'> & {
      readonly calls: readonly { readonly tool: string }[];
    },
  { threadId = run.threadId, agent = run.agent, tool, resumable }: WaitingFilter,
): boolean {
  if (resumable && run.interrupts[0] && ADAPTERS_RUN.test(run.id)) return false;
  const hasTool = !tool || [...run.calls, ...run.interrupts].some((one) => one.tool === tool);
  return hasTool && threadId === run.threadId && agent === run.agent;
}

/** Whether a waiting run may be dropped: its approvals have all expired, and it has no call in doubt. */
export function hasLapsed(records: readonly JournalRecord[], interrupts: readonly Interrupt[] = []): boolean {
  const isExpired = ({ expiresAt }: Interrupt): boolean => Date.now() > Date.parse(expiresAt!);
  if (!interrupts[0] || !interrupts.every(isExpired)) return false;
  const inDoubt = new Set<number>();
  for (const record of records) {
    if (record.type === 'started') inDoubt.add(record.call);
    if (record.type === 'ended' || record.type === 'relayed') inDoubt.delete(record.call);
  }
  return !inDoubt.size;
}
