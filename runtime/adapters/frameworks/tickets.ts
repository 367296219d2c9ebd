// A framework cannot say which run a call is in. A ticket, kept in the store, leads back to that run from what the
// framework does know, so that any set of tools, in this process or another, goes on with the same call.

import type { Interrupt } from '../../host.js';
import { ensure } from '../../maps.js';
import { digestible, type Host, reopenAlone, type Underway } from '../../run/alone.js';
import { isScript, type ToolCall } from '../../run/index.js';
import { digest } from '../../tokens.js';
import { canonical } from '../../schema/canonical.js';
import { projectResult } from '../../schema/results.js';
import { Rule } from '../../schema/rule.js';
import type { Json } from '../../schema/schema.js';
import { after, PAUSED_CALL_MS } from '../../stores/lifetimes.js';
import { NO_THREAD, type Store, type WaitingRun } from '../../stores/store.js';
import { cancelPaused, sweepAbandoned } from '../abandoned.js';

const VERSION = 3;

/** Begins the id of each run that is a framework's call. Version 2 began those of its steps with `step-`. */
export const CALL_PREFIX = 'call-';
const STEP_PREFIX = 'step-';

// Tickets are spread over many lists of their thread, so that one look-up reads little.
const LISTS = 256;
const KEPT_PER_LIST = 200;

export type Ticket = {
  readonly key: string;
  readonly tool: string;
  readonly run: string;
  /** The call's position in its run, which has several calls if an earlier version began it. Defaults to the first. */
  readonly call?: number;
  /** In a graph, the run of the earlier attempt that this one replaces. */
  readonly replaces?: string;
  /** The ids of the approvals that it waits for. */
  readonly asks?: readonly string[];
  /** A digest of what those would act on besides the call's arguments. Absent if there is nothing else. */
  readonly binding?: string;
  /** The state of an OpenAI Agents run lists a request for it, so a state without one cannot approve it. */
  readonly isListed?: true;
};

/** A call's run, and its position in that run. */
export type Place = Pick<Ticket, 'run' | 'call'>;

/** What is known of one of a framework's requests for approval. One that `isSpent` can run nothing any more. */
type Link = { readonly ticket?: Ticket; readonly isSpent?: true };

export async function addTicket(host: Host, ticket: Ticket): Promise<void> {
  const { core, options } = host;
  await core.store.appendToThread(
    options.threadId ?? NO_THREAD,
    listOf(ticket.key),
    [stored(ticket)],
    KEPT_PER_LIST,
  );
  await sweepAbandoned(core, lifeOf(host), isFrameworks);
}

/** The tickets with this key, newest first. */
export async function findTickets(
  { core, options }: Host,
  key: string,
  version = VERSION,
): Promise<Ticket[]> {
  const list = await core.store.readThread(options.threadId ?? NO_THREAD, listOf(key));
  return (list as (Ticket & { version: number })[])
    .filter((one) => one.version === version && one.key === key)
    .reverse();
}

export async function saveLink(host: Host, call: ToolCall, request: string, link: Link): Promise<void> {
  const key = await linkKeyOf(call, request);
  await host.core.store.put(key, stored(link), after(lifeOf(host)), host.options.threadId);
}

export async function readLink({ core }: Host, call: ToolCall, request: string): Promise<Link | undefined> {
  return (await core.store.get([await linkKeyOf(call, request)]))[0] as Link | undefined;
}

/** A link's key leaves out the thread, since the AI SDK tells of a denial without the request's context. */
async function linkKeyOf({ id }: ToolCall, request: string): Promise<string> {
  return `approval ${await digest(id, request)}`;
}

export function stored(value: object): Json {
  return JSON.parse(JSON.stringify({ version: VERSION, ...value })) as Json;
}

/** How long a call may stay paused. */
function lifeOf({ core }: Host): number {
  return Math.max(PAUSED_CALL_MS, core.options.approvalTtlMs ?? 0);
}

