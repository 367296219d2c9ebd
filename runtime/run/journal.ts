import type { Ending, Question } from '../call/job.js';
import type { Interrupt } from '../host.js';
import { ensure } from '../maps.js';
import type { Json } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';
import {
  type Boundary,
  type CallRecord,
  JOURNAL_VERSION,
  type JournalRecord,
  type Opened,
  type Planned,
  type Source,
  type ThreadResult,
} from './records.js';

// Times here are positions in the journal, never a clock's.

export interface Turn {
  readonly index: number;
  readonly at: number;
  readonly calls: Call[];
  open: number;
}

export interface Call {
  readonly index: number;
  readonly id: string;
  readonly handle: string;
  readonly planned: Planned;
  readonly tool: ToolHistory;
  readonly turn: Turn;
  /** Which call of its tool this is, leaving out those that were turned away. */
  readonly rank: number;
  readonly plannedAt: number;
  sources?: readonly Source[];
  supplied?: Map<string, Sealed | undefined>;
  suppliedLabels?: readonly string[];
  relayed?: readonly Interrupt[];
  questions?: Map<string, Question>;
  answers?: Map<string, Sealed | undefined>;
  approvedBy?: string;
  started?: true;
  writes?: true;
  /** The host has asked for a retry, which has not started yet. */
  mayRepeat?: boolean;
  ending?: Ending;
  endedAt: number;
}

/** All that one invocation knows of one tool. */
export class ToolHistory {
  readonly name: string;
  readonly calls: Call[] = [];
  /** A call that has a handle of its own is also found by its number. */
  readonly byHandle = new Map<string, Call>();
  /** Of the last replayed invocation that called the tool. */
  readonly earlier: ToolHistory | undefined;
  lastNumber = 0;
  lastSuccessAt = 0;
  open = 0;
  /** Calls that ended without starting. */
  turnedAway = 0;
  successes = 0;
  /** Calls that gave a plan in place of a result, or were skipped for another's. */
  previews = 0;
  skipped = 0;
  /** Undefined until the thread has been asked. */
  recalled: ThreadResult | null | undefined;

  constructor(name: string, earlier?: ToolHistory) {
    this.name = name;
    this.earlier = earlier;
  }

  /** This invocation's history and those before it, newest first. */
  get lineage(): ToolHistory[] {
    const all: ToolHistory[] = [this];
    for (const { earlier } of all) if (earlier) all.push(earlier);
    return all;
  }
}

/** The state that an invocation's records add up to. Each record costs constant time. */
export class Journal {
  readonly records: JournalRecord[] = [];
  readonly turns: Turn[] = [];
  readonly calls: Call[] = [];
  readonly open = new Set<Call>();
  /** By the id of every interrupt that was ever raised. */
  readonly askers = new Map<string, Call>();
  readonly notes = new Map<string, Json>();
  readonly reserved = new Set<string>();
  /** When the planner was first shown text of each untrusted tool. */
  readonly exposures = new Map<string, number>();
  /** When a write last started or ended. */
  lastWriteAt = 0;
  readonly #tools = new Map<string, ToolHistory>();
  readonly #boundaries = new Map<string, number[]>();
  readonly #withdrawn = new Map<string, Set<number>>();
  readonly #uses = new Map<string, Call[]>();

  get header(): Opened {
    return this.records[0] as Opened;
  }

