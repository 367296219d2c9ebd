// Ties the approvals of an OpenAI Agents run to the calls that wait in the toolbox.
//
// The SDK gives a request for approval no id of its own, and a server may give many calls the same one. So each request
// gets an id here. It is kept among the run's approvals, the only part of a saved state that a tool can add to.
// The SDK does not say which agent asks, so sub-agents that make equal calls with one id share a request. It does say
// which agent is answered: the first gets the request's call, and each other, its twin, gets a call of its own.

import { type Agent, type RunContext, RunToolApprovalItem } from '@openai/agents';
import { callError } from '../../errors.js';
import { ensure } from '../../maps.js';
import type { Host, Shown } from '../../run/alone.js';
import type { ToolCall } from '../../run/index.js';
import { digest } from '../../tokens.js';
import { approve, approveTwin, decline, deny, execute, failed, link, prepare } from './approvals.js';
import { type Prepared, unmatched } from './approvals.js';
import { isSequel, noteOnce, readLink, saveLink, type Ticket } from './tickets.js';
import { ticketsOf, waitingCalls } from './tickets.js';
import type { PastResult } from './tool-set.js';

/** The name under which requests are listed. No tool can have it, so the entries approve nothing. */
const LIST = 'toolwright:requests';

/** The SDK files each entry under an agent too, and saves that copy only for the run's own agents. */
const NO_AGENT = {} as Agent;

/** The key of a tool's `Owner`. It stays with a tool that the app copies or renames. */
export const OWNER = Symbol('owner');

/** Leads from one of an agent's tools back to its toolbox. */
export interface Owner {
  /** The tool's name in the toolbox. */
  readonly tool: string;
  readonly hostOf: (context: RunContext) => Host;
}

/** One of an agent's tools, under the name that the app gave it. */
export type AgentTool = { readonly name: string; readonly [OWNER]?: Owner };

/** A model's call, as the SDK gives it to the tool that executes it. */
export type MadeCall = { readonly name: string; readonly namespace?: string };

interface Request {
  readonly request: string;
  readonly tool: string;
  /** The id of the call. */
  readonly id: string;
  /** A digest of its arguments, since sub-agents share the list and may repeat an id. */
  readonly args: string;
}

/** The ids of the calls that were approved and rejected, or `true` for every call. */
type Answers = ReturnType<RunContext['toJSON']>['approvals'][string];

/** The agents of a run, by its context's `usage`, which the SDK's copies of that context share. */
const agents = new WeakMap<object, Set<Agent>>();

/** The rejections that `endRejected` last found in a context, and its work on them. */
const heard = new WeakMap<RunContext, { readonly news: string; readonly work: Promise<void> }>();

const watched = new WeakSet<Agent>();

/** By a model's call, the name of the agent that executes it. */
const executors = new WeakMap<object, string>();

/** Notes that an agent takes part in a run. The SDK tells a tool of its agent only when it asks whether it is enabled. */
export function watch(context: RunContext, agent: Agent): void {
  ensure(agents, context.usage, () => new Set()).add(agent);
  if (watched.has(agent)) return;
  watched.add(agent);
  agent.on('agent_tool_start', (_context, _tool, { toolCall }) => void executors.set(toolCall, agent.name));
  // A resumed run may go on without asking the toolbox's tools anything. The SDK does not wait for a listener, so a
  // failure here is left for the next `endRejected` to report.
  for (const event of ['agent_tool_start', 'agent_handoff', 'agent_end'] as const)
    agent.on(event, (...[own]) => void endRejected(own).catch(() => undefined));
}

function agentsIn({ usage }: RunContext): Agent[] {
  return [...(agents.get(usage) ?? [])];
}

/** The answers that all of a run's agents have had for the tools of a name. A tool's default namespace is its name. */
function answersTo(context: RunContext, name: string): (Answers & { readonly namespace: string })[] {
  return Object.entries(context.toJSON().approvals)
    .filter(([key]) => key === name || key.endsWith(`.${name}`))
    .map(([key, answers]) => ({ ...answers, namespace: key.slice(0, -name.length - 1) || name }));
}

/** One agent's answer. The SDK's types leave out `agent`, and the keys of a deferred tool and of one in a namespace. */
function answerTo(context: RunContext, name: string, callId: string, agent: Agent): boolean | undefined {
  const keys = answersTo(context, name).map(({ namespace }) =>
    JSON.stringify(namespace === name ? ['deferred_top_level', name] : ['namespaced', namespace, name]),
  );
  return [name, ...keys]
    .map((toolName) => context.isToolApproved({ toolName, callId, agent } as never))
    .find((answer) => answer !== undefined);
}

export function addEntry(context: RunContext, entry: object): void {
  const id = JSON.stringify(entry);
  context.approveTool(new RunToolApprovalItem({ type: 'hosted_tool_call', name: LIST, id }, NO_AGENT));
}

/** The run's requests, the agent that used each approval, and the results that may quote a stranger. */
export function entriesIn(
  context: RunContext,
): (Request & { readonly usedBy?: string; readonly result?: PastResult })[] {
  return ((context.toJSON().approvals[LIST]?.approved ?? []) as string[]).map((entry) => JSON.parse(entry));
}

