import { Agent, type AgentInputItem, type RunContext, RunToolApprovalItem } from '@openai/agents';
import { type FrameworkCall, type HistoryItem, parsed, readHistory, type SeenTurn } from './history.js';
import type { Host } from './tool-set.js';

/** What the tools know of one agent's run. It holds digests of results, and never the results. */
export interface RunNotes {
  readonly history: SeenTurn[];
  /** The calls that wait for approval, each with its step's token. */
  paused: (FrameworkCall & { readonly token: string })[];
}

const NOTES = 'toolwright.notes';

const inputs = new WeakMap<RunContext, readonly AgentInputItem[]>();
const current = new WeakMap<RunContext, { readonly agent: Agent; readonly notes: Promise<RunNotes> }>();
let isWatching = false;

/**
 * The SDK shows a tool no history. An agent announces its input, but before any of its tools could subscribe to
 * that, so this listens to all agents. Without the history, text from strangers in it would go unnoticed.
 */
export function watchInputs(): void {
  if (isWatching) return;
  isWatching = true;
  const agents = Agent.prototype as { emit: (this: unknown, ...event: unknown[]) => boolean };
  const { emit } = agents;
  agents.emit = function (...event) {
    const [type, context, , input] = event;
    if (type === 'agent_start' && Array.isArray(input)) inputs.set(context as RunContext, input);
    return emit.apply(this, event);
  };
}

/** Call it before each step. */
export function enter(host: Host, context: RunContext, agent: Agent): void {
  const input = inputs.get(context);
  if (!inputs.delete(context) && current.get(context)?.agent === agent) return;
  const saved = context.getRejectionMessage(NOTES, agent.name);
  async function read(): Promise<RunNotes> {
    if (saved && !input) return JSON.parse(saved) as RunNotes;
    return { history: await readHistory(host, (input ?? []).flatMap(itemsOf), () => true), paused: [] };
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
