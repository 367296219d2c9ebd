import { type FunctionTool, RunContext, tool } from '@openai/agents';
import { coreOf, definitionsOf, type Media, textOf, withHandle } from '../run/index.js';
import { toolNameFor } from '../schema/dialects/index.js';
import type { Toolbox } from '../toolbox.js';
import { changeNotes, enter, notesOf, watchInputs } from './frameworks/agents-run.js';
import { ApprovalStep } from './frameworks/approval-step.js';
import { answer, approve, decline } from './frameworks/approvals.js';
import type { Ended, FrameworkCall, SeenCall, SeenTurn } from './frameworks/history.js';
import { type FrameworkOptions, hostFor, offeredTools } from './frameworks/tool-set.js';

export type { FrameworkOptions };

/**
 * The granted tools of `box`, for an `Agent` of the OpenAI Agents SDK. One set serves any number of users.
 * A call that needs approval becomes one of the run's `interruptions`.
 */
export function toAgentsTools<Context>(
  box: Toolbox,
  options: FrameworkOptions<Context> = {},
): FunctionTool[] {
  const set = { core: coreOf(box), options: { target: 'openai', ...options } as const };
  const steps = new WeakMap<RunContext, ApprovalStep>();
  watchInputs();

  function verdictOn({ id, tool: name }: FrameworkCall, context: RunContext): boolean | undefined {
    const toolName = toolNameFor(name, set.options.target);
    return id === undefined ? undefined : context.isToolApproved({ toolName, callId: id });
  }

  function stepOf(context: RunContext): ApprovalStep {
    const history = async (): Promise<SeenTurn[]> => {
      const turns = [...(await notesOf(context)).history];
      await changeNotes(context, (notes) => notes.history.push({ calls: [] }));
      return turns;
    };
    if (!steps.has(context))
      steps.set(
        context,
        new ApprovalStep(hostFor(set, context.context), history(), { token: crypto.randomUUID() }),
      );
    return steps.get(context)!;
  }

  /** The SDK asks again on each resume. */
  async function needsApproval(call: FrameworkCall, context: RunContext): Promise<boolean> {
    const { paused } = await notesOf(context);
    if (verdictOn(call, context) || paused.some(({ id }) => id === call.id)) return true;
    const step = stepOf(context);
    if (!(await step.needsApproval(call)) || (await step.prepare(call)).ending) return false;
    await changeNotes(context, (notes) => notes.paused.push({ ...call, token: step.options.token! }));
    return true;
  }

  async function execute(call: FrameworkCall, context: RunContext): Promise<Ended> {
    const { history, paused } = await notesOf(context);
    const token = paused.find(({ id }) => id === call.id)?.token;
    if (!verdictOn(call, context)) return stepOf(context).execute(call);
    // After `alwaysApprove` every id counts as approved, and the SDK no longer asks first.
    if (token || !verdictOn({ ...call, id: crypto.randomUUID() }, context))
      return approve(hostFor(set, context.context), { call, history, token, claimant: token ?? '' });
    const step = stepOf(context);
    if (!(await step.needsApproval(call))) return step.execute(call);
    return answer(step.host, { session: await step.session, status: await step.prepare(call) }, call, true);
  }

  /** The SDK tells a tool nothing of a rejection, but it does ask before each step whether it is enabled. */
  async function endRejected(name: string, context: RunContext): Promise<void> {
    const { history, paused } = await notesOf(context);
    for (const { token, ...call } of paused.filter(
      (one) => one.tool === name && verdictOn(one, context) === false,
    )) {
      await decline(hostFor(set, context.context), { call, history, token, claimant: token });
      await noteEnd(context, call, { tool: name });
    }
  }

  return offeredTools(set).map(({ name, offeredName, description, inputSchema, strict }) => ({
    ...tool({
      name: offeredName,
      description,
      strict: false,
      parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
      needsApproval: (context, args, id) => needsApproval({ id, tool: name, args }, context),
      async isEnabled({ runContext, agent }) {
        steps.delete(runContext);
        enter(set, runContext, agent);
        await endRejected(name, runContext);
        const { grants } = hostFor(set, runContext.context).options;
        return definitionsOf(set.core, grants).some((granted) => granted.name === name);
      },
      async execute(args, context = new RunContext(), details = {}) {
        const call = { id: details.toolCall?.callId, tool: name, args, signal: details.signal };
        const { value, handle, media, seen } = await execute(call, context);
        await noteEnd(context, call, seen);
        // As text, since the SDK would take an object such as `{ type: 'image' }` for content of its own.
        const text = textOf(withHandle(value, handle));
        return media[0] ? [{ type: 'text', text }, ...media.map(mediaPart)] : text;
      },
    }),
    // Set afterwards, because `tool` rewrites hyphens in a name and converts a strict schema once more.
    name: offeredName,
    parameters: inputSchema,
    strict,
  })) as unknown as FunctionTool[];
}

function mediaPart({ mediaType, data, name = 'attachment' }: Media): object {
  if (mediaType.startsWith('image/')) return { type: 'image', image: { data, mediaType } };
  return { type: 'file', file: { data, mediaType, filename: name } };
}

function noteEnd(context: RunContext, { id }: FrameworkCall, seen: SeenCall): Promise<void> {
  return changeNotes(context, (notes) => {
    notes.history.at(-1)?.calls.push(seen);
    notes.paused = notes.paused.filter((call) => call.id !== id);
  });
}
