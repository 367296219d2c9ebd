// The inner run whose planner is a script, and the notes that tell a model what an unfinished inner run has written.

import type { Listener } from '../call/job.js';
import { clip } from '../errors.js';
import type { Json } from '../schema/schema.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { type CallStatus, INNER } from './call-status.js';
import type { Call } from './journal.js';
import { adopt, type Kept, keptOf } from './kept.js';
import { hasNested, openNested } from './nesting.js';
import type { OfferCall } from './offer.js';
import type { Session } from './session.js';
import { RUN_CODE } from './untrusted.js';

/** A session on the run of a `run_code` call. Use it inside `hold`. */
export function openScript(
  { core, root, session: caller, delegation, delegate }: OfferCall,
  listener: Listener,
): Session {
  const key = keyOf(root, caller, delegation.call);
  const isNew = !hasNested(root, key) && !root[INNER].nested?.has(key);
  const { maxConcurrency } = caller[INNER].setup;
  const session = openNested(core, {
    root,
    caller,
    key,
    delegate,
    maxConcurrency,
    locals: delegation.locals,
    listener,
  });
  for (const kept of isNew ? earlierResults(caller, delegation.call) : [])
    adopt(session[INNER].scheduler, kept, true);
  return session;
}

function keyOf(root: Session, caller: Session, call: number): string {
  return `${caller.id}/${RUN_CODE}#${call}`.slice(root.id.length + 1);
}

/** Leaves the results of a script that has ended to the later scripts of its invocation. */
export function bequeath({ session: caller, delegation }: OfferCall, script: Session): void {
  const results = wiredOf(
    script,
    script[INNER].journal.calls.filter(({ planned }) => !planned.replayed),
  );
  if (results[0] && !caller.header.standsAlone)
    caller.note(`wired:${delegation.call}`, results as unknown as Json);
}

/** What a script left before journal version 3. */
type Bequest = Kept[number] & { readonly kept?: Kept[number] };

/** What the caller's invocation has done in its earlier turns, directly or in scripts. */
function earlierResults(caller: Session, index: number): Kept[] {
  const { journal } = caller[INNER];
  const migrate = (left: Kept | Bequest): Kept => {
    if (!('tool' in left)) return left;
    const { hash, args, ending } = left.kept!;
    return [{ tool: left.tool, handle: left.handle, hash, args, ending, sources: [] }];
  };
  return journal.calls
    .slice(0, journal.calls[index]!.turn.calls[0]!.index)
    .filter(({ planned }) => typeof planned.replayed !== 'string')
    .flatMap(
      (call) =>
        (caller.noted(`wired:${call.index}`) as unknown as (Kept | Bequest)[] | undefined)?.map(migrate) ??
        wiredOf(caller, [call]),
    );
}

/** The results that a consumer may need. What the runtime added unseen is left out, as it is added again. */
function wiredOf({ [INNER]: run }: Session, calls: readonly Call[]): Kept[] {
  return calls
    .filter(({ tool, ending, isShown }) => ending && isShown && run.scheduler.graph.isWired(tool.name))
    .map(keptOf);
}

export function isWrite({ graph, tool }: Pick<CallStatus, 'graph' | 'tool'>): boolean {
  const entry = graph.entry(tool);
  return !!entry && !isReadOnly(entry);
}

export function lineOf({ tool, args }: CallStatus, how: string, showsArgs = true): string {
  return `- ${tool}(${showsArgs ? clip(JSON.stringify(args?.json ?? {}), 200) : '…'}): ${how}`;
}

export function howOf({ ending }: CallStatus): string {
  return ending?.error?.code ?? (ending?.isPlan ? 'planned' : 'ok');
}

/** A script or an agent that is stopped from outside gives no report, so its caller's journal notes each write. */
export class WriteNotes {
  /** Turn it off while the arguments may hold text that the caller's model must not read. */
  showsArgs = true;
  readonly #caller: Session;
  readonly #index: number;
  readonly #session: Session;
  /** By call id, the writes whose notes may still change, each with its number among all the writes. */
  readonly #open = new Map<string, readonly [call: CallStatus, nth: number]>();
  #seen = 0;
  #writes = 0;

  /** `session` works for the call of `caller` that has this `index`. */
  constructor(caller: Session, index: number, session: Session) {
    this.#caller = caller;
    this.#index = index;
    this.#session = session;
  }

  /** Unless the run `isAtRest`, a write that has not started may start before the next note is stored. */
  update(isAtRest = false): void {
    const { header, calls } = this.#session;
    for (const call of calls.slice(this.#seen))
      if (isWrite(call) && !header.dryRun) this.#open.set(call.id, [call, this.#writes++]);
    this.#seen = calls.length;
    for (const [call, nth] of this.#open.values()) this.#note(call, nth, isAtRest);
  }

  ended(callId: string): void {
    const write = this.#open.get(callId);
    if (write) this.#note(...write, false);
  }

  /** For a run whose own result or report tells the model. */
  withdraw(): void {
    this.#open.clear();
    if (writesOf(this.#caller, this.#index)) noteWrite(this.#caller, this.#index, 0, null);
  }

  #note(call: CallStatus, nth: number, isAtRest: boolean): void {
    const hasEnded = !!call.ending && !call.isInDoubt;
    if (hasEnded) this.#open.delete(call.id);
    const isUntouched = !call.hasStarted && (hasEnded || isAtRest);
    const how = hasEnded ? howOf(call) : 'not finished, and it may have taken effect';
    const line = isUntouched ? '' : `\n${lineOf(call, how, this.showsArgs)}`;
    if (noteWrite(this.#caller, this.#index, nth, line)) void this.#caller.flush();
  }
}

/**
 * Sets the line that tells of the nth write that was made for a call, and says whether that has changed. An empty line
 * tells nothing, and `null` ends the list there.
 */
function noteWrite(caller: Session, index: number, nth: number, line: string | null): boolean {
  const key = `wrote:${index}:${nth}`;
  if (caller.noted(key) === line) return false;
  // A write may end after its run was let go, and a journal takes records only while it is held.
  if (caller[INNER].users === 0) {
    caller.hold(() => noteWrite(caller, index, nth, line)).catch(() => undefined);
    return false;
  }
  caller.note(key, line);
  caller.note('wrote', writesNoted(caller) + 1);
  return true;
}

/** Grows with every change to what `writesOf` gives for any call of the session. */
export function writesNoted(caller: Session): number {
  return (caller.noted('wrote') ?? 0) as number;
}

/** Text to add to what a model is told of a call. It is empty unless a script or an agent has written for it. */
export function writesOf(caller: Session, index: number): string {
  let text = '';
  for (let nth = 0, line; (line = caller.noted(`wrote:${index}:${nth}`)) != null; nth++)
    text += line as string;
  return text && `\nIts writes so far, which must not be repeated:${text}`;
}
