// For the frameworks that ask whether a call needs approval, stop, and execute it in a later request: the AI SDK and
// OpenAI Agents. The call goes as far as its approval before the framework stops, so that what is approved is fixed.
// It then waits as a paused run, to which a ticket leads back. A link ties that ticket to the framework's request for
// the approval, and so tells equal calls of different conversations apart.

import { type CallError, callError } from '../../errors.js';
import type { Interrupt, ToolEvent } from '../../host.js';
import {
  adviceOnDigest,
  begin,
  type Host,
  mayAsk,
  openAlone,
  prolongHandles,
  type Shown,
  shownOf,
  tryPlainly,
  type Underway,
} from '../../run/alone.js';
import { isScript, questionsOf, refuse, type ToolCall, writesOf } from '../../run/index.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { addTicket, asksOf, CALL_PREFIX, claimFirst, differ, isSequel, makeRoom } from './tickets.js';
import { type Place, readLink, reopenCall, saveLink, sequelOf, ticketFor } from './tickets.js';
import { noteOnce, type Ticket, ticketsOf, unclaimed } from './tickets.js';
import { type FrameworkHost, unmatchedErrors, withOptions } from './tool-set.js';

/** A call that has passed its guards, or has come to an approval, and whose body has not been entered. */
export interface Prepared extends Underway {
  /** A person must be asked. */
  readonly asks: boolean;
  /** Lets it go on to its body. */
  readonly release: () => void;
}

/** Whether the framework may have to ask about a call of this tool, which only `prepare` can then find out. */
export function needsPreparing(host: FrameworkHost, tool: string): boolean {
  return host.options.approvals !== 'onInterrupt' && mayAsk(host, tool);
}

/**
 * Learns whether a call needs approval by taking it up to its body. Gives nothing if the call already waits for one in
 * another run. That is so for a script's sequel. It is also so if an earlier version paused an equal call in OpenAI
 * Agents, which asks again on each resume. That framework's adapter gives `isListed`, which the call's ticket keeps.
 */
export async function prepare(host: Host, call: ToolCall, isListed?: true): Promise<Prepared | undefined> {
  if (isSequel(host, call)) return undefined;
  const former = isListed
    ? (await ticketsOf(host, call)).filter(({ run }) => !run.startsWith(CALL_PREFIX))
    : [];
  const free = (await unclaimed(host, former)).filter(({ hasEnded }) => !hasEnded);
  if (free[0] && host.options.threadId !== undefined) return undefined;
  const prepared = await probe(host, call);
  if (!prepared.asks) return prepared;
  const ticket = await ticketFor(host, call, prepared);
  if (free.some(({ binding }) => binding === ticket.binding)) return discard(prepared).then(() => undefined);
  await addTicket(host, { ...ticket, isListed });
  await prolongHandles(host, prepared.session);
  return prepared;
}

/** Ends a call that the framework executes without having asked anyone. */
export async function execute(host: Host, call: ToolCall, prepared?: Prepared): Promise<Shown> {
  if (!prepared) {
    const unpaused = withOptions(host, { pauses: () => false });
    return tryPlainly(unpaused, call) ?? shownOf(await begin(unpaused, call));
  }
  prepared.release();
  if (!prepared.status.ending) await prepared.session.resume(undefined, host.options.signal);
  return conclude(host, call, prepared);
}

/**
 * Approves a call that asks, when the framework executes it all the same because of the host's own policy. That policy
 * stands in for the tool's `needsApproval`. It covers a destructive call only if it is known to have said `approved`.
 */
export async function waive(host: Host, { session, status }: Prepared, approved: boolean): Promise<void> {
  const [ask] = status.interrupts;
  const isDestructive = status.graph.entry(status.tool)!.destructive && session.terms.approve;
  if (ask?.callId === status.id && !ask.untrusted && (approved || !isDestructive))
    await session.resume({ [ask.id]: true }, host.options.signal);
}

/**
 * Ties a call to the id of the framework's request for its approval. `own` is the call as it was prepared, whose ticket
 * no other request can then take. A script's sequel is not prepared, and any number of requests may share its ticket.
 */
export async function link(host: Host, call: ToolCall, request: string, own?: Underway): Promise<void> {
  const [ticket] = await ticketsOf(host, call, own);
  if (ticket && own) await claimFirst(host, [ticket], request);
  if (ticket) await saveLink(host, call, request, { ticket });
}

/**
 * Acts on an approval, once. `request` is the id of the framework's request for it, if it has one. `own` is the call as
 * this process prepared it for the same conversation. With `always`, the person has approved the tool's later calls too.
 */
