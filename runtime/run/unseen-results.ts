// A framework's chat can part from its untrusted mark: it may outlive a memory store, or be copied to another thread. So
// a thread is also marked if its chat holds a result which may quote a stranger, and which was not made in that thread.
// A history is only ever used to ask for more approvals, so a forged one gains nothing.

import type { ToolCall } from '../call/admit.js';
import type { Host } from './alone.js';
import type { Core } from './core.js';
import { expose } from './nesting.js';
import type { Session } from './session.js';
import { isScript, untrustedToolsOf } from './untrusted.js';

/** The thread's list of the calls that were made in it. A call that has dropped off it counts as unseen. */
const SEEN = 'seen-calls';
const MAX_SEEN = 1000;

/** Marks the thread for the unseen results in the host's history, and notes that `call` was seen. */
export async function markUnseen(
  { core, options, history }: Host,
  session: Session,
  call: ToolCall,
): Promise<void> {
  const { threadId } = options;
  if (!history || threadId === undefined) return;
  const { threads } = session;
  const nameOf = ({ tool, id }: ToolCall): string => `${tool} ${id}`;
  const seen = new Set(await threads.readThread(threadId, SEEN));
  const unseen = new Set(history().flatMap((result) => (seen.has(nameOf(result)) ? [] : result.tool)));
  expose(session, [...new Set([...unseen].flatMap((tool) => sourcesOf(core, tool)))]);
  if (sourcesOf(core, call.tool)[0]) await threads.appendToThread(threadId, SEEN, [nameOf(call)], MAX_SEEN);
}

/** The untrusted tools whose text may be in a result of this tool. A script can reach any tool. */
export function sourcesOf({ graph }: Core, tool: string): string[] {
  if (isScript(graph, tool)) return untrustedToolsOf(graph);
  const reached = new Set([tool]);
  for (const name of reached)
    for (const edge of graph.node(name).needs) if (edge.kind === 'tool') reached.add(edge.tool);
  return [...reached].filter((name) => graph.entry(name)?.untrusted);
}