/** Does `work` on a stored call, whose run is claimed meanwhile. Gives nothing if the call is gone, or was never made. */
export function reopenCall<Value>(
  host: Host,
  { run, call }: Place,
  work: (underway: Underway) => Promise<Value>,
): Promise<Value | undefined> {
  return reopenAlone(host, run, async (session) => {
    const status = call === undefined ? session.calls[0] : session.call(call);
    return status && work({ session, status });
  });
}

/** A host without a request's options, for looking into runs that may be those of other requests. */
function onlooker({ core }: Host): Host {
  return { core, options: {} };
}

/** The calls of a tool that wait for a person in this host's thread. Without one, only those that version 2 paused. */
export async function waitingCalls(host: Host, tool: string): Promise<(Place & { id: string })[]> {
  const { threadId } = host.options;
  const runs = (await host.core.store.waiting({ threadId, tool })).filter(
    (run) => isFrameworks(run) && run.threadId === threadId && (threadId ?? run.id.startsWith(STEP_PREFIX)),
  );
  const calls: (Place & { id: string })[] = [];
  for (const { id: run } of runs)
    await reopenAlone(onlooker(host), run, async ({ open }) => {
      for (const { id, index, tool: own } of open) if (own === tool) calls.push({ id, run, call: index });
    });
  return calls;
}

/** Makes room in a full store by cancelling the oldest tenth of the frameworks' paused calls. */
export async function makeRoom({ core }: Host): Promise<void> {
  const runs = (await core.store.waiting()).filter(isFrameworks);
  await cancelPaused(core, runs.slice(0, Math.ceil(runs.length / 10)));
}

function isFrameworks({ id, interrupts }: WaitingRun): boolean {
  return (id.startsWith(CALL_PREFIX) || id.startsWith(STEP_PREFIX)) && interrupts.length > 0;
}

function listOf(key: string): string {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % LISTS;
  return `framework-calls:${hash}`;
}

/** A ticket's key. With no thread, it has the names of the request's private data, so a request without them finds nothing. */
function keyOf(host: Host, call: ToolCall): Promise<string> {
  const { threadId, privateData = {}, dryRun } = host.options;
  return digest(
    threadId ?? Object.keys(privateData).sort(),
    !!dryRun,
    isSequel(host, call) ? null : call.id,
    digestible(host, call.args),
  );
}

/** A call's own approvals, or else those of the calls that are made for it. */
export function asksOf({ session, status }: Underway): Interrupt[] {
  return status.interrupts[0] ? status.interrupts : session.interrupts;
}

