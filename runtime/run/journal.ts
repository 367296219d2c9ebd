import type { Ending, Question } from '../call/job.js';
import type { Interrupt } from '../host.js';
import { ensure } from '../maps.js';
import type { Json } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';
import { migrateHeader } from './migrations.js';
import type { CallRecord, JournalRecord, Mark, Opened, Planned } from './records.js';

// Times here are positions in the journal, never a clock's.

/** The calls that a planner asked for together. */
export interface Turn {
  readonly index: number;
  readonly at: number;
  readonly calls: Call[];
  open: number;
}

/** The call whose result fills a parameter. */
export type Source = readonly [arg: string, call: Call];

export interface Call {
  readonly index: number;
  readonly id: string;
  readonly handle: string;
  planned: Planned;
  readonly tool: ToolHistory;
  readonly turn: Turn;
  /** The call's number among those of its tool, not counting calls that ended without starting. */
  readonly rank: number;
  readonly plannedAt: number;
  /** Whether the planner is told how the call ended. It is not told of a call that the runtime added. */
  isShown: boolean;
  sources?: readonly Source[];
  supplied?: Map<string, Sealed | undefined>;
  suppliedLabels?: readonly string[];
  relayed?: readonly Interrupt[];
  questions?: Map<string, Question>;
  answers?: Map<string, Sealed | undefined>;
  /** The approval that was raised for the call's present values. */
  approval?: Question;
  approvedBy?: string;
  /** A person has declined one of its approvals, which may have lapsed. No later answer undoes that. */
  isDeclined?: true;
  /** Why a person declined it. */
  reason?: string;
  /** The arguments that a person put in place of the planner's. */
  edited?: Sealed;
  /** An edit or a deploy has changed the call's arguments or edges since its references were checked. */
  isAltered?: true;
  /** The write mark at the time when this reading was taken, or when the plan for its approval was made. */
  mark?: Mark;
  started?: true;
  writes?: true;
  /** The host has asked for a retry, which has not started yet. */
  mayRepeat?: boolean;
  ending?: Ending;
  endedAt: number;
  identity?: string;
}

/** What one invocation knows of one tool. */
export interface ToolHistory {
  readonly name: string;
  /** The calls that ordering edges count. */
  readonly calls: Call[];
  /** The results that came from earlier invocations. */
  readonly earlier: Call[];
  lastNumber: number;
  /** Calls that ended without starting. */
  turnedAway: number;
  /** A person has approved all its calls. */
  isAllowed?: true;
}

/** The state that an invocation's records add up to. Each record costs constant time. */
export class Journal {
  /** Absent only until a stored run has been loaded. */
  header!: Opened;
  readonly records: JournalRecord[] = [];
  readonly turns: Turn[] = [];
  readonly calls: Call[] = [];
  readonly open = new Set<Call>();
  /** The call that raised each interrupt, by the interrupt's id. */
  readonly askers = new Map<string, Call>();
  readonly notes = new Map<string, Json>();
  readonly reserved = new Set<string>();
  /** When the planner was first shown text of each untrusted tool. */
  readonly exposures = new Map<string, number>();
  /** When a write last started or ended. */
  lastWriteAt = 0;
  readonly #tools = new Map<string, ToolHistory>();

  tool(name: string): ToolHistory {
    return ensure(this.#tools, name, () => this.newHistory(name));
  }

  protected newHistory(name: string): ToolHistory {
    return { name, calls: [], earlier: [], lastNumber: 0, turnedAway: 0 };
  }

  append(record: JournalRecord): void {
    if (record.type === 'opened') this.header = migrateHeader(record);
    const at = this.records.push(record);
    if ('call' in record) this.#update(this.calls[record.call]!, record, at);
    else if (record.type === 'planned') this.#plan(record, at);
    else if (record.type === 'noted') this.notes.set(record.key, record.value);
    else if (record.type === 'reserved') for (const key of record.keys) this.reserved.add(key);
    else if (record.type === 'exposed') this.#expose(record.sources, 0);
  }

  #expose(sources: readonly string[], at: number): void {
    for (const source of sources) if (!this.exposures.has(source)) this.exposures.set(source, at);
  }