export async function approve(
  host: Host,
  call: ToolCall,
  request?: string,
  { own, always }: { own?: Underway; always?: boolean } = {},
): Promise<Shown> {
  const linked = request ? await readLink(host, call, request) : undefined;
  if (linked?.isSpent) return unmatched(call);
  const tickets = (await ticketsOf(host, call, own)).filter(
    ({ run }) => run === (linked?.ticket?.run ?? run),
  );
  const meant = await unclaimed(host, tickets, request);
  // Without a ticket, the answer is for a call that never paused. Tickets that other requests have taken count too, as
  // the answer may be a replay of theirs. Under `always` they do not, since each new call comes with that answer.
  if (!(always ? meant : tickets)[0] && !linked && !isSequel(host, call)) {
    const asking = always ? withOptions(host, { waivedFor: call.id }) : host;
    const prepared = mayAsk(host, call.tool) ? await probe(asking, call) : undefined;
    // What `always` does not cover goes to `onInterrupt`, since the framework has stopped asking.
    if (always || !prepared?.asks) {
      if (request && !isReadOnly(host.core.graph.entry(call.tool)!))
        await saveLink(host, call, request, { isSpent: true });
      return execute(host, call, prepared);
    }
    await discard(prepared);
  }

  // A call that has ended counts only for the request that took its ticket, which is then told how it ended.
  let free = meant.filter(({ isTaken, hasEnded }) => isTaken || !hasEnded);
  const isOwnerKnown = host.options.threadId !== undefined || isSequel(host, call) || !!own;
  // A request that has taken no ticket may have been for any equal call, even for one whose call has ended.
  if (request ? differ(meant) : isOwnerKnown && differ(free))
    return askAnew(`This approval fits several calls of ${call.tool} that would act on different values`);
  // Where nothing says whose call it is, it is prepared again under this request, and must act on the same values.
  if (
    !isOwnerKnown &&
    free.some(({ binding, hasStarted, hasEnded }) => binding && !hasStarted && !hasEnded)
  ) {
    const trial = await probeQuietly(host, call);
    if (trial.status.ending) return shownOf(trial);
    const { binding } = await ticketFor(host, call, trial);
    await discard(trial);
    free = free.filter((one) => trial.asks && one.binding === binding);
    if (!free[0]) return outdated(call);
  }
  const ticket = await claimFirst(host, free, request);
  if (ticket && request && !linked) await saveLink(host, call, request, { ticket });
  const answer = async (underway: Underway): Promise<Shown> => {
    // The calls that a script makes, or that the runtime adds, are of other tools.
    const isOwn = underway.status.interrupts[0]?.tool === call.tool;
    const yes = always && isOwn ? { approve: true, always } : true;
    const answers = Object.fromEntries(ticket!.asks!.map((id) => [id, yes]));
    if (!underway.status.ending) await underway.session.resume(answers, host.options.signal);
    return conclude(host, call, underway);
  };
  const shown = ticket && (await reopenCall(pausing(host), ticket, answer));
  return shown ?? unmatched(call, tickets[0] ? '' : adviceOnDigest(host, call.args));
}

/**
 * Acts on the approval of a call that was `shown` to the person together with an equal one, which has taken the ticket.
 * It gets a run of its own, once, if it would act on the same values.
 */
export async function approveTwin(
  host: Host,
  call: ToolCall,
  request: string,
  shown: Ticket,
): Promise<Shown> {
  if (await readLink(host, call, request)) return approve(host, call, request);
  const own = await probeQuietly(host, call);
  if (own.status.ending) return shownOf(own);
  const ticket = await ticketFor(host, call, own);
  if (own.asks && ticket.binding !== shown.binding) return discard(own).then(() => outdated(call));
  if ((await noteOnce(host, shown, request, ticket.run)) !== ticket.run)
    return discard(own).then(() => unmatched(call));
  if (!own.asks) return execute(host, call, own);
  await addTicket(host, ticket);
  await link(host, call, request, own);
  return approve(host, call, request, { own });
}

/** Makes a denial final, and ends its call if it is clear which one that is. */
export async function decline(host: Host, call: ToolCall, request?: string): Promise<void> {
  const linked = request ? await readLink(host, call, request) : undefined;
  let ticket = linked?.ticket;
  if (!ticket) {
    const free = (await unclaimed(host, await ticketsOf(host, call), request)).filter((one) => !one.hasEnded);
    if (!differ(free)) ticket = await claimFirst(host, free, request);
  }
  if (request && !(linked?.isSpent && linked.ticket === ticket))
    await saveLink(host, call, request, { ticket, isSpent: true });
  if (ticket) await deny(host, ticket);
}

