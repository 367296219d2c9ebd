// A stored run as a person reads it. It also shows the calls of tools that have since gone.

import type { Kernel } from '../call/kernel.js';
import type { CallOutcome } from '../host.js';
import { ensure } from '../maps.js';
import type { Json } from '../schema/schema.js';
import type { StoredRun } from '../stores/store.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { Journal } from './journal.js';
import type { JournalRecord } from './records.js';

/** One call of a stored run. Its values are JSON. */
export interface PastCall extends CallOutcome {
  readonly handle: string;
  /** By each parameter that another tool filled, the position of that tool's call, or -1 if that is not known. */
  readonly sources: Readonly<Record<string, number>>;
  /** By each parameter that a person was asked for, the answer. A password is never stored. */
  readonly answers: Readonly<Record<string, Json | undefined>>;
  /** The output is a dry run's plan. */
  readonly isPlan?: true;
  /** It is a write that started, and whose end nobody recorded. */
  readonly isInDoubt: boolean;
}

export interface PastWork {
  readonly dryRun: boolean;
  readonly calls: readonly PastCall[];
  /** By name, the agents and scripts that worked inside it. */
  readonly inner: Readonly<Record<string, PastWork>>;
}

/** What `history` gives. */
export interface RunHistory extends StoredRun, PastWork {}

export function historyOf(run: StoredRun, records: readonly JournalRecord[], kernel: Kernel): RunHistory {
  const { vault } = kernel.executor();
  vault.keyring.refresh();
  // More may be private by now than when the run was stored, so every value is redacted again.
  const redact = <Value>(value: Value): Value => value && (vault.seal(value).json as Value);
  return { ...run, interrupts: redact(run.interrupts), ...workOf(records) };

  function workOf(records: readonly JournalRecord[]): PastWork {
    const journal = new Journal();
    const inner = new Map<string, JournalRecord[]>();
    for (const record of records) journal.append(record);
    for (const [key, batch] of journal.notes) {
      const name = /^run:(.*):\d+$/s.exec(key)?.[1];
      if (name) ensure(inner, name, () => []).push(...(batch as unknown as JournalRecord[]));
    }
    const dryRun = !!journal.header?.dryRun;
    return {
      dryRun,
      inner: Object.fromEntries([...inner].map(([name, own]) => [name, workOf(own)])),
      calls: journal.calls.map(({ id, handle, planned, ending, sources = [], questions = [], ...call }) => {
        const entry = kernel.graph.entry(planned.tool);
        const mayHaveActed = call.started && !call.mayRepeat && (entry ? !isReadOnly(entry) : call.writes);
        return {
          id,
          tool: planned.tool,
          handle,
          args: redact((planned.args ?? planned.sent)?.json),
          sources: Object.fromEntries(sources.map(([arg, source]) => [arg, source?.index ?? -1])),
          answers: Object.fromEntries(
            [...questions.values()].flatMap(({ id, arg }) =>
              arg ? [[arg, redact(call.answers?.get(id)?.json)]] : [],
            ),
          ),
          approvedBy: call.approvedBy,
          status: ending?.status ?? 'waiting',
          output: redact((ending?.output ?? ending?.salvaged)?.json),
          error: redact(ending?.error),
          isPlan: ending?.isPlan,
          isInDoubt: run.status === 'waiting' && !dryRun && !ending && !!mayHaveActed,
        };
      }),
    };
  }
}
