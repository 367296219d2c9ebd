// The messages that a thread keeps: one exchange for each invocation, in a list for each agent.

import type { Json } from '../schema/schema.js';
import type { Assignment } from './assignment.js';
import { redactMessage } from './messages.js';
import type { Message } from './model/protocol.js';
import { AGENT_VERSION, checkVersion } from './state.js';

/** Every call in it has its result. A run writes one each time it stops, and its last one counts. */
interface Exchange {
  readonly version: number;
  readonly run: string;
  readonly messages: readonly Message[];
}

/** More than any model could read, and within what a database's integer holds. */
const KEEP_ALL = 1e9;

/** The thread's other invocations, redacted again since more may be private by now. */
export async function readHistory({
  session,
  planner,
  alias = planner.name,
}: Assignment): Promise<Message[]> {
  const { threadId } = session.header;
  const stored = threadId ? await session.threads.readThread(threadId, `messages:${alias}`) : [];
  const latest = new Map<string, readonly Message[]>();
  for (const exchange of stored as unknown as Exchange[]) {
    checkVersion(exchange);
    latest.delete(exchange.run);
    if (exchange.run !== session.id) latest.set(exchange.run, exchange.messages);
  }
  const shown = [...latest.values()].slice(
    Math.max(0, latest.size - (planner.options.maxHistory ?? Infinity)),
  );
  return shown.flat().map((message) => redactMessage(message, session.vault));
}

export async function writeExchange(
  { session, planner, alias = planner.name }: Assignment,
  messages: readonly Message[],
): Promise<void> {
  const { threadId } = session.header;
  const exchange: Exchange = { version: AGENT_VERSION, run: session.id, messages };
  if (threadId)
    await session.threads.appendToThread(
      threadId,
      `messages:${alias}`,
      [exchange as unknown as Json],
      KEEP_ALL,
    );
}
