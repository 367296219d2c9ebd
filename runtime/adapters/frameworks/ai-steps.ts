import type { ModelMessage } from 'ai';
import type { Engine } from '../../call/engine.js';
import { ensure } from '../../graph/journal.js';
import { failure } from '../../graph/verdict.js';
import type { ApprovalFlow } from './approval-flow.js';
import type { FrameworkCall } from './bridge.js';
import type { Reply } from './reply.js';
import type { Ticket } from './ticket.js';

/** A call of the current step that needs approval. It has a ticket once it has been started. */
interface Gated {
  readonly call: FrameworkCall;
  ticket?: Promise<Ticket>;
}

/**
 * The AI SDK goes through a step's calls one at a time, and settles which need approval before it executes
 * any. So a destructive call whose producers may be in the same step is held, and started with them.
 */
export class AiSteps {
  readonly #flow: ApprovalFlow;
  readonly #engine: Engine;
  /** The history that the current step replies to. */
  #step: readonly ModelMessage[] | undefined;
  readonly #announced = new Map<string | undefined, Promise<void>>();
  readonly #gated = new Map<string | undefined, Gated>();
  /** The tools of the step's other calls. */
  readonly #upcoming = new Set<string>();
  readonly #declined = new Set<string>();

  constructor(flow: ApprovalFlow, engine: Engine) {
    this.#flow = flow;
    this.#engine = engine;
  }

  /** The model has made a call. In a stream the SDK may ask about its approval before it says so. */
  announce(call: FrameworkCall, messages: readonly ModelMessage[]): Promise<void> {
    if (messages !== this.#step) {
      this.#step = messages;
      for (const state of [this.#announced, this.#gated, this.#upcoming]) state.clear();
    }
    return ensure(this.#announced, call.id, () => this.#take(call, messages));
  }

  /** The SDK asks again once it has the approval. */
  async needsApproval(call: FrameworkCall, messages: readonly ModelMessage[]): Promise<boolean> {
    if (isApproved(call, messages)) return true;
    await this.announce(call, messages);
    const ticket = await this.#gated.get(call.id)?.ticket;
    return ticket?.isWaiting ?? true;
  }

  async execute(call: FrameworkCall, messages: readonly ModelMessage[] = []): Promise<Reply> {
    const flow = this.#flow;
    const isGated = flow.isGated(call.tool);
    if (isGated && isApproved(call, messages)) {
      const held = this.#gated.get(call.id);
      if (held) await (held.ticket ??= flow.start(held.call));
      return flow.approve(call, (await endedOf(held)) ?? (await flow.bridge.find(call)));
    }
    if (messages !== this.#step) return flow.run(call);
    // A failure to start them comes out of this call too, as they share its turn.
    for (const held of this.#gated.values()) (held.ticket ??= flow.start(held.call)).catch(() => undefined);
    return flow.run(call, isGated ? await this.#gated.get(call.id)?.ticket : undefined);
  }

  async #take(call: FrameworkCall, messages: readonly ModelMessage[]): Promise<void> {
    if (this.#announced.size === 0) await this.#noteRefusals(messages);
    for (const gated of this.#gated.values()) {
      if (!gated.ticket || !this.#upstreamOf(gated.call.tool).has(call.tool)) continue;
      // It was started with an earlier result, and the model means this one.
      const message = `${gated.call.tool} starts again, to use this step's call of ${call.tool}.`;
      await (await gated.ticket).refuse(failure('aborted', message));
      gated.ticket = undefined;
    }
    if (!this.#flow.isGated(call.tool)) return void this.#upcoming.add(call.tool);

    const gated: Gated = { call };
    const mustHold = this.#mustHold(call);
    this.#gated.set(call.id, gated);
    if (!mustHold) await (gated.ticket = this.#flow.start(call));
  }

  /** The SDK tells a tool nothing of a refusal, so the history is the first that is heard of it. */
  async #noteRefusals(messages: readonly ModelMessage[]): Promise<void> {
    for (const [id, approved] of decisionsIn(messages, messages)) {
      if (approved || this.#declined.has(id)) continue;
      this.#declined.add(id);
      await this.#flow.decline(id);
    }
  }

  #mustHold(call: FrameworkCall): boolean {
    const { bridge } = this.#flow;
    if (!bridge.admits(call)) return false;
    const upstream = this.#upstreamOf(call.tool);
    const { needs } = this.#engine.graph.node(call.tool);
    const held = [...this.#gated.values()].filter(({ ticket }) => !ticket).map((gated) => gated.call.tool);
    // The thread may have what this invocation lacks.
    const isInThread = (tool: string): boolean =>
      needs.some(
        (edge) =>
          edge.tool === tool &&
          (edge.kind === 'producerReference' ||
            (edge.kind === 'tool' && edge.resultScope === 'conversation')),
      );
    return (
      [...this.#upcoming, ...held].some((tool) => upstream.has(tool)) ||
      !bridge.lacking(call.tool).every(isInThread)
    );
  }

  /** The tools that `tool` waits for, however indirectly. */
  #upstreamOf(tool: string): Set<string> {
    const { graph } = this.#engine;
    const found = new Set(graph.node(tool).needs.map((edge) => edge.tool));
    for (const name of found) for (const edge of graph.node(name).needs) found.add(edge.tool);
    return found;
  }
}

/** A held call that failed before it could pause is not in the store, but has a result to give. */
async function endedOf(held: Gated | undefined): Promise<Ticket | undefined> {
  const ticket = await held?.ticket;
  return ticket?.call.ending && ticket;
}

function isApproved({ id }: FrameworkCall, messages: readonly ModelMessage[]): boolean {
  return decisionsIn(messages.slice(-1), messages).get(id!) === true;
}

/** Whether each call that `responses` decides on was approved, by call id. */
function decisionsIn(
  responses: readonly ModelMessage[],
  history: readonly ModelMessage[],
): Map<string, boolean> {
  const callIds = new Map<string, string>();
  for (const { role, content } of history) {
    if (role !== 'assistant' || typeof content === 'string') continue;
    for (const part of content)
      if (part.type === 'tool-approval-request') callIds.set(part.approvalId, part.toolCallId);
  }
  const decisions = new Map<string, boolean>();
  for (const { role, content } of responses) {
    if (role !== 'tool') continue;
    for (const part of content) {
      if (part.type !== 'tool-approval-response') continue;
      const id = callIds.get(part.approvalId);
      if (id !== undefined && !decisions.has(id)) decisions.set(id, part.approved);
    }
  }
  return decisions;
}