/** Declines the approvals that a call waits for. A script does not go on without them. */
export function deny(host: Host, place: Place): Promise<void> {
  // Nothing runs after a denial, so it needs no `locals`. The framework may not have given the request's context.
  const denying = withOptions(host, { locals: host.options.locals ?? null });
  return reopenCall(pausing(denying), place, async ({ session, status }) => {
    if (status.ending) return;
    const asks = asksOf({ session, status });
    if (isScript(status.graph, status.tool))
      await refuse(session, status, callError('aborted', 'A person declined to let the script go on.'));
    else if (asks[0]) await session.resume(Object.fromEntries(asks.map(({ id }) => [id, false])));
    // A crash has followed an approval. Going on would run the call, while the framework tells of its denial.
    else if (!status.hasStarted)
      await refuse(session, status, callError('approval_denied', `A person declined ${status.tool}.`));
  });
}

/** Begins a call and holds it before its body. With `hears`, listeners get only the events that it lets through. */
async function probe(
  host: Host,
  call: ToolCall,
  hears?: (event: ToolEvent) => boolean,
  isRetry = false,
): Promise<Prepared> {
  const hold = { callId: call.id, isOn: true };
  let asks = false;
  // Once the framework has executed the call, it is too late for it to ask. Only a script has a way to be asked again.
  const pauses = ({ kind }: Interrupt, hasHandler: boolean): boolean =>
    kind === 'approval' && (hold.isOn || isScript(host.core.graph, call.tool) || !(hasHandler || asks));
  const holding = withOptions(host, { hold, pauses });
  const { session, status } = await begin(holding, call, openAlone(holding, CALL_PREFIX, hears));
  // A valid call that reaches this limit before it starts could not pause, because the store is full.
  if (!isRetry && status.args && !status.hasStarted && status.ending?.error?.code === 'limit_exceeded')
    return makeRoom(host).then(() => probe(host, call, hears, true));
  asks = !status.ending && session.interrupts.length > 0;
  return { session, status, asks, release: () => void (hold.isOn = false) };
}

/** Prepares a call a second time, to compare its values. Listeners heard of it the first time, so they are not told. */
function probeQuietly(host: Host, call: ToolCall): Promise<Prepared> {
  return probe(host, call, (event) => !('callId' in event) || event.callId !== call.id);
}

function discard({ session }: Underway): Promise<unknown> {
  return session.resume(undefined, AbortSignal.abort());
}

/** A reopened call pauses at its next approval, even if the host has a handler for it. */
function pausing(host: Host): Host {
  return withOptions(host, { pauses: ({ kind }) => kind === 'approval' });
}

/** Gives the framework a result, which cannot wait. If the call has come to another approval, it says how to ask for that. */
async function conclude(host: Host, call: ToolCall, underway: Underway): Promise<Shown> {
  const { session, status } = underway;
  const { tool } = status;
  if (!status.ending && isScript(status.graph, tool)) {
    const args = await sequelOf(underway);
    await addTicket(host, await ticketFor(host, { ...call, args }, underway));
    const message =
      `The script has gone on, and now waits for an approval. Do not write it again.${writesOf(session, status.index)}\n` +
      `To ask for that, call ${tool} with exactly this code:\n${args.code}`;
    return failed(callError('await_pending', message, true));
  }
  if (!status.ending) {
    const wasApproved = questionsOf(status).filter(({ kind }) => kind === 'approval').length > 1;
    const why = wasApproved
      ? 'what it would act on has changed since it was approved. Call it again to ask anew.'
      : "it has come to need approval. Call it again to ask for that, with a result_handle in place of each producer's arguments.";
    const code = wasApproved ? 'dependency_stale' : 'await_pending';
    await refuse(session, status, callError(code, `${tool} did not run: ${why}`, true));
  }
  if (session.open[0] && session.open.every(({ isAdded }) => isAdded)) await discard(underway);
  return shownOf(underway);
}

/** The result of an approval that finds no waiting call, as when it is replayed. */
export function unmatched({ tool }: ToolCall, advice = ''): Shown {
  const message =
    `This approval of ${tool} matches no call that waits, so nothing ran now. ` +
    'It may have run before: check with the user before you call it again.';
  const error = callError('approval_denied', message + advice);
  unmatchedErrors.add(error);
  return failed(error);
}

function outdated({ tool }: ToolCall): Shown {
  return askAnew(`This approval of ${tool} is not for the values that it would act on now`);
}

function askAnew(why: string): Shown {
  return failed(callError('approval_denied', `${why}, so nothing ran. Call it again to ask anew.`, true));
}

export function failed(error: CallError): Shown {
  return { value: `${error.code}: ${error.message}`, error, media: [] };
}
