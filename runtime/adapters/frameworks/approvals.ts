// For the frameworks that ask whether a call needs approval, stop, and execute it in a later request: the AI SDK and
// OpenAI Agents. The call goes as far as its approval before the framework stops, so that what is approved is fixed.

import { type CallError, callError } from '../../errors.js';
import type { Interrupt, ToolEvent } from '../../host.js';
import {
  begin,
  digest,
  isScript,
  mayAsk,
  openAlone,
  prolongHandles,
  refuse,
  reopenAlone,
  writesOf,
} from '../../run/index.js';
import { type Host, type Shown, shownOf, type ToolCall, tryPlainly, type Underway } from '../../run/index.js';
import { projectResult } from '../../schema/results.js';
import { Rule } from '../../schema/rule.js';
import { after, PAUSED_CALL_MS } from '../../stores/lifetimes.js';
import {
  addTicket,
  CALL_PREFIX,
  cancelAbandoned,
  findFormer,
  findTickets,
  isSequel,
  sequelOf,
} from './tickets.js';
import { statusOf, type Ticket } from './tickets.js';
import { type FrameworkHost, withOptions } from './tool-set.js';

/** A call that has passed its guards, or has come to an approval, and whose body has not been entered. */
export interface Prepared extends Underway {
  /** A person must be asked. */
  readonly asks: boolean;
  /** Lets it go on to its body. */
  readonly release: () => void;
}

/** Whether `prepare` can tell the framework anything. If not, the call needs no approval. */
export function needsPreparing(host: FrameworkHost, { tool }: ToolCall): boolean {
  return host.options.approvals !== 'onInterrupt' && mayAsk(host, tool);
}

/**
 * Learns whether a call needs approval by taking it up to its body. A framework that `asksAgain` does so on each
 * resume, and then an equal call that waits already stands for this one.
 */