export async function ticketFor(host: Host, call: ToolCall, underway: Underway): Promise<Ticket> {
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

/** The tickets that fit a call, or with `own` only that call's. If the app has renamed the tool, any tool's ticket fits. */
export async function ticketsOf(host: Host, call: ToolCall, own?: Underway): Promise<Ticket[]> {
  const equal = await findTickets(host, await keyOf(host, call));
  if (!host.core.graph.entry(call.tool)) return equal;
  const tickets = equal.filter(({ tool }) => tool === call.tool);
  if (own) return tickets.filter(({ run }) => run === own.session.id);
  const former = tickets[0]
    ? []
    : (await findFormer(host, call)).filter(({ status }) => status.interrupts[0]);
  for (const underway of former) {
    const ticket = await ticketFor(host, call, underway);
    // A binding is checked by preparing the call again, which fails for an old call that took its inputs from a
    // history. So the ticket has one only if it must be told from another.
    tickets.push(former[1] ? ticket : { ...ticket, binding: undefined });
    await addTicket(host, tickets.at(-1)!);
  }
  return tickets;
}

/** A ticket with the state of its call. A call whose run is gone has ended. */
type Standing = Ticket & Partial<Record<'isTaken' | 'hasStarted' | 'hasEnded', boolean>>;

/** The note of a run that names the request which has taken this ticket. */
function claimNote({ key }: Ticket): string {
  return `claimant:${key}`;
}

/** The tickets that no request has taken. If `request` has taken one, it gives only that, as `isTaken`. */
export async function unclaimed(
  host: Host,
  tickets: readonly Ticket[],
  request?: string,
): Promise<Standing[]> {
  const found: Standing[] = [];
  for (const ticket of tickets) {
    const { owner, ...state } = (await reopenCall(onlooker(host), ticket, async ({ session, status }) => ({
      owner: session.noted(claimNote(ticket)),
      hasStarted: status.hasStarted,
      hasEnded: !!status.ending,
    }))) ?? { hasEnded: true };
    if (!owner) found.push({ ...ticket, ...state });
    else if (owner === request) return [{ ...ticket, ...state, isTaken: true }];
  }
  return found;
}

/** Whether these tickets' calls would act on different values, so that it matters which one an answer is for. */
export function differ(tickets: readonly Ticket[]): boolean {
  return tickets.some(({ binding }) => binding !== tickets[0]!.binding);
}

/** Takes for `request` the first ticket that no other has taken. Without a `request`, nobody can take that ticket again. */
export async function claimFirst(
  host: Host,
  tickets: readonly Ticket[],
  request: string = crypto.randomUUID(),
): Promise<Ticket | undefined> {
  for (const ticket of tickets)
    if ((await noteOnce(host, ticket, claimNote(ticket), request)) === request) return ticket;
  return undefined;
}

/** Notes a value in a call's run, unless another has come first. Gives the one that stands, or nothing if the run is gone. */
export function noteOnce(host: Host, place: Place, key: string, value: Json): Promise<Json | undefined> {
  return reopenCall(onlooker(host), place, async ({ session }) => {
    if (!session.noted(key)) session.note(key, value);
    return session.noted(key);
  });
}

const SEQUEL = '// Go on with the paused script ';

/**
 * A framework asks about a call only once. So a script that pauses again is approved as its sequel: a new call, whose
 * code is a comment that names the pause and cannot be guessed.
 */
export async function sequelOf({ session, status: { interrupts } }: Underway): Promise<{ code: string }> {
  const pause = await digest(session.id, interrupts[0]?.id);
  return {
    code: `${SEQUEL}${pause}, which calls ${[...new Set(interrupts.map(({ tool }) => tool))].join(', ')}`,
  };
}

export function isSequel({ core }: Host, { tool, args }: ToolCall): boolean {
  return isScript(core.graph, tool) && String((args as { code?: unknown } | null)?.code).startsWith(SEQUEL);
}

const formerSteps = new WeakMap<Store, Promise<WaitingRun[]>>();

/**
 * Migrates the calls that an earlier version paused, and that fit this one. Version 1 has an index by call id. Version
 * 2 has one by secrets that a request no longer carries, so its runs are looked for among those that wait, once.
 */
export async function findFormer(host: Host, call: ToolCall, oldKey = call.id ?? ''): Promise<Underway[]> {
  const { core, options } = host;
  const scan = (): Promise<WaitingRun[]> =>
    core.store.waiting().then(
      (runs) => runs.filter(({ id }) => id.startsWith(STEP_PREFIX)),
      (thrown: unknown) => (formerSteps.delete(core.store), Promise.reject(thrown)),
    );
  const steps = (await ensure(formerSteps, core.store, scan)).filter(
    ({ threadId }) => threadId === options.threadId,
  );
  const indexed = (await findTickets(host, oldKey, 1)).slice(0, 1);
  const found: Underway[] = [];
  for (const id of [...indexed.map(({ run }) => run), ...steps.map((run) => run.id)]) {
    const session = await reopenAlone(onlooker(host), id, async (opened) => opened);
    if (!session || session.header.dryRun !== !!options.dryRun) continue;
    const { args } = core.executor().admit(call.tool, call.args, options.locals);
    for (const status of session.calls.filter(({ tool, isAdded }) => tool === call.tool && !isAdded)) {
      const isSame = isSequel(host, call)
        ? (await sequelOf({ session, status })).code === (call.args as { code: string }).code
        : // The checks of private values are left out, as earlier versions did not sign them.
          status.id === (call.id ?? status.id) &&
          canonical(args?.json ?? null) === canonical(status.args?.json ?? null);
      if (isSame) found.push({ session, status });
    }
  }
  return found;
}
