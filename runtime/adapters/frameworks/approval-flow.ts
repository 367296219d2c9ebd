import type { Engine } from '../../call/engine.js';
import { callError } from '../../errors.js';
import { failure } from '../../graph/verdict.js';
import { Bridge, type FrameworkCall } from './bridge.js';
import type { FrameworkOptions } from './options.js';
import { type Reply, replyTo } from './reply.js';
import type { Ticket } from './ticket.js';

/**
 * For frameworks that ask whether a call needs approval, stop, and execute it later. The call goes along its
 * path as far as the approval before the framework stops, so that what is approved is already fixed.
 */
export class ApprovalFlow {
  readonly bridge: Bridge;
  readonly #usesFramework: boolean;
  /** Calls that the framework is executing without having asked anyone. */
  readonly #unasked = new Set<string>();

  constructor(engine: Engine, options: FrameworkOptions) {
    this.#usesFramework = options.approvals !== 'onInterrupt';
    this.bridge = new Bridge(
      engine,
      options,
      ({ kind, callId }) => kind === 'approval' && this.#usesFramework && !this.#unasked.has(callId),
    );
  }

  isGated(tool: string): boolean {
    return this.#usesFramework && this.bridge.isGated(tool);
  }

  /** Takes a call as far as it can go: to its end, or to its own approval. */
  async start(call: FrameworkCall): Promise<Ticket> {
    const ticket = await this.bridge.submit(call);
    if (ticket.isWaiting && ticket.approvalId === undefined) {
      // The framework wants every result of a step before it asks anyone, so this call cannot wait.
      const message = `${call.tool} did not run: it needs a call that is not approved yet. Call it again after that one.`;
      await ticket.refuse(failure('await_pending', message, true));
    }
    return ticket;
  }

  /** Runs a call that the framework has not had approved. If it needs approval, `onInterrupt` is asked. */
  async run(call: FrameworkCall, started?: Ticket): Promise<Reply> {
    if (!this.isGated(call.tool)) return replyTo((await this.start(call)).outcome);
    const id = call.id ?? crypto.randomUUID();
    this.#unasked.add(id);
    try {
      if (started?.isWaiting) await this.bridge.answer(started, {}, call.signal);
      return replyTo((started ?? (await this.start({ ...call, id }))).outcome);
    } finally {
      this.#unasked.delete(id);
    }
  }

  /** Acts on the framework's approval, once. A replay gets the first result. */
  async approve(call: FrameworkCall, ticket: Ticket | undefined): Promise<Reply> {
    if (!ticket) {
      const message =
        `This approval of ${call.tool} matches no call that is on record, so nothing ran now. ` +
        `It may have run before: check with the user before you call it again.`;
      return replyTo({
        id: '',
        tool: call.tool,
        status: 'error',
        error: callError('approval_denied', message),
      });
    }
    const id = ticket.approvalId;
    if (id !== undefined && !ticket.call.ending)
      await this.bridge.answer(ticket, { [id]: true }, call.signal);
    return replyTo(ticket.outcome);
  }

  /** Ends a call that the framework has refused, so that it does not stay waiting. */
  async decline(callId: string): Promise<void> {
    const ticket = await this.bridge.findByKey(callId);
    const id = ticket?.approvalId;
    if (ticket?.isWaiting && id !== undefined) await this.bridge.answer(ticket, { [id]: false });
  }
}