export async function prepare(host: Host, call: ToolCall, asksAgain = false): Promise<Prepared | 'waiting'> {
  const tickets = asksAgain || isSequel(host, call) ? await ticketsOf(host, call) : [];
  const free = await freeAmong(host, tickets);
  if (isSequel(host, call) || (free[0] && host.options.threadId !== undefined)) return 'waiting';
  const prepared = await probe(host, call);
  if (!prepared.asks) return prepared;
  const ticket = await ticketFor(host, call, prepared);
  if (free.some(({ binding }) => binding === ticket.binding)) return discard(prepared).then(() => 'waiting');
  await addTicket(host, ticket);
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
 * For a call that the framework executes although it asks, as the host's own policy has decided for the tool. That
 * stands in for `needsApproval`. A policy that says nothing looks the same, so it waives no other rule.
 */
export async function waive(host: Host, { session, status }: Prepared): Promise<void> {
  const [ask] = status.interrupts;
  const isDestructive = status.graph.entry(status.tool)!.destructive && session.terms.approve;
  if (ask?.callId === status.id && !ask.untrusted && !isDestructive)
    await session.resume({ [ask.id]: true }, host.options.signal);
}

/**
 * Acts on an approval, once. `claimant` is the same in a replay of the approving request, and in no other conversation.
 * `own` is the call as this process prepared it for the same conversation. Where nothing says whose call it is, it is
 * prepared again and must act on the same values.
 */
export async function approve(host: Host, call: ToolCall, claimant?: string, own?: Underway): Promise<Shown> {
  const { core, options } = host;
  const tickets = (await ticketsOf(host, call)).filter(({ run }) => run === (own?.session.id ?? run));
  if (!tickets[0] && !isSequel(host, call)) {
    // The framework may have asked of its own accord, about a call that never paused.
    const prepared = mayAsk(host, call.tool) ? await probe(host, call) : undefined;
    if (!prepared?.asks) return execute(host, call, prepared);
    await discard(prepared);
  }
  const pin = await pinOf(tickets, claimant);
  const [pinned] = pin ? await core.store.get([pin]) : [];
  const isKnown = isOfKnownConversation(host, call) || !!own;
  let ticket = tickets.find(({ run }) => run === pinned);
  // A process may have died between taking a ticket and starting its call, whose values may have changed since.
  if (!pinned || (ticket && !isKnown && (await isUnstarted(host, ticket)))) {
    let free = ticket ? [ticket] : await freeAmong(host, tickets, claimant);
    if (free.some(({ binding }) => binding !== (isKnown ? free[0]!.binding : undefined))) {
      const trial = await probe(host, call, (event) => !('callId' in event) || event.callId !== call.id);
      if (trial.status.ending) return shownOf(trial);
      const { binding } = await ticketFor(host, call, trial);
      await discard(trial);
      free = free.filter((one) => trial.asks && one.binding === binding);
    }
    ticket = await claimFirst(host, free, claimant ?? crypto.randomUUID());
    if (ticket && pin) await core.store.put(pin, ticket.run, after(PAUSED_CALL_MS), options.threadId);
    // With no claimant, only a thread can tell a replay from another user's equal call.
    if (!claimant && isKnown) ticket ??= tickets[0];
  }
  return (ticket && (await answer(host, call, ticket, true))) ?? failed(unmatched(call));
}

/** Ends a call that was denied, if it is clear which one that is. `call.tool` may be a name of the app's own. */
export async function decline(host: Host, call: ToolCall, claimant: string): Promise<void> {
  const isOwnName = !!host.core.graph.entry(call.tool);
  const tickets = await (isOwnName ? ticketsOf(host, call) : findTickets(host, await keyOf(host, call)));
  const isKnown = isOfKnownConversation(host, call);
  const pin = await pinOf(tickets, claimant);
  if (!pin || (await host.core.store.get([pin]))[0]) return;
  const free = await freeAmong(host, tickets, claimant);
  const ticket = await claimFirst(
    host,
    free.filter(({ binding }) => isKnown || !binding),
    claimant,
  );
  if (!ticket) return;
  await host.core.store.put(pin, ticket.run, after(PAUSED_CALL_MS), host.options.threadId);
  await answer(host, call, ticket, false);
}

/** Declines the approvals that a call waits for. A script does not go on without them. */
export async function deny({ session, status }: Underway): Promise<void> {
  if (status.ending) return;
  if (isScript(status.graph, status.tool))
    await refuse(session, status, callError('aborted', 'A person declined to let the script go on.'));
  else await session.resume(Object.fromEntries(asksOf({ session, status }).map(({ id }) => [id, false])));
}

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
    return cancelAbandoned(host, 0.1).then(() => probe(host, call, hears, true));
  asks = !status.ending && session.interrupts.length > 0;
  return { session, status, asks, release: () => void (hold.isOn = false) };
}

function discard({ session }: Underway): Promise<unknown> {
  return session.resume(undefined, AbortSignal.abort());
}

function answer(host: Host, call: ToolCall, ticket: Ticket, isApproved: boolean): Promise<Shown | undefined> {
  return reopenAlone(
    withOptions(host, { pauses: ({ kind }) => kind === 'approval' }),
    ticket.run,
    async (session) => {
      const underway = { session, status: statusOf(session, ticket)! };
      if (!isApproved) return deny(underway).then(() => undefined);
      if (!underway.status.ending)
        await session.resume(Object.fromEntries(ticket.asks!.map((id) => [id, true])), host.options.signal);
      return conclude(host, call, underway);
    },
  );
}

/** The framework wants a result now. A call that has come to another approval tells the model how to ask for that. */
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
    const approvals = status.questions.filter(({ kind }) => kind === 'approval');
    const error =
      approvals.length > 1
        ? callError(
            'dependency_stale',
            `${tool} did not run: what it would act on has changed since it was approved. Call it again to ask anew.`,
            true,
          )
        : callError(
            'await_pending',
            `${tool} did not run: it has come to need approval. Call it again to ask for that, with a result_handle in place of each producer's arguments.`,
            true,
          );
    await refuse(session, status, error);
  }
  if (session.open[0] && session.open.every(({ isAdded }) => isAdded)) await discard(underway);
  return shownOf(underway);
}

function isOfKnownConversation(host: Host, call: ToolCall): boolean {
  return host.options.threadId !== undefined || isSequel(host, call);
}

