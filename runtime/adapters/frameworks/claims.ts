// Which paused call an approval is for. A framework knows a call only by its id and arguments. Several users may have
// paused what looks like the same call, and a client may send the approval of a call that was never its own.

import { type CallStatus, isScript, type Session } from '../../run/index.js';
import { identityOf } from '../../secrets/sealing.js';
import { digest, type FrameworkCall, LIFETIME_MS, type SeenTurn } from './history.js';
import { addPaused, findPaused, type PausedCall, reopen } from './paused-calls.js';
import type { Host } from './tool-set.js';

/** A person's answer, as the request that brings it shows it. */
export interface Decision {
  readonly call: FrameworkCall;
  readonly history: readonly SeenTurn[];
  /** The paused step's own, if the framework could carry it. */
  readonly token?: string;
  /** The same in a replay of that request, and in no other conversation. */
  readonly claimant: string;
}

/** A call that was taken to its approval. */
export interface Prepared extends Pick<PausedCall, 'asks'> {
  readonly session: Session;
  readonly status: CallStatus;
}

const SEQUEL = '// Go on with the paused script ';

/** Puts a paused call on record, for the approval of `call` to find. */
export async function awaitApproval(
  host: Host,
  prepared: Prepared,
  { call, token, results }: Pick<Decision, 'call' | 'token'> & Pick<PausedCall, 'results'>,
): Promise<void> {
  const { session, status } = prepared;
  const origin = await originOf(host, call);
  await addPaused(host, {
    key: await keyOf(host, call, token),
    run: session.id,
    call: status.index,
    binding: await bindingOf(prepared),
    results,
    ...(origin && { origin }),
    ...(isScript(status.graph, status.tool) && { asks: status.interrupts.map(({ id }) => id) }),
  });
}

/**
 * A framework asks about a call only once. So a script that pauses again is approved as its sequel: a new call, whose
 * code is a comment that names the pause and cannot be guessed.
 */
export async function sequelOf({ session, status }: Prepared): Promise<{ code: string }> {
  const { interrupts } = status;
  const pause = await digest(session.id, interrupts[0]!.id);
  return {
    code: `${SEQUEL}${pause}, which calls ${[...new Set(interrupts.map(({ tool }) => tool))].join(', ')}`,
  };
}

export function isSequel({ core }: Host, { tool, args }: FrameworkCall): boolean {
  return isScript(core.graph, tool) && String((args as { code?: unknown } | null)?.code).startsWith(SEQUEL);
}

/** The paused call that a decision is for, if that is clear from the request alone. */
export async function findPrepared(host: Host, decision: Decision): Promise<Prepared | undefined> {
  return (await claim(host, decision)) ?? findReleased(host, decision.call);
}

/** The paused call that would act on the same values as `own`, which the deciding request has prepared itself. */
export async function findEqual(
  host: Host,
  decision: Decision,
  own: Prepared,
): Promise<Prepared | undefined> {
  return claim(host, decision, await bindingOf(own));
}

export async function hasClaimed(host: Host, decision: Decision): Promise<boolean> {
  return !!(await host.core.store.get([await pinOf(host, decision)]))[0];
}

