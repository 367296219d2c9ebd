// A framework cannot say which run a call is in. A ticket, kept in the store, leads back to that run from what the
// framework does know, so that any set of tools, in this process or another, goes on with the same call.

import { ensure } from '../../maps.js';
import { digest, type Host, isScript, reopenAlone, type ToolCall, type Underway } from '../../run/index.js';
import type { CallStatus, Session } from '../../run/index.js';
import type { Json } from '../../schema/schema.js';
import { identityOf } from '../../secrets/sealing.js';
import { after, PAUSED_CALL_MS } from '../../stores/lifetimes.js';
import { NO_THREAD, type Store, type WaitingRun } from '../../stores/store.js';
import { cancelPaused, sweepAbandoned } from '../abandoned.js';

const VERSION = 3;

/** Begins the id of each run that is a framework's call. Version 2 began those of its steps with `step-`. */
export const CALL_PREFIX = 'call-';
const STEP_PREFIX = 'step-';

// Spread over lists, so that one look-up reads little.
const LISTS = 256;
const KEPT_PER_LIST = 200;

export type Ticket = {
  readonly key: string;
  readonly tool: string;
  readonly run: string;
  /** Its position, in a run of an earlier version that has several calls. */
  readonly call?: number;
  /** The ids of the approvals that it waits for. */
  readonly asks?: readonly string[];
  /** A digest of what those would act on besides the call's arguments. Absent if there is nothing else. */
  readonly binding?: string;
};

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

/** Newest first. */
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
  await host.core.store.put(
    await linkKeyOf(call, request),
    stored(link),
    after(lifeOf(host)),
    host.options.threadId,
  );
}

export async function readLink({ core }: Host, call: ToolCall, request: string): Promise<Link | undefined> {
  return (await core.store.get([await linkKeyOf(call, request)]))[0] as Link | undefined;
}

/** The thread is no part of it, since the SDK tells of a denial without the request's context. */
async function linkKeyOf({ id }: ToolCall, request: string): Promise<string> {
  return `approval ${await digest(id, request)}`;
}

function stored(value: Ticket | Link): Json {
  return JSON.parse(JSON.stringify({ version: VERSION, ...value })) as Json;
}

function lifeOf({ core }: Host): number {
  return Math.max(PAUSED_CALL_MS, core.options.approvalTtlMs ?? 0);
}

export function statusOf(session: Session, { call }: Ticket): CallStatus | undefined {
  return call === undefined ? session.calls[0] : session.call(call);
}

/** The runs of this host's thread that wait for a person, and that a framework began. There are none without a thread. */
export async function waitingCalls({ core, options: { threadId } }: Host): Promise<WaitingRun[]> {
  return threadId === undefined ? [] : (await core.store.waiting({ threadId })).filter(isFrameworks);
}

/** Makes room in a full store by cancelling the oldest `share` of the frameworks' paused calls. */
export async function cancelAbandoned({ core }: Host, share: number): Promise<void> {
  const runs = (await core.store.waiting()).filter(isFrameworks);
  await cancelPaused(core, runs.slice(0, Math.ceil(runs.length * share)));
}

function isFrameworks({ id, interrupts }: WaitingRun): boolean {
  return (id.startsWith(CALL_PREFIX) || id.startsWith(STEP_PREFIX)) && interrupts.length > 0;
}

function listOf(key: string): string {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % LISTS;
  return `framework-calls:${hash}`;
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
    const session = await reopenAlone({ core, options: {} }, id, async (opened) => opened);
    if (!session || session.header.dryRun !== !!options.dryRun) continue;
    const { args } = core.executor().admit(call.tool, call.args, options.locals);
    for (const status of session.calls.filter(({ tool, isAdded }) => tool === call.tool && !isAdded)) {
      const isSame = isSequel(host, call)
        ? (await sequelOf({ session, status })).code === (call.args as { code: string }).code
        : status.id === (call.id ?? status.id) && identityOf(args) === identityOf(status.args);
      if (isSame) found.push({ session, status });
    }
  }
  return found;
}
