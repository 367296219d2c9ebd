// The inner run whose planner is a script.

import type { Listener } from '../call/job.js';
import type { Json } from '../schema/schema.js';
import { INNER } from './call-status.js';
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

/**
 * A script that is stopped from outside gives no report, so it notes each write in its caller's journal as it goes. This
 * sets the line that tells of its nth write, and says whether that has changed. An empty line tells nothing, and `null`
 * ends the list there.
 */
export function noteWrite(caller: Session, script: number, nth: number, line: string | null): boolean {
  const key = `wrote:${script}:${nth}`;
  if (caller.noted(key) === line) return false;
  // A write may end after its run was let go, and a journal takes records only while it is held.
  if (caller[INNER].users === 0) {
    caller.hold(() => noteWrite(caller, script, nth, line)).catch(() => undefined);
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

/** Text to add to what a model is told of a call. It is empty unless the call is a script that has written. */
export function writesOf(caller: Session, script: number): string {
  let text = '';
  for (let nth = 0, line; (line = caller.noted(`wrote:${script}:${nth}`)) != null; nth++)
    text += line as string;
  return text && `\nIts writes so far, which must not be repeated:${text}`;
}
