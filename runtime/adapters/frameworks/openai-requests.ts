// OpenAI Agents gives a request for approval no id of its own, and a server may give many calls the same one. So each
// request gets an id here. It is kept among the run's approvals, the only part of a saved state that a tool can add to.

import { type Agent, type RunContext, RunToolApprovalItem } from '@openai/agents';
import type { Host } from '../../run/alone.js';
import type { ToolCall } from '../../run/index.js';
import { digest } from '../../tokens.js';
import { link, prepare, type Prepared } from './approvals.js';
import { isSequel, ticketsOf } from './tickets.js';

/** No tool can have this name, so the entries under it approve nothing. */
const LIST = 'toolwright:requests';

/** The SDK files each entry under an agent too, and saves that copy only for the run's own agents. */
const NO_AGENT = {} as Agent;

export interface Request {
  readonly request: string;
  readonly tool: string;
  /** The id of the call. */
  readonly id: string;
  /** A digest of its arguments, since sub-agents share the list and may repeat an id. */
  readonly args: string;
}

/** Prepares a call, and if it waits for an approval, lists a request for that in the context's run. */
export async function ask(host: Host, call: ToolCall, context: RunContext): Promise<Prepared | undefined> {
  const own = await prepare(host, call, true);
  if (own ? own.asks : isSequel(host, call)) {
    const request = own?.session.id ?? crypto.randomUUID();
    await link(host, call, request, own);
    const id = JSON.stringify({ request, tool: call.tool, id: call.id, args: await digest(call.args) });
    context.approveTool(new RunToolApprovalItem({ type: 'hosted_tool_call', name: LIST, id }, NO_AGENT));
  }
  return own;
}

/** The requests that the context's run has made for calls of a tool. */
export function requestsIn(context: RunContext, tool: string): Request[] {
  const entries = (context.toJSON().approvals[LIST]?.approved ?? []) as string[];
  return entries.map((entry) => JSON.parse(entry) as Request).filter((one) => one.tool === tool);
}

export async function requestFor(context: RunContext, call: ToolCall): Promise<string | undefined> {
  const sameId = requestsIn(context, call.tool).filter(({ id }) => id === call.id);
  const args = sameId[0] && (await digest(call.args));
  return sameId.find((one) => one.args === args)?.request;
}

/**
 * The request that an answer is for. A state has none if an earlier version saved it, or if the app has replaced its
 * approvals. Its answer is then clear only if no other call has had the same id and arguments.
 */
export async function answeredIn(
  host: Host,
  call: ToolCall,
  context: RunContext,
): Promise<string | undefined> {
  if (requestsIn(context, call.tool).some(({ id }) => id === call.id)) return requestFor(context, call);
  const [only, other] = await ticketsOf(host, call);
  return other ? undefined : only?.run;
}