/** The key under which the store notes which of these tickets `claimant` has answered. */
async function pinOf([ticket]: readonly Ticket[], claimant: string | undefined): Promise<string | undefined> {
  return claimant && ticket && `ticket ${await digest(ticket.key, claimant)}`;
}

/** Without a thread, a run that has private data of its own is not for a request that brings none. */
function keyOf(host: Host, call: ToolCall): Promise<string> {
  const { threadId, privateData = {}, dryRun } = host.options;
  return digest(
    threadId ?? Object.keys(privateData).sort(),
    !!dryRun,
    isSequel(host, call) ? null : call.id,
    call.args,
  );
}

/** A call's own approvals, or else those of the calls that are made for it. */
function asksOf({ session, status }: Underway): Interrupt[] {
  return status.interrupts[0] ? status.interrupts : session.interrupts;
}

async function ticketFor(host: Host, call: ToolCall, underway: Underway): Promise<Ticket> {
  const asks = asksOf(underway);
  const { byName } = host.core.registry.links;
  // What a parameter's type does not declare, such as the time of a lookup, may differ from one preparation to the next.
  const values = asks.map(({ tool, callId, args, injected = {}, plan }) => {
    const schemas = byName.get(tool)?.spec.injected ?? {};
    const given = Object.entries(injected).map(
      ([arg, value]) => projectResult(new Rule(schemas[arg]?.schema ?? {}), value).value,
    );
    return callId === call.id && !given.length && !plan ? undefined : [tool, args, given, plan];
  });
  return {
    key: await keyOf(host, call),
    tool: call.tool,
    run: underway.session.id,
    call: underway.status.index,
    asks: asks.map(({ id }) => id),
    binding: values.some(Boolean) ? await digest(values) : undefined,
  };
}

async function ticketsOf(host: Host, call: ToolCall): Promise<Ticket[]> {
  const tickets = (await findTickets(host, await keyOf(host, call))).filter(({ tool }) => tool === call.tool);
  const former = tickets[0]
    ? []
    : (await findFormer(host, call)).filter(({ status }) => status.interrupts[0]);
  for (const underway of former) {
    const ticket = await ticketFor(host, call, underway);
    // It took its inputs from a history, so it cannot be prepared again. That is needed only to tell it from another.
    tickets.push(former[1] ? ticket : { ...ticket, binding: undefined });
    await addTicket(host, tickets.at(-1)!);
  }
  return tickets;
}

/** The tickets whose calls still wait, and that nobody but `claimant` has taken. */
async function freeAmong({ core }: Host, tickets: readonly Ticket[], claimant?: string): Promise<Ticket[]> {
  const free: Ticket[] = [];
  for (const ticket of tickets) {
    // Without this request's options, since the run may be another's.
    await reopenAlone({ core, options: {} }, ticket.run, async (session) => {
      const owner = session.noted(`claimant:${ticket.key}`);
      if (owner ? owner === claimant : !statusOf(session, ticket)!.ending) free.push(ticket);
    });
  }
  return free;
}

function isUnstarted({ core }: Host, ticket: Ticket): Promise<boolean | undefined> {
  return reopenAlone({ core, options: {} }, ticket.run, async (session) => {
    const { ending, hasStarted } = statusOf(session, ticket)!;
    return !ending && !hasStarted;
  });
}

async function claimFirst(
  { core }: Host,
  tickets: readonly Ticket[],
  claimant: string,
): Promise<Ticket | undefined> {
  for (const ticket of tickets) {
    const note = `claimant:${ticket.key}`;
    const owner = await reopenAlone({ core, options: {} }, ticket.run, async (session) => {
      if (!session.noted(note)) session.note(note, claimant);
      return session.noted(note);
    });
    if (owner === claimant) return ticket;
  }
  return undefined;
}

function unmatched({ tool }: ToolCall): CallError {
  return callError(
    'approval_denied',
    `This approval of ${tool} matches no call that waits, so nothing ran now. ` +
      `It may have run before: check with the user before you call it again.`,
  );
}

function failed(error: CallError): Shown {
  return { value: `${error.code}: ${error.message}`, error, media: [] };
}
