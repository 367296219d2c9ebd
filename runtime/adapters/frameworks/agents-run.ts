import { type Agent, type AgentInputItem, type RunContext, RunToolApprovalItem } from '@openai/agents';
import { type FrameworkCall, type HistoryItem, parsed, readHistory, type SeenTurn } from './history.js';

/** What the tools know of one agent's run. It holds digests of results, and never the results. */
export interface RunNotes {
  readonly history: SeenTurn[];
  /** The calls that wait for approval, each with its step's token. */
  paused: (FrameworkCall & { readonly token: string })[];
}

const NOTES = 'toolwright.notes';

const inputs = new WeakMap<RunContext, readonly AgentInputItem[]>();
const current = new WeakMap<RunContext, { readonly agent: Agent; readonly notes: Promise<RunNotes> }>();
const followed = new WeakSet<object>();

/**
 * Lets tools see the history that a run of this agent, or of this runner, starts with. The SDK shows a tool no
 * history, so without this an agent's first run knows only its own calls. Returns what it is given.
 */
export function followHistory<Source extends { on: (event: never, listener: never) => unknown }>(
  source: Source,
): Source {
  if (followed.has(source)) return source;
  followed.add(source);
  (source as unknown as Agent).on(
    'agent_start',
    (context, _agent, input = []) => void inputs.set(context, input),
  );
  return source;
}

/** Call it before each step. An agent that is handed the run takes over the notes of the one before. */
export function enter(context: RunContext, agent: Agent): void {
  followHistory(agent);
  const input = inputs.get(context);
  if (!inputs.delete(context) && current.get(context)?.agent === agent) return;
  const saved = context.getRejectionMessage(NOTES, agent.name);
  const before = notesOf(context);
  async function read(): Promise<RunNotes> {
    if (input) return { history: await readHistory(input.flatMap(itemsOf), () => true), paused: [] };
    return saved ? (JSON.parse(saved) as RunNotes) : structuredClone(await before);
  }
  current.set(context, { agent, notes: read() });
}

export async function notesOf(context: RunContext): Promise<RunNotes> {
  return current.get(context)?.notes ?? { history: [], paused: [] };
}

/** Of all that a tool can write, a saved `RunState` keeps only approvals. So the notes are a rejection's message. */
export async function changeNotes(context: RunContext, change: (notes: RunNotes) => unknown): Promise<void> {
  const { agent, notes: reading } = current.get(context) ?? {};
  const notes = await reading;
  if (!agent || !notes) return;
  change(notes);
  const item = new RunToolApprovalItem(
    { type: 'function_call', name: NOTES, callId: agent.name, arguments: '' },
    agent,
  );
  context.rejectTool(item, { message: JSON.stringify(notes) });
}

function itemsOf(item: AgentInputItem): HistoryItem[] {
  if (item.type === 'function_call')
    return [{ id: item.callId, tool: item.name, args: parsed(item.arguments) }];
  if (item.type !== 'function_call_result') return 'role' in item && item.role === 'user' ? ['user'] : [];
  const [output] = [item.output].flat();
  return [{ id: item.callId, shown: typeof output === 'object' && 'text' in output ? output.text : output }];
}
