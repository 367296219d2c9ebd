// The inner run whose planner is a script.

import type { Json } from '../schema/schema.js';
import { type CallStatus, INNER } from './call-status.js';
import { hasNested, openNested } from './nesting.js';
import type { OfferCall } from './offer.js';
import { keptOf, type PastCall, type PastTurn, replay } from './replay.js';
import type { Session } from './session.js';
import { RUN_CODE } from './untrusted.js';

/** A session on the run of a `run_code` call. Use it inside `hold`. */
export function openScript({ core, root, session: caller, delegation, delegate }: OfferCall): Session {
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
  });
  if (isNew) replay(session, earlierTurns(caller, delegation.call));
  return session;
}

/** Splits the id that a reply gives a script's call. `owner` is the key of the inner agent that wrote the script. */
export function scriptOf(callId: string): { key: string; owner?: string } | undefined {
  const [, key, owner] = new RegExp(`^((?:(.+?)/)?${RUN_CODE}#\\d+)/`).exec(callId) ?? [];
  return key === undefined ? undefined : { key, owner };
}

function keyOf(root: Session, caller: Session, call: number): string {
  return `${caller.id}/${RUN_CODE}#${call}`.slice(root.id.length + 1);
}

/** Leaves the results of a script that has ended to the later scripts of its invocation. */
export function bequeath({ session: caller, delegation }: OfferCall, script: Session): void {
  const calls = wiredOf(script, script.calls);
  if (calls[0] && !caller.header.threadGives)
    caller.note(`wired:${delegation.call}`, calls as unknown as Json);
}

/** What the caller's invocation has done in its earlier turns, directly or in scripts. */
function earlierTurns(caller: Session, index: number): PastTurn[] {
  const { journal } = caller[INNER];
  const earlier = journal.calls.slice(0, journal.calls[index]!.turn.calls[0]!.index);
  return earlier
    .filter(({ tool }) => tool === journal.tool(tool.name))
    .flatMap(
      (call) =>
        (caller.noted(`wired:${call.index}`) as unknown as PastCall[] | undefined) ??
        wiredOf(caller, [caller.call(call.index)]),
    )
    .map((call) => ({ calls: [call] }));
}

/** The calls that a consumer may need. What the runtime added is left out, as it is added again. */
function wiredOf(session: Session, calls: readonly CallStatus[]): PastCall[] {
  return calls
    .filter(({ tool, ending, isAdded, graph }) => ending && !isAdded && graph.isWired(tool))
    .map((call) => ({ tool: call.tool, handle: call.handle, kept: keptOf(session, call) }));
}