function hasUsed(context: RunContext, agent: string, id: string | undefined): boolean {
  return entriesIn(context).some((one) => one.usedBy === agent && one.id === id);
}

/** The request for a call. It is `null` if those with the call's id are all for other arguments. */
export async function requestFor(context: RunContext, call: ToolCall): Promise<string | null | undefined> {
  const sameId = entriesIn(context).filter(({ tool, id }) => tool === call.tool && id === call.id);
  const args = sameId[0] && (await digest(call.args));
  return args && (sameId.find((one) => one.args === args)?.request ?? null);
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

/**
 * Whether the SDK may be asking about a call that it has an approval for, as it does when it reads a state back. Such a
 * call must not be prepared: it would run on values that nobody saw, or on arguments that the app has changed.
 */
export function isReadBack(context: RunContext, name: string, id: string): boolean {
  if (!answersTo(context, name).some(({ approved }) => [approved].flat().includes(id))) return false;
  const approved = agentsIn(context).filter((agent) => answerTo(context, name, id, agent));
  return !agentsIn(context)[0] || approved.some((agent) => !hasUsed(context, agent.name, id));
}

/** Ends a call that the SDK executes, with the run's approval if it has one. `own` is the call as this run prepared it. */
export async function carryOut(
  host: Host,
  call: ToolCall,
  context: RunContext,
  made: MadeCall | undefined,
  own: Prepared | undefined,
): Promise<Shown> {
  const answers = made ? answersTo(context, made.name) : [];
  const approved =
    answers.find(({ namespace }) => namespace === (made!.namespace ?? made!.name))?.approved || [];
  if (own?.asks === false || (approved !== true && !approved.includes(call.id!)))
    return execute(host, call, own);
  // After `alwaysApprove` every id counts as approved, and the SDK no longer asks first.
  const always = approved === true && !isSequel(host, call);
  let request = await requestFor(context, call);
  // The app has changed the arguments in a saved state.
  if (request === null && !always) return unmatched(call);
  if (request === undefined && !always) {
    const tickets = await ticketsOf(host, call);
    if (tickets.some(({ isListed }) => isListed)) return replaced(call);
    // An earlier version listed no requests. If only one of its calls fits, that call's run stands for the request.
    if (!tickets[1]) request = tickets[0]?.run;
  }
  const agent = executors.get(made!);
  if (!request || !agent) return approve(host, call, request ?? undefined, { own, always });
  // The SDK takes one approval for every later call of this agent that has the same id, and asks nobody about those.
  if (hasUsed(context, agent, call.id)) return unmatched(call);
  addEntry(context, { usedBy: agent, id: call.id });
  const agentsOwn = `${request} ${agent}`;
  if ((await readLink(host, call, agentsOwn))?.isSpent) return unmatched(call);
  const shown = await takenByTwin(host, call, request, agent);
  return shown ? approveTwin(host, call, agentsOwn, shown) : approve(host, call, request, { own, always });
}

/** Without its request, an approval could run an equal call of another conversation. */
function replaced({ tool }: ToolCall): Shown {
  const message =
    `${tool} did not run, because the run's state has lost the request that this approval answers. ` +
    "The app must restore the state without contextStrategy: 'replace'. Do not retry it; tell the user.";
  return failed(callError('approval_denied', message));
}

/**
 * Makes the rejections in a context final. `state.reject` calls nothing of a tool, and a resumed run passes over a
 * rejected call, so this is done whenever the SDK shows the context to a tool or a listener.
 */
export async function endRejected(context: RunContext): Promise<void> {
  const rejections = Object.entries(context.toJSON().approvals).filter(([, one]) => [one.rejected].flat()[0]);
  if (!rejections[0]) return;
  const news = JSON.stringify([agentsIn(context).length, rejections]);
  async function endAll(): Promise<void> {
    for (const agent of agentsIn(context))
      for (const tool of agent.tools as AgentTool[]) await endRejectedOf(context, agent, tool);
  }
  if (heard.get(context)?.news !== news) heard.set(context, { news, work: endAll() });
  await heard.get(context)!.work.catch((thrown: unknown) => (heard.delete(context), Promise.reject(thrown)));
}

async function endRejectedOf(
  context: RunContext,
  agent: Agent,
  { name, [OWNER]: owner }: AgentTool,
): Promise<void> {
  if (!owner || !answersTo(context, name).some(({ rejected }) => [rejected].flat()[0])) return;
  const { tool } = owner;
  const host = owner.hostOf(context);
  const requests = entriesIn(context).filter((one) => one.tool === tool);
  // A state that an earlier version saved has no requests, so its calls are looked for among those that wait.
  const calls = requests[0] ? requests : await waitingCalls(host, tool);
  for (const one of calls) {
    if (answerTo(context, name, one.id, agent) !== false) continue;
    // A context has only the id of a rejected call, so it cannot tell that call from another agent's with the same id.
    const mayBeOthers = calls.some((other) => other !== one && other.id === one.id);
    if ('request' in one) await reject(host, { id: one.id, tool }, one.request, agent.name, mayBeOthers);
    else if (!mayBeOthers) await deny(host, one);
  }
}

/** Makes an agent's denial final. It also ends the request's call, unless that call may be another agent's. */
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

/** Takes a request's call for an agent. If another agent has taken it, gives its ticket. */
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
