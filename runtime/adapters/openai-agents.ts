import { type FunctionTool, type RunContext, tool } from '@openai/agents';
import { engineOf, type Toolbox } from '../toolbox.js';
import { ApprovalFlow } from './frameworks/approval-flow.js';
import type { FrameworkCall } from './frameworks/bridge.js';
import { offeredTools } from './frameworks/offer.js';
import type { FrameworkOptions } from './frameworks/options.js';
import { type Reply, textOf } from './frameworks/reply.js';
import type { Ticket } from './frameworks/ticket.js';

export type { FrameworkOptions };

/**
 * The granted tools of `box`, for an `Agent` of the OpenAI Agents SDK. They share one invocation, so make a
 * set for each conversation. A destructive call becomes one of the run's `interruptions`.
 */
export function toAgentsTools(box: Toolbox, options: FrameworkOptions = {}): FunctionTool[] {
  const engine = engineOf(box);
  const approvals = new AgentsApprovals(new ApprovalFlow(engine, options));
  return offeredTools(engine, { target: 'openai', ...options }).map(
    ({ name, description, inputSchema, strict }) => ({
      ...tool({
        name,
        description,
        strict: false,
        parameters: { type: 'object', properties: {}, required: [], additionalProperties: true },
        needsApproval:
          approvals.flow.isGated(name) &&
          ((context, args, id) => approvals.isNeeded({ id, tool: name, args }, context)),
        isEnabled: async ({ runContext }) => {
          await approvals.noteRejections(name, runContext);
          return true;
        },
        execute: async (args, context, details) => {
          const call = { id: details?.toolCall?.callId, tool: name, args, signal: details?.signal };
          // Always text: the SDK would take an object such as `{ type: 'image' }` for content of its own.
          return textOf(await approvals.execute(call, context));
        },
      }),
      // Set afterwards, because `tool` rewrites hyphens in a name and converts a strict schema once more.
      name,
      parameters: inputSchema,
      strict,
    }),
  ) as unknown as FunctionTool[];
}

class AgentsApprovals {
  readonly flow: ApprovalFlow;
  /** Calls that failed on the way to their approval, until the SDK asks for their result. */
  readonly #failed = new Map<string | undefined, Ticket>();
  readonly #rejected = new Set<string>();

  constructor(flow: ApprovalFlow) {
    this.flow = flow;
  }

  /** The SDK asks again on each resume. */
  async isNeeded(call: FrameworkCall, context: RunContext): Promise<boolean> {
    if (isApproved(context, call.tool, call.id)) return true;
    const known = await this.flow.bridge.find(call);
    if (known?.isWaiting || known?.call.started) return true;
    const ticket = await this.flow.start(call);
    if (!ticket.isWaiting) this.#failed.set(call.id, ticket);
    return ticket.isWaiting;
  }

  async execute(call: FrameworkCall, context: RunContext | undefined): Promise<Reply> {
    const { flow } = this;
    if (!flow.isGated(call.tool) || !isApproved(context, call.tool, call.id)) {
      const failed = this.#failed.get(call.id);
      this.#failed.delete(call.id);
      return flow.run(call, failed);
    }
    // After `alwaysApprove` every id counts as approved, and the SDK no longer asks first.
    const isStanding = isApproved(context, call.tool, crypto.randomUUID());
    const ticket = (await flow.bridge.find(call)) ?? (isStanding ? await flow.start(call) : undefined);
    return flow.approve(call, ticket);
  }

  /** The SDK tells a tool nothing of a rejection, but it does ask before each step whether it is enabled. */
  async noteRejections(name: string, context: RunContext): Promise<void> {
    if (!this.flow.isGated(name)) return;
    const ids = Object.values(context.toJSON().approvals).flatMap(({ rejected }) =>
      Array.isArray(rejected) ? rejected : [],
    );
    // `alwaysReject` lists no ids.
    for (const { call } of this.flow.bridge.open) {
      if (context.isToolApproved({ toolName: call.tool.name, callId: call.id }) === false) ids.push(call.id);
    }
    for (const id of ids) {
      if (this.#rejected.has(id)) continue;
      this.#rejected.add(id);
      await this.flow.decline(id);
    }
  }
}

function isApproved(context: RunContext | undefined, toolName: string, callId: string | undefined): boolean {
  return callId !== undefined && context?.isToolApproved({ toolName, callId }) === true;
}
