// A framework's chat can outlive a store that is not durable, and with that store goes the thread's untrusted mark. So
// the mark is set again if the chat holds a result which may quote a stranger, and which this store never saw made.
// A history is only ever used to ask for more approvals, so a forged one gains nothing.

import type { ToolCall } from '../call/admit.js';
import type { Host } from './alone.js';
import type { Core } from './core.js';
import { expose } from './nesting.js';
import type { Session } from './session.js';
import { isScript, untrustedToolsOf } from './untrusted.js';

/** The thread's list of the calls that this store saw. A call that has dropped off it counts as unseen. */
const SEEN = 'seen-calls';
const MAX_SEEN = 1000;

export function mayLoseMarks({ store, graph }: Core): boolean {
  return !store.durable && untrustedToolsOf(graph).length > 0;
}

/** Marks the thread for the unseen results in the host's history, and notes that `call` was seen. */
export async function markUnseen(
  { core, options, history }: Host,
  session: Session,
  call: ToolCall,
): Promise<void> {
  const { threadId } = options;
  if (!history || threadId === undefined) return;
  const { store } = core;
  const nameOf = ({ tool, id }: ToolCall): string => `${tool} ${id}`;
  const seen = new Set(await store.readThread(threadId, SEEN));
  const unseen = new Set(history().flatMap((result) => (seen.has(nameOf(result)) ? [] : result.tool)));
  expose(session, [...new Set([...unseen].flatMap((tool) => sourcesOf(core, tool)))]);
  if (sourcesOf(core, call.tool)[0]) await store.appendToThread(threadId, SEEN, [nameOf(call)], MAX_SEEN);
}

/** The untrusted tools whose text may be in a result of this tool. A script can reach any tool. */
export function sourcesOf({ graph }: Core, tool: string): string[] {
  if (isScript(graph, tool)) return untrustedToolsOf(graph);
  const reached = new Set([tool]);
  for (const name of reached)
    for (const edge of graph.node(name).needs) if (edge.kind === 'tool') reached.add(edge.tool);
  return [...reached].filter((name) => graph.entry(name)?.untrusted);
}
