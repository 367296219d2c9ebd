// The messages that a thread keeps: one exchange for each invocation, in a list for each agent.

import { type Session, writesNoted } from '../run/index.js';
import type { Json } from '../schema/schema.js';
import type { Assignment } from './assignment.js';
import { lastHandles, redactMessage } from './messages.js';
import type { Message } from './model/protocol.js';
import { AGENT_VERSION, checkVersion, read, write } from './state.js';
import { Transcript } from './transcript.js';

/** Every call in it has its result. A run writes one each time it stops. */
export interface Exchange {
  readonly version: number;
  readonly run: string;
  /** It grows as the run goes on. Of a run's exchanges, the last with the highest revision counts. */
  readonly revision?: number;
  readonly messages: readonly Message[];
}

/** What a loop knows of the thread's other invocations. */
export interface History {
  readonly messages: readonly Message[];
  /** The ids of their calls, and by tool the highest number among their handles. A new call gets neither. */
  readonly callIds: readonly string[];
  readonly handles: readonly (readonly [string, number])[];
}

/** More than any model could read, and within what a database's integer holds. */
const KEEP_ALL = 1e9;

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
  const latest = new Map<string, Exchange>();
  // A run may have written several exchanges, so one read may not reach back far enough.
  for (let count = maxHistory + 1; header.threadId; count *= 2) {
    const stored = await threads.readThread(header.threadId, listOf(agent), count);
    latest.clear();
    for (const exchange of stored as unknown as Exchange[]) {
      checkVersion(exchange);
      const { run, revision = 0 } = exchange;
      if (run === id || revision < (latest.get(run)?.revision ?? 0)) continue;
      latest.delete(run);
      latest.set(run, exchange);
    }
    if (stored.length < count || latest.size >= maxHistory) break;
  }
  const messages = [...latest.values()]
    .slice(Math.max(0, latest.size - maxHistory))
    .flatMap((exchange) => exchange.messages.map((message) => redactMessage(message, vault)));
  const results = messages.flatMap((message) => (message.role === 'tool' ? message.content : []));
  return { messages, callIds: results.map((part) => part.toolCallId), handles: [...lastHandles(messages)] };
}

/** The invocation as it stands. */
export function exchangeOf(session: Session): Exchange {
  const transcript = new Transcript(session);
  const steps = session.calls.reduce(
    (sum, call) => sum + Number(call.hasStarted),
    session.calls.length - session.open.length,
  );
  return {
    version: AGENT_VERSION,
    run: session.id,
    messages: transcript.messages.concat(transcript.pendingResults() ?? []),
    // Last, so that the JSON of a run's exchanges begins alike. Temporal sends such a beginning only once.
    revision: transcript.messages.length + steps + writesNoted(session),
  };
}

export function appendExchange(session: Session, agent: string, exchange: Exchange): Promise<void> {
  return session.share(listOf(agent), exchange as unknown as Json, KEEP_ALL);
}

/** If this fails the outermost run is left as after a crash, so the next invocation finds it unsettled. */
export async function writeExchange({
  session,
  root,
  planner,
  alias = planner.name,
}: Assignment): Promise<void> {
  if (!session.header.threadId) return;
  const exchange = exchangeOf(session);
  await root.alongside(() => appendExchange(session, alias, exchange));
  write(session, 'shared', exchange.revision!);
}

/** Brings the thread up to date whenever the run is let go: also after an error, or a write that ended late. */
export function shareOnLeave(job: Assignment): void {
  const { session } = job;
  if (!session.header.threadId) return;
  session.onLeave(() => {
    // A run that was finished before requests named their agent is in its thread, without a note that says so.
    const isOld =
      read(session, 'request')!.agent === undefined && read(session, 'stop') && !read(session, 'shared');
    return isOld || isShared(session, exchangeOf(session)) ? undefined : writeExchange(job);
  });
}

export function isShared(session: Session, { revision }: Exchange): boolean {
  return revision! <= (read(session, 'shared') ?? 0);
}
