// The notes that tell a model what a script or an inner agent has written.

import { AROUND } from '../call/events.js';
import { clip } from '../errors.js';
import type { ToolEvent } from '../host.js';
import type { Json } from '../schema/schema.js';
import { mayWrite } from '../tool/registered-tool.js';
import { type CallStatus, INNER } from './call-status.js';
import type { Session } from './session.js';
import type { Delegation } from './terms.js';
import { RUN_CODE } from './untrusted.js';

export function isWrite({ graph, tool }: Pick<CallStatus, 'graph' | 'tool'>): boolean {
  return mayWrite(graph.entry(tool));
}

/** A write as a model is told of it. It begins with a line break, so that a list is its lines joined. */
export function lineOf(tool: string, args: unknown, how: string): string {
  return `\n- ${tool}(${clip(JSON.stringify(args ?? {}), 300)}): ${how}`;
}

/** Hides the arguments in lines from `lineOf`. Clipped arguments end in an ellipsis, and have no closing bracket. */
export function withoutArgs(lines: string): string {
  return lines.replace(/\([^\n]*[)…]/g, '(…)');
}

export function howOf({ ending }: CallStatus): string {
  return ending?.error?.code ?? (ending?.isPlan ? 'planned' : 'ok');
}

/**
 * The longest note on the writes of a script or an agent that works further inside. Each change stores the note anew,
 * so it must stay short.
 */
const MAX_NESTED_CHARS = 4000;

/**
 * Notes each write of a script or an agent in its caller's journal. Its caller's model hears of them from there if the run
 * gives no report, or if that report is later left out of the conversation.
 */
export class WriteNotes {
  /** Turn it off while the arguments may hold text that the caller's model must not read. */
  showsArgs = true;
  readonly #caller: Session;
  readonly #list: string;
  readonly #session: Session;
  /** By id, the calls whose notes may still change, each with the number of its note. */
  readonly #open = new Map<string, readonly [call: CallStatus, nth: number]>();
  #seen = 0;
  #count = 0;

  /** `session` does the work that `caller` has delegated. */
  constructor(caller: Session, { call, arg }: Delegation, session: Session) {
    this.#caller = caller;
    this.#list = arg === undefined ? `${call}` : `${call}.${arg}`;
    this.#session = session;
  }

  /** Brings the notes up to date. Call it when the run has new calls, before any of them starts. */
  update(): void {
    const { header, calls } = this.#session;
    for (const call of calls.slice(this.#seen))
      if ((isWrite(call) || delegates(call)) && !header.dryRun)
        this.#open.set(call.id, [call, this.#count++]);
    this.#seen = calls.length;
    for (const [call, nth] of this.#open.values()) this.#note(call, nth);
  }

  /** Takes the events of the run, which include those of the runs inside it. A write waits until its note is stored. */
  hear(event: ToolEvent): unknown {
    if (event.type !== 'call_start' && event.type !== 'call_end') return undefined;
    const own = this.#open.get(event.callId);
    const notes = event.runId === this.#session.id ? (own ? [own] : []) : [...this.#open.values()];
    for (const open of notes) this.#note(...open);
    const saved = event.type === 'call_start' && notes[0] && this.#caller.flush();
    return saved && { [AROUND]: (body: () => unknown) => saved.then(body) };
  }

  /** Records that the run has ended with a report of its own, so the notes need not be added to its result. */
  close(): void {
    this.#open.clear();
    noteWrite(this.#caller, `${this.#list}:reported`, true);
  }

  #note(call: CallStatus, nth: number): void {
    const hasEnded = !!call.ending && !call.isInDoubt;
    // An aborted call ends at once, while what works for it may still be writing.
    if (hasEnded && !delegates(call)) this.#open.delete(call.id);
    const isUntouched = !isWrite(call) || !call.hasStarted;
    const how = hasEnded ? howOf(call) : 'not finished, and it may have taken effect';
    let nested = linesOf(this.#session, listsOf(call));
    // A script may have read untrusted text since this run's turn began.
    if (!this.showsArgs || this.#session[INNER].journal.exposures.size > 0) nested = withoutArgs(nested);
    const line = isUntouched ? '' : lineOf(call.tool, call.args?.json, how);
    const lines = clip(nested, MAX_NESTED_CHARS) + (this.showsArgs ? line : withoutArgs(line));
    if (noteWrite(this.#caller, `${this.#list}:${nth}`, lines)) void this.#caller.flush();
  }
}

/** Whether a script or an agent may work for the call. */
export function delegates({ graph, tool }: Pick<CallStatus, 'graph' | 'tool'>): boolean {
  const entry = graph.entry(tool);
  return (
    tool === RUN_CODE ||
    entry?.hash === 'member' ||
    !!entry?.dependencies.some(({ kind }) => kind === 'agent')
  );
}

/** A call has a list of notes for its own script or agent, and one for each of its `dependsOnAgent`. */
function listsOf({ graph, tool, index }: CallStatus): string[] {
  const edges = graph.entry(tool)?.dependencies ?? [];
  return [`${index}`, ...edges.flatMap((edge) => (edge.kind === 'agent' ? `${index}.${edge.arg}` : []))];
}

/** Sets one of the notes, and says whether it has changed. */
function noteWrite(caller: Session, key: string, value: Json): boolean {
  if (caller.noted(`wrote:${key}`) === value) return false;
  // A write may end after its run was let go, and a journal takes records only while it is held.
  if (caller[INNER].users === 0) {
    caller.hold(() => noteWrite(caller, key, value)).catch(() => undefined);
    return false;
  }
  caller.note(`wrote:${key}`, value);
  caller.note('wrote', writesNoted(caller) + 1);
  return true;
}

/** Grows with every change to what `writesOf` gives for any call of the session. */
export function writesNoted(caller: Session): number {
  return (caller.noted('wrote') ?? 0) as number;
}

/** A line for each write in these lists. Each begins with a line break. */
function linesOf(caller: Session, lists: readonly string[]): string {
  let text = '';
  for (const list of lists)
    for (let nth = 0, line; (line = caller.noted(`wrote:${list}:${nth}`)) != null; nth++)
      text += line as string;
  return text;
}

/** The lines of all that was written for a call, once a script or an agent that worked for it has given its report. */
export function reportedWrites(caller: Session, index: number): string | undefined {
  const lists = listsOf(caller.call(index));
  return lists.some((list) => caller.noted(`wrote:${list}:reported`)) ? linesOf(caller, lists) : undefined;
}

/** Text to add to what a model is told of a call. It is empty unless a script or an agent wrote and gave no report. */
export function writesOf(caller: Session, index: number): string {
  const lists = listsOf(caller.call(index)).filter((list) => !caller.noted(`wrote:${list}:reported`));
  const text = linesOf(caller, lists);
  return text && `\nIts writes so far, which must not be repeated:${text}`;
}