  tool(name: string): ToolHistory {
    return ensure(this.#tools, name, () => new ToolHistory(name));
  }

  /** When each boundary of one reevaluate edge accrued. */
  boundaries({ trigger, target, timing }: Omit<Boundary, 'type'>): number[] {
    return ensure(this.#boundaries, `${trigger} ${target} ${timing}`, () => []);
  }

  /** The calls of `producer` whose results `consumer` has rejected. */
  withdrawn(consumer: string, producer: string): Set<number> {
    return ensure(this.#withdrawn, `${consumer} ${producer}`, () => new Set());
  }

  /** The calls of `consumer` that were given the result of `source`, a call of `producer`. */
  uses(consumer: string, producer: string, source: number): Call[] {
    return ensure(this.#uses, `${consumer} ${producer} ${source}`, () => []);
  }

  append(record: JournalRecord): void {
    if (record.type === 'opened' && record.version > JOURNAL_VERSION) {
      throw new Error('This run was stored by a newer Toolwright. Upgrade the toolwright package.');
    }
    const at = this.records.push(record);
    if ('call' in record) this.#update(this.calls[record.call]!, record, at);
    else if (record.type === 'planned') this.#plan(record, at);
    else if (record.type === 'boundary') this.boundaries(record).push(at);
    else if (record.type === 'recalled') this.tool(record.tool).recalled = record.result;
    else if (record.type === 'noted') this.notes.set(record.key, record.value);
    else if (record.type === 'reserved') for (const key of record.keys) this.reserved.add(key);
    else if (record.type === 'exposed') this.#expose(record.sources, 0);
    else if (record.type === 'invocation') this.#beginInvocation();
  }

  #expose(sources: readonly string[], at: number): void {
    for (const source of sources) if (!this.exposures.has(source)) this.exposures.set(source, at);
  }

  #beginInvocation(): void {
    for (const [name, tool] of this.#tools)
      if (tool.calls[0]) this.#tools.set(name, new ToolHistory(name, tool));
    this.#boundaries.clear();
  }

  #plan(planned: Planned, at: number): void {
    const tool = this.tool(planned.tool);
    const turn = (this.turns[planned.turn] ??= { index: planned.turn, at, calls: [], open: 0 });
    tool.lastNumber = Math.max(tool.lastNumber, planned.after ?? 0) + 1;
    const numbered = `${tool.name}#${tool.lastNumber}`;
    const handle = planned.handle ?? numbered;
    const call = {
      index: this.calls.length,
      id: planned.id ?? handle,
      handle,
      planned,
      tool,
      turn,
      rank: tool.calls.length + 1 - tool.turnedAway,
      plannedAt: at,
      endedAt: 0,
    };
    this.calls.push(call);
    this.open.add(call);
    tool.byHandle.set(numbered, call);
    if (planned.handle) tool.byHandle.set(handle, call);
    for (const group of [tool, turn]) {
      group.calls.push(call);
      group.open++;
    }
  }

  #update(call: Call, record: CallRecord, at: number): void {
    if (record.type === 'bound') {
      call.sources = record.sources;
      for (const [, source, producer] of record.sources)
        this.uses(call.tool.name, producer, source).push(call);
    } else if (record.type === 'supplied') {
      (call.supplied ??= new Map()).set(record.arg, record.value);
      call.suppliedLabels = [...(call.suppliedLabels ?? []), ...(record.untrusted ?? [])];
    } else if (record.type === 'relayed') {
      call.relayed = record.interrupts;
      for (const { id } of record.interrupts) this.askers.set(id, call);
    } else if (record.type === 'asked') {
      (call.questions ??= new Map()).set(record.question.id, record.question);
      this.askers.set(record.question.id, call);
    } else if (record.type === 'answered') {
      (call.answers ??= new Map()).set(record.id, record.value);
      const isApproval = call.questions?.get(record.id)?.kind === 'approval';
      if (isApproval && record.value?.json === true) call.approvedBy = record.by;
    } else if (record.type === 'started') {
      call.started = true;
      call.mayRepeat = false;
      call.writes = record.writes;
      if (call.writes) this.lastWriteAt = at;
    } else if (record.type === 'retried') call.mayRepeat = true;
    else if (record.type === 'withdrawn') this.withdrawn(call.tool.name, record.producer).add(record.source);
    else this.#end(call, record.ending, at);
  }

  #end(call: Call, ending: Ending, at: number): void {
    const { tool } = call;
    call.ending = ending;
    call.endedAt = at;
    this.open.delete(call);
    call.turn.open--;
    tool.open--;
    if (ending.untrusted) this.#expose(shownLabels(call), at);
    if (!call.started) tool.turnedAway++;
    if (ending.status === 'skipped') tool.skipped++;
    if (ending.status === 'skipped' || ending.isPlan) tool.previews++;
    if (call.writes) this.lastWriteAt = at;
    if (ending.status !== 'ok') return;
    tool.successes++;
    tool.lastSuccessAt = at;
  }
}

/** The labels of an ended call that its planner gets to see. It sees nothing of a call that the runtime added. */
export function shownLabels({ ending, planned }: Call): readonly string[] {
  return (!ending!.withheld && !planned.added && ending!.untrusted) || [];
}
