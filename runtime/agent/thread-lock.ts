// Before an invocation goes on, it waits for its thread and adds what other invocations failed to add.

import { nestedJournals, openCopy, type Session } from '../run/index.js';
import type { Profile } from './profile.js';
import { read } from './state.js';
import type { Team } from './team.js';
import { appendExchange, exchangeOf, isShared, listOf } from './thread.js';

/** The lock lasts as long as the run is held. */
export async function lockThread(
  lead: Profile,
  team: Team,
  session: Session,
  signal?: AbortSignal,
): Promise<void> {
  const { threadId } = session.header;
  if (!threadId) return;

  /** Adds a crashed run's messages to its thread. Its journal is only a copy, so the thread notes how far it got. */
  async function share(copy: Session, agent: string): Promise<void> {
    const exchange = exchangeOf(copy);
    if (isShared(copy, exchange)) return;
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
  await session.alongside(() => shareInner(session));
  if (read(session, 'stop')) return;
  for (const run of await lead.core.store.lock(threadId, listOf(lead.name), session.id, signal)) {
    const copy = openCopy(lead.core, session, run);
    const request = read(copy, 'request');
    if (!request || (request.agent ?? lead.name) !== lead.name) continue;
    await shareInner(copy);
    await share(copy, lead.name);
  }
}
