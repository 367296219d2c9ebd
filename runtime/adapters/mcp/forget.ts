// Keeps an invocation that never ends from growing. Counters stay, so handles and ordering edges are unaffected.

import type { LocalRun } from '../../call/engine.js';
import type { Call, ToolHistory } from '../../graph/journal.js';

/** Drops all but the last `keep` calls of a tool, short of any that an open call relies on. */
export function forgetCalls({ journal, driver }: LocalRun, tool: ToolHistory, keep: number): void {
  if (tool.calls.length <= keep) return;
  const inUse = new Set([...journal.open].flatMap(({ sources = [] }) => sources.map(([, index]) => index)));
  const isNeeded = (call: Call): boolean => call.turn.open > 0 || inUse.has(call.index);
  while (tool.calls.length > keep && !isNeeded(tool.calls[0]!)) {
    const call = tool.calls.shift()!;
    tool.forgotten++;
    // Positions are identities, so these arrays get holes, which take no room.
    Reflect.deleteProperty(journal.calls, call.index);
    Reflect.deleteProperty(journal.turns, call.turn.index);
    for (const id of call.questions?.keys() ?? []) journal.askers.delete(id);
    driver.causes.delete(call);
  }
}

/** Drops the records from position `from` on. Only for a run that no store will be given. */
export function forgetRecords({ journal: { records } }: LocalRun, from: number): void {
  for (let at = from; at < records.length; at++) Reflect.deleteProperty(records, at);
}