  #plan(planned: Planned, at: number): void {
    const call = this.create(planned, this.calls.length, at);
    this.calls.push(call);
    this.open.add(call);
    call.turn.calls.push(call);
    call.turn.open++;
  }

  protected create(planned: Planned, index: number, at: number): Call {
    const { replayed } = planned;
    const tool = this.tool(planned.tool);
    const fresh = { index: planned.turn, at, calls: [], open: 0 };
    if (isCounted(planned)) tool.lastNumber = Math.max(tool.lastNumber, planned.after ?? 0) + 1;
    const handle = planned.handle ?? `${tool.name}#${tool.lastNumber}`;
    const call = {
      index,
      id: planned.id ?? handle,
      handle,
      planned,
      tool,
      turn: replayed ? fresh : (this.turns[planned.turn] ??= fresh),
      rank: tool.calls.length + 1 - tool.turnedAway,
      plannedAt: at,
      isShown: !planned.added,
      endedAt: 0,
    };
    if (isCounted(planned)) tool.calls.push(call);
    return call;
  }

  #update(call: Call, record: CallRecord, at: number): void {
    if (record.type === 'bound') {
      call.sources = record.sources.map(([arg, source, producer]) => [
        arg,
        this.calls[source] ?? this.tool(producer).earlier[0]!,
      ]);
      if (record.changed) call.approval = call.approvedBy = undefined;
    } else if (record.type === 'relayed') {
      call.relayed = record.interrupts;
      for (const { id } of record.interrupts) this.askers.set(id, call);
    } else if (record.type === 'asked') {
      const { question, mark } = record;
      (call.questions ??= new Map()).set(question.id, question);
      this.askers.set(question.id, call);
      if (question.kind === 'approval')
        Object.assign(call, { approval: question, approvedBy: undefined, mark });
    } else if (record.type === 'answered') {
      (call.answers ??= new Map()).set(record.id, record.value);
      if (call.questions?.get(record.id)?.kind === 'approval') {
        if (record.value?.json === true) call.approvedBy = record.by;
        else call.isDeclined = true;
      }
      call.reason ??= record.reason;
      call.tool.isAllowed ??= record.always;
      if (record.args) {
        call.planned = { ...call.planned, args: record.args };
        call.edited = record.args;
        call.isAltered = true;
        call.identity = undefined;
      }
    } else if (record.type === 'renewed') {
      call.planned = { ...call.planned, hash: record.hash, safeguards: record.safeguards };
      call.sources = call.supplied = call.approval = call.approvedBy = undefined;
      call.isAltered = true;
      for (const [id, { arg }] of call.questions ?? [])
        if (arg) [call.questions, call.answers].forEach((map) => map?.delete(id));
    } else if (record.type === 'started') {
      call.started = true;
      call.mayRepeat = false;
      call.mark = record.mark ?? (call.planned.replayed ? undefined : this.lastWriteAt);
      call.writes = record.writes;
      if (call.writes) this.lastWriteAt = at;
    } else if (record.type === 'retried') call.mayRepeat = true;
    else if (record.type === 'ended') this.#end(call, record.ending, at);
  }

  #end(call: Call, ending: Ending, at: number): void {
    call.ending = ending;
    call.endedAt = at;
    this.open.delete(call);
    call.turn.open--;
    if (call.writes) this.lastWriteAt = at;
    if (!isCounted(call.planned)) return;
    if (ending.untrusted) this.#expose(shownLabels(call), at);
    if (!call.started) call.tool.turnedAway++;
  }
}

/** Whether ordering edges count the call, and it has a number. */
export function isCounted({ for: consumer, replayed }: Planned): boolean {
  return consumer === undefined && typeof replayed !== 'string';
}

/** The labels of an ended call that its planner gets to see. */
export function shownLabels({ ending, isShown }: Call): readonly string[] {
  return (!ending!.withheld && isShown && ending!.untrusted) || [];
}
