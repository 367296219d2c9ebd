import type { Admission } from '../call/job.js';
import { ensure } from '../maps.js';
import { canonical } from '../schema/canonical.js';
import { identityOf } from '../secrets/sealing.js';
import { type Call, Journal } from './journal.js';
import { migrateResult } from './migrations.js';
import type { Boundary, JournalRecord } from './records.js';

/** A journal that also keeps track of what only edges ask about. */
export class EdgeJournal extends Journal {
  /** The calls that consumers have named by their arguments, by `namingKey`. */
  readonly named = new Map<string, Call>();
  readonly #boundaries = new Map<string, number[]>();
  readonly #withdrawn = new Map<string, Set<number>>();

  /** When each boundary of one reevaluate edge accrued. */
  boundaries({ trigger, target, timing }: Omit<Boundary, 'type'>): number[] {
    return ensure(this.#boundaries, `${trigger} ${target} ${timing}`, () => []);
  }

  /** The calls of `producer` whose results `consumer` has rejected. */
  withdrawn(consumer: string, producer: string): Set<number> {
    return ensure(this.#withdrawn, `${consumer} ${producer}`, () => new Set());
  }

  override append(record: JournalRecord): void {
    super.append(record);
    if (record.type === 'boundary') this.boundaries(record).push(this.records.length);
    if (record.type === 'withdrawn')
      this.withdrawn(this.calls[record.call]!.tool.name, record.producer).add(record.source);
    if (record.type === 'recalled' && record.result?.ok) {
      const { ending, ...planned } = migrateResult(record.tool, record.result)[0]!;
      this.create(
        { ...planned, type: 'planned', turn: -1, replayed: 'earlier' },
        -1,
        this.records.length,
      ).ending = ending;
    }
    if (record.type === 'planned' && record.for !== undefined && !record.again)
      this.named.set(namingKey(this.calls.at(-1)!, record.tool, record), this.calls.at(-1)!);
  }
}

/** Equal for the equal calls that one requested call names, at any depth. `call` is that one, or one made for it. */
export function namingKey(call: Call, tool: string, { args, inputs, useResults }: Admission): string {
  return `${call.planned.for ?? call.index} ${tool} ${identityOf(args)} ${canonical([inputs, useResults])}`;
}
