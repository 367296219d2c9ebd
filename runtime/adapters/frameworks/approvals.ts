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
import { isReadOnly } from '../../tool/registered-tool.js';
import {
  addTicket,
  CALL_PREFIX,
  cancelAbandoned,
  findFormer,
  findTickets,
  isSequel,
  readLink,
  saveLink,
  sequelOf,
  statusOf,
  type Ticket,
} from './tickets.js';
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
  const free = (await unclaimed(host, tickets)).filter(({ hasEnded }) => !hasEnded);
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
 * stands in for `needsApproval`. Only a policy that is known to have `approved` covers a destructive call.
 */
export async function waive(host: Host, { session, status }: Prepared, approved: boolean): Promise<void> {
  const [ask] = status.interrupts;
  const isDestructive = status.graph.entry(status.tool)!.destructive && session.terms.approve;
  if (ask?.callId === status.id && !ask.untrusted && (approved || !isDestructive))
    await session.resume({ [ask.id]: true }, host.options.signal);
}

/** Ties a prepared call to the id of the framework's request for its approval. Only an answer with that id can take it. */
export async function link(
  host: Host,
  call: ToolCall,
  request: string,
  prepared: Prepared | 'waiting',
): Promise<void> {
  const tickets = await ticketsOf(host, call, prepared === 'waiting' ? undefined : prepared);
  const ticket = tickets[0] && (await claimFirst(host, tickets, request));
  if (ticket) await saveLink(host, call, request, { ticket });
}

/**
 * Acts on an approval, once. `request` is the id of the framework's request for it, if it has one. `own` is the call as
 * this process prepared it for the same conversation.
 */
export async function approve(host: Host, call: ToolCall, request?: string, own?: Underway): Promise<Shown> {
  const linked = request && (await readLink(host, call, request));
  if (linked && linked.isSpent) return failed(unmatched(call));
  const tickets = await ticketsOf(host, call, own);
  if (!tickets[0] && !linked && !isSequel(host, call)) {
    // The framework may have asked of its own accord, about a call that never paused.
    const prepared = mayAsk(host, call.tool) ? await probe(host, call) : undefined;
    if (!prepared?.asks) {
      if (request && !isReadOnly(host.core.graph.entry(call.tool)!))
        await saveLink(host, call, request, { isSpent: true });
      return execute(host, call, prepared);
    }
    await discard(prepared);
  }

  const meant = await unclaimed(
    host,
    linked ? tickets.filter(({ run }) => run === linked.ticket!.run) : tickets,
    request,
  );
  if (request && differ(meant)) return failed(ambiguous(call));
  // Only an answer with the id that took a ticket may come back to its call, to be told how that ended.
  let free = meant.filter(({ isTaken, hasEnded }) => isTaken || !hasEnded);
  const isKnown = isOfKnownConversation(host, call) || !!own;
  if (isKnown && differ(free)) return failed(ambiguous(call));
  // Where nothing says whose call it is, it is prepared again under this request, and must act on the same values.
  if (!isKnown && free.some(({ binding, hasStarted, hasEnded }) => binding && !hasStarted && !hasEnded)) {
    const trial = await probe(host, call, (event) => !('callId' in event) || event.callId !== call.id);
    if (trial.status.ending) return shownOf(trial);
    const { binding } = await ticketFor(host, call, trial);
    await discard(trial);
    free = free.filter((one) => trial.asks && one.binding === binding);
  }
  let ticket = await claimFirst(host, free, request ?? crypto.randomUUID());
  if (ticket && request && !linked) await saveLink(host, call, request, { ticket });
  // Without the id of a request, only a thread can tell a replay from another user's equal call.
  if (!request && isKnown) ticket ??= tickets[0];
  return (ticket && (await answer(host, call, ticket, true))) ?? failed(unmatched(call));
}

/**
 * Makes a denial final, and ends its call if it is clear which one that is. `call.tool` may be a name of the app's own.
 */
export async function decline(host: Host, call: ToolCall, request?: string): Promise<void> {
  const linked = request ? await readLink(host, call, request) : undefined;
  let ticket = linked?.ticket;
  if (!ticket) {
    const isOwnName = !!host.core.graph.entry(call.tool);
    const tickets = await (isOwnName ? ticketsOf(host, call) : findTickets(host, await keyOf(host, call)));
    const free = (await unclaimed(host, tickets, request)).filter(({ hasEnded }) => !hasEnded);
    if (!differ(free)) ticket = await claimFirst(host, free, request ?? crypto.randomUUID());
  }
  if (request && !(linked?.isSpent && linked.ticket === ticket))
    await saveLink(host, call, request, { ticket, isSpent: true });
  // Nothing runs after a denial, so it needs no `locals`. The framework may not have given the request's context.
  if (ticket) await answer(withOptions(host, { locals: host.options.locals ?? null }), call, ticket, false);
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

/** The tickets that fit a call. With `own`, only that of its run. */
async function ticketsOf(host: Host, call: ToolCall, own?: Underway): Promise<Ticket[]> {
  const tickets = (await findTickets(host, await keyOf(host, call))).filter(({ tool }) => tool === call.tool);
  if (own) return tickets.filter(({ run }) => run === own.session.id);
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

/** A ticket with the state of its call. A call whose run is gone has ended. */
type Standing = Ticket & Partial<Record<'isTaken' | 'hasStarted' | 'hasEnded', boolean>>;

/** The tickets that no other request has taken, or else the one that `request` has. */
async function unclaimed({ core }: Host, tickets: readonly Ticket[], request?: string): Promise<Standing[]> {
  const found: Standing[] = [];
  for (const ticket of tickets) {
    // Without this request's options, since the run may be another's.
    const { owner, ...state } = (await reopenAlone({ core, options: {} }, ticket.run, async (session) => {
      const { ending, hasStarted } = statusOf(session, ticket)!;
      return { owner: session.noted(`claimant:${ticket.key}`), hasStarted, hasEnded: !!ending };
    })) ?? { hasEnded: true };
    if (!owner) found.push({ ...ticket, ...state });
    else if (owner === request) return [{ ...ticket, ...state, isTaken: true }];
  }
  return found;
}

/** Whether it matters which of these tickets is meant. */
function differ(tickets: readonly Ticket[]): boolean {
  return tickets.some(({ binding }) => binding !== tickets[0]!.binding);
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

function ambiguous({ tool }: ToolCall): CallError {
  return callError(
    'approval_denied',
    `This approval fits several calls of ${tool} that would act on different values, so nothing ran. Call it again to ask anew.`,
    true,
  );
}

function failed(error: CallError): Shown {
  return { value: `${error.code}: ${error.message}`, error, media: [] };
}
