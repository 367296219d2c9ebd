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
