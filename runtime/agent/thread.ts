// The messages that a thread keeps: one exchange for each invocation, in a list for each agent.

import {
  addToThread,
  alongside,
  nestedJournals,
  onLeave,
  openCopy,
  type Session,
  writesNoted,
} from '../run/index.js';
import type { Json } from '../schema/schema.js';
import { type Cut, type Omits, type Past, REPLACED } from './history.js';
import type { Assignment } from './loop.js';
import { lastHandles, redactMessage, userMessage } from './messages.js';
import type { Message } from './model/protocol.js';
import type { Profile } from './profile.js';
import { AGENT_VERSION, checkVersion, read, write } from './state.js';
import type { Team } from './team.js';
import { Transcript } from './transcript.js';

/** The messages that a run adds to its thread each time it stops. Every call in them has its result. */
export interface Exchange {
  readonly version: number;
  readonly run: string;
  /** Its messages follow this many of those that the thread has of the run, and replace the rest. Defaults to 0. */
  readonly from?: number;
  readonly messages: readonly Message[];
  /** By run, the messages that the model is no longer shown. A number `n` is short for `{ keep: n }`. */
  readonly omits?: Record<string, Cut | number>;
  /** Grows as the run goes on. Of a run's exchanges, one with a lower revision than its last is ignored. */
  readonly revision?: number;
}

/** What a loop knows of the thread's other invocations. */
export interface History {
  readonly past: readonly Past[];
  /** The ids of their calls, and by tool the highest number among their handles. A new call gets neither. */
  readonly callIds: readonly string[];
  readonly handles: readonly (readonly [string, number])[];
}

/** A number of exchanges to keep that no thread reaches, and that a database's integer holds. */
export const KEEP_ALL = 1e9;

/** A memory store replaces an evicted thread with one exchange that names no run. The model is shown this for it. */
const LOST = userMessage('[The earlier messages were lost. Tell the user so.]');

export function listOf(agent: string): string {
  return `messages:${agent}`;
}

/** The messages of the thread's last other invocations, redacted again since more may be private by now. */
export async function readHistory(
  {
    id,
    header,
    vault,
    threads,
  }: Pick<Session, 'id' | 'vault' | 'threads'> & { header: { threadId?: string } },
  agent: string,
  maxHistory = Infinity,
): Promise<History> {
  let past: Past[] = [];
  // A run may have written several exchanges, so one read may not reach back far enough.
  for (let count = maxHistory + 1; header.threadId; count *= 2) {
    const stored = (await threads.readThread(header.threadId, listOf(agent), count)) as unknown as Exchange[];
    /** A run has no messages here while its beginning has not been read. */
    const runs = new Map<string, { revision: number; messages?: Message[] }>();
    const cuts: Omits = {};
    for (const exchange of stored) {
      checkVersion(exchange);
      const { run, revision = 0, from = 0, omits } = exchange;
      const messages = run ? exchange.messages : [LOST];
      const last = runs.get(run);
      if (last && revision < last.revision) continue;
      // A run that has gone on since is shown again.
      if (cuts[run]?.keep !== REPLACED) cuts[run] = {};
      for (const other in omits) {
        const cut = omits[other]!;
        const { keep } = (cuts[other] ??= {});
        Object.assign(
          cuts[other],
          typeof cut === 'number' ? { keep: cut } : cut,
          keep === REPLACED && { keep },
        );
      }
      if (run === id || !(from || messages[0])) continue;
      runs.delete(run);
      runs.set(run, { revision, messages: (from ? last?.messages?.slice(0, from) : [])?.concat(messages) });
    }
    past = [];
    // A replaced invocation is there only for its writes, and does not count.
    let room = maxHistory;
    for (const [run, { messages }] of [...runs].reverse()) {
      if (!room || (!messages && stored.length >= count)) break;
      if (!messages) continue;
      const cut = cuts[run]!;
      past.push({ run, cut, messages: messages.map((one) => redactMessage(one, vault)) });
      if (cut.keep !== REPLACED) room--;
    }
    if (stored.length < count || !room) break;
  }
  past.reverse();
  const results = past
    .flatMap((one) => one.messages)
    .flatMap((one) => (one.role === 'tool' ? one.content : []));
  return { past, callIds: results.map((part) => part.toolCallId), handles: [...lastHandles(results)] };
}