/** Binds the claimant to one paused call for good. Without a `binding`, all that fit must act on the same values. */
async function claim(host: Host, decision: Decision, binding?: string): Promise<Prepared | undefined> {
  const { call, history, token, claimant } = decision;
  const [key, pin, origin] = await Promise.all([
    keyOf(host, call, token),
    pinOf(host, decision),
    originOf(host, call),
  ]);
  const [pinned] = await host.core.store.get([pin]);
  const note = isSequel(host, call) ? `claimant:${key}` : 'claimant';
  const shown = new Set(history.flatMap(({ calls }) => calls.map(({ result }) => result)));

  function fits(paused: PausedCall): boolean {
    if (pinned) return paused.run === pinned;
    if (paused.origin && paused.origin.prompt !== origin?.prompt) return false;
    if (binding) return paused.binding === binding;
    if (paused.origin && paused.origin.context !== origin?.context) return false;
    return paused.results!.every((result) => shown.has(result));
  }

  const free: (PausedCall & { session: Session })[] = [];
  for (const paused of (await findPaused(host, 2, key)).filter(fits)) {
    // Without this request's options, since the run may be another's.
    const session = await reopen(host, paused.run);
    const owner = session?.noted(note);
    if (owner === claimant && pinned) return open(host, paused);
    if (owner === claimant || (session && !owner && !session.call(paused.call).ending))
      free.push({ ...paused, session: session! });
  }
  if (free.some((paused) => paused.binding !== free[0]!.binding)) return undefined;
  for (const { session, ...paused } of free) {
    await session.hold(() => session.noted(note) ?? session.note(note, claimant));
    if (session.noted(note) !== claimant) continue;
    await host.core.store.put(pin, paused.run, new Date(Date.now() + LIFETIME_MS), host.options.threadId);
    return open(host, paused);
  }
  return undefined;
}

/** A call that version 1 of the index has. */
async function findReleased(
  host: Host,
  { id = '', tool, args }: FrameworkCall,
): Promise<Prepared | undefined> {
  const paused = host.options.dryRun ? undefined : (await findPaused(host, 1, id)).at(-1);
  const found = paused && (await open(host, paused));
  if (found?.status.tool !== tool || found.session.header.dryRun) return undefined;
  const admitted = host.core.executor().admit(tool, args).args;
  return identityOf(admitted) === identityOf(found.status.args) ? found : undefined;
}

async function open(host: Host, { run, call, asks }: PausedCall): Promise<Prepared | undefined> {
  const session = await reopen(host, run, { ...host.options, pauses: ({ kind }) => kind === 'approval' });
  return session && { session, status: session.call(call), asks };
}

/** Without a thread, a run that has private data of its own is not for a request that brings none. */
function keyOf(host: Host, call: FrameworkCall, token: string | undefined): Promise<string> {
  const { threadId, privateData = {}, dryRun } = host.options;
  const owner = token ?? threadId ?? Object.keys(privateData).sort();
  return digest(owner, !!dryRun, isSequel(host, call) ? null : call.id, call.tool, call.args);
}

/** Names the run that a claimant has taken, and outlasts it. */
async function pinOf(host: Host, { call, token, claimant }: Decision): Promise<string> {
  return `framework-approval:${await digest(await keyOf(host, call, token), claimant)}`;
}

/** A script holds the results of its own run, so no other is like it. */
function bindingOf({ session, status }: Prepared): Promise<string> {
  return digest(isScript(status.graph, status.tool) ? session.id : status.interrupts[0]?.injected);
}

/** What tells users apart where neither a thread nor a random call id does. */
async function originOf({ options }: Host, call: FrameworkCall): Promise<PausedCall['origin']> {
  const { id = '', tool, prompt, locals } = call;
  if (prompt === undefined || options.threadId !== undefined || looksRandom(id.replace(tool, '')))
    return undefined;
  const context = await digest(scalarsOf(locals, 2), scalarsOf(options.privateData, 2));
  // It is short, so that it cannot give a private value away.
  return { prompt: await digest(prompt), context: context.slice(0, 8) };
}

/** The large providers' ids are random. Some servers count instead, as in `call_0` or `functions.refund:0`. */
function looksRandom(id: string): boolean {
  const runs = id.match(/[a-z\d]{8,}/gi) ?? [];
  return runs.some((run) => (run.length < 16 ? /\d[a-z]/i : /[a-z]/i).test(run));
}

/** A context may hold anything, such as a database handle. Whatever names its user is near the top. */
function scalarsOf(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || !value) return value;
  return (
    depth > 0 &&
    Object.fromEntries(Object.entries(value).map(([key, one]) => [key, scalarsOf(one, depth - 1)]))
  );
}
