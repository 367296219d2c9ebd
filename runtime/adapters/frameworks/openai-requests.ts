// OpenAI Agents gives a request for approval no id of its own, and a server may give many calls the same one. So each
// request gets an id here. It is kept among the run's approvals, the only part of a saved state that a tool can add to.
// The SDK does not say which agent asks, so sub-agents that make equal calls with one id share a request. It does say
// which agent is answered: the first gets the request's call, and each of its twins gets a call of its own.

import { type Agent, type RunContext, RunToolApprovalItem } from '@openai/agents';
import type { Host, Shown } from '../../run/alone.js';
import type { ToolCall } from '../../run/index.js';
import { digest } from '../../tokens.js';
import { approve, approveTwin, decline, link, prepare, type Prepared, unmatched } from './approvals.js';
import { agentsIn, answersTo, answerTo } from './openai-answers.js';
import { isSequel, noteOnce, readLink, saveLink, type Ticket, ticketsOf } from './tickets.js';

/** No tool can have this name, so the entries under it approve nothing. */
const LIST = 'toolwright:requests';

/** The SDK files each entry under an agent too, and saves that copy only for the run's own agents. */
const NO_AGENT = {} as Agent;

interface Request {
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
    addEntry(context, { request, tool: call.tool, id: call.id, args: await digest(call.args) });
  }
  return own;
}

function addEntry(context: RunContext, entry: object): void {
  const id = JSON.stringify(entry);
  context.approveTool(new RunToolApprovalItem({ type: 'hosted_tool_call', name: LIST, id }, NO_AGENT));
}

function entriesIn(context: RunContext): (Request & { readonly usedBy?: string })[] {
  return ((context.toJSON().approvals[LIST]?.approved ?? []) as string[]).map((entry) => JSON.parse(entry));
}

/** The requests that the context's run has made for calls of a tool. */
export function requestsIn(context: RunContext, tool: string): Request[] {
  return entriesIn(context).filter((one) => one.tool === tool);
}

function hasUsed(context: RunContext, agent: string, id: string | undefined): boolean {
  return entriesIn(context).some((one) => one.usedBy === agent && one.id === id);
}

/**
 * Whether the SDK may be asking about a call that it has an approval for, as it does when it reads a state back. Such a
 * call must not be prepared: it would run on values that nobody saw, or on arguments that the app has changed.
 */
export function isReadBack(context: RunContext, name: string, id: string): boolean {
  if (!answersTo(context, name).some(([, { approved }]) => [approved].flat().includes(id))) return false;
  const approved = agentsIn(context).filter((agent) => answerTo(context, name, id, agent));
  return !agentsIn(context)[0] || approved.some((agent) => !hasUsed(context, agent.name, id));
}

/** The request for a call. It is `null` if those with its id are all for other arguments. */
export async function requestFor(context: RunContext, call: ToolCall): Promise<string | null | undefined> {
  const sameId = requestsIn(context, call.tool).filter(({ id }) => id === call.id);
  const args = sameId[0] && (await digest(call.args));
  return args && (sameId.find((one) => one.args === args)?.request ?? null);
}

/**
 * The request that an answer is for. A state has none if an earlier version saved it, or if the app has replaced its
 * approvals. Its answer is then clear only if no other call has had the same id and arguments.
 */
export async function answeredIn(
  host: Host,
  call: ToolCall,
  context: RunContext,
): Promise<string | null | undefined> {
  const request = await requestFor(context, call);
  if (request !== undefined) return request;
  const [only, other] = await ticketsOf(host, call);
  return other ? undefined : only?.run;
}

/** Acts on an approval that was given to the agent of that name. */
export async function accept(
  host: Host,
  call: ToolCall,
  context: RunContext,
  agent: string | undefined,
  options: { own?: Prepared; always: boolean },
): Promise<Shown> {
  const request = await (options.always ? requestFor(context, call) : answeredIn(host, call, context));
  // The app has changed the arguments in a saved state.
  if (request === null && !options.always) return unmatched(call);
  if (!request || !agent) return approve(host, call, request ?? undefined, options);
  // The SDK takes one approval for every later call of this agent that has the same id, and asks nobody about those.
  if (hasUsed(context, agent, call.id)) return unmatched(call);
  addEntry(context, { usedBy: agent, id: call.id });
  const own = `${request} ${agent}`;
  if ((await readLink(host, call, own))?.isSpent) return unmatched(call);
  const shown = await takenByTwin(host, call, request, agent);
  return shown ? approveTwin(host, call, own, shown) : approve(host, call, request, options);
}

/** Makes an agent's denial final. It ends the request's call too, unless that `mayBeOthers`, or a twin has it. */
export async function reject(
  host: Host,
  call: ToolCall,
  request: string | null | undefined,
  agent: string,
  mayBeOthers = false,
): Promise<void> {
  if (!request) return decline(host, call);
  await saveLink(host, call, `${request} ${agent}`, { isSpent: true });
  if (!mayBeOthers && !(await takenByTwin(host, call, request, agent))) await decline(host, call, request);
}

/** Takes a request's call for an agent. If another agent has it, gives its ticket. */
async function takenByTwin(
  host: Host,
  call: ToolCall,
  request: string,
  agent: string,
): Promise<Ticket | undefined> {
  const ticket = isSequel(host, call) ? undefined : (await readLink(host, call, request))?.ticket;
  const first = ticket && (await noteOnce(host, ticket, `agent:${request}`, agent));
  return first && first !== agent ? ticket : undefined;
}