/** Grows whenever a run has more to tell its thread: a message, the start or end of a call, or an inner write. */
function revisionOf(session: Session, { messages }: Transcript): number {
  const { calls, open } = session;
  const steps = calls.length - open.length + calls.filter((call) => call.hasStarted).length;
  return messages.length + steps + writesNoted(session);
}

/** Whether the thread has all that this run has to tell it. */
function isShared(session: Session): boolean {
  return revisionOf(session, new Transcript(session)) <= (read(session, 'shared') ?? 0);
}

/** The messages of this invocation that its thread does not have yet. */
function exchangeOf(session: Session, transcript = new Transcript(session)): Exchange {
  const from = read(session, 'sharedMessages');
  const taken = read(session, 'progress')?.taken;
  const omits = read(session, 'omits');
  return {
    version: AGENT_VERSION,
    run: session.id,
    from,
    messages: transcript.messages.slice(from).concat(transcript.pendingResults() ?? []),
    // These come last, so that the JSON of whole exchanges begins alike. Temporal sends such a beginning only once.
    omits: taken === undefined ? omits : { ...omits, [session.id]: { ...omits?.[session.id], keep: taken } },
    revision: revisionOf(session, transcript),
  };
}

function appendExchange(session: Session, agent: string, exchange: Exchange): Promise<void> {
  return addToThread(session, listOf(agent), exchange as unknown as Json, KEEP_ALL);
}

/** Adds a run's new messages to its thread. If that fails, the next invocation finds the run as after a crash. */
export async function writeExchange({
  session,
  root,
  planner,
  alias = planner.name,
}: Assignment): Promise<void> {
  if (!session.header.threadId) return;
  const transcript = new Transcript(session);
  const exchange = exchangeOf(session, transcript);
  await alongside(root, () => appendExchange(session, alias, exchange));
  write(session, 'shared', exchange.revision!);
  if (!planner.sharesWhole) write(session, 'sharedMessages', transcript.messages.length);
}

/** Brings the thread up to date whenever the run is let go: also after an error, or a write that ended late. */
export function shareOnLeave(job: Assignment): void {
  const { session } = job;
  if (!session.header.threadId) return;
  onLeave(session, () => {
    // A run that was finished before requests named their agent is in its thread, without a note that says so.
    const isOld =
      read(session, 'request')!.agent === undefined && read(session, 'stop') && !read(session, 'shared');
    return isOld || isShared(session) ? undefined : writeExchange(job);
  });
}

/**
 * Waits for the thread, and adds to it what crashed invocations failed to add. The lock lasts as long as the run is
 * held.
 */
export async function enterThread(
  lead: Profile,
  team: Team,
  session: Session,
  signal?: AbortSignal,
): Promise<void> {
  const { threadId } = session.header;
  if (!threadId) return;

  /** Adds a crashed run's messages to its thread. Its journal is only a copy, so the thread notes how far it got. */
  async function share(copy: Session, agent: string): Promise<void> {
    if (isShared(copy)) return;
    const exchange = exchangeOf(copy);
    const { threads } = session;
    const note = `shared:${copy.id}`;
    const [shared = 0] = await threads.readThread(threadId!, note);
    if (exchange.revision! <= (shared as number)) return;
    await appendExchange(copy, agent, exchange);
    await threads.appendToThread(threadId!, note, [exchange.revision!], 1);
  }

  async function shareInner(root: Session): Promise<void> {
    for (const [key, records] of nestedJournals(root)) {
      for (const [{ core }, alias] of team)
        if (alias === key.replace(/#\d+$/, ''))
          await share(openCopy(core, session, { id: `${root.id}/${key}`, records }, alias), alias);
    }
  }

  // This comes before the wait for the lock, since a cancel skips that wait and may end the run.
  await alongside(session, () => shareInner(session));
  if (read(session, 'stop')) return;
  for (const run of await lead.core.store.lock(threadId, listOf(lead.name), session.id, signal)) {
    const copy = openCopy(lead.core, session, run);
    const request = read(copy, 'request');
    if (!request || (request.agent ?? lead.name) !== lead.name) continue;
    await shareInner(copy);
    await share(copy, lead.name);
  }
}
