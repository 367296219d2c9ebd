import type { ModelMessage } from 'ai';
import { callError } from '../../errors.js';
import { ensure } from '../../maps.js';
import { isScript } from '../../run/index.js';
import { ApprovalStep } from './approval-step.js';
import { decline } from './approvals.js';
import { type Decision, isSequel } from './claims.js';
import {
  type Ended,
  type FrameworkCall,
  type HistoryItem,
  isKept,
  readHistory,
  type SeenTurn,
} from './history.js';
import { type Host, ownName } from './tool-set.js';

/** With these a call may still go ahead, if a later call of its step is the one that it lacks. */
const CURABLE = ['dependency_missing', 'await_pending', 'invalid_reference'];

/**
 * The AI SDK goes through a step's calls one at a time, and settles which need approval before it executes any.
 * So a call that needs approval is prepared at once, or else with the calls of the step that it waits for.
 */
export class AiStep extends ApprovalStep {
  override coming: FrameworkCall[] = [];
  readonly #asks = new Map<string | undefined, Promise<boolean>>();
  readonly #unapproved = new Set<FrameworkCall>();
  #withdrawn: Promise<unknown> | undefined;

  constructor(host: Host, messages: readonly ModelMessage[]) {
    super(host, declineDenied(host, messages));
  }

  /** Takes note of a call that the model has made. Resolves to whether a person must be asked. */
  announce(call: FrameworkCall): Promise<boolean> {
    return ensure(this.#asks, call.id, async () => {
      if (!(await this.needsApproval(call))) return (this.coming.push(call), false);
      this.#unapproved.add(call);
      const ending = this.awaits(call.tool) ? undefined : (await this.prepare(call)).ending;
      return !ending || CURABLE.includes(ending.error?.code ?? '');
    });
  }

  /** As `announce`, when the SDK leaves the decision to the tool. Only running a script tells whether it will ask. */
  async decide(call: FrameworkCall): Promise<boolean> {
    if (isSequel(this.host, call)) return true;
    const asks = await this.announce(call);
    const { core, options } = this.host;
    if (!isScript(core.graph, call.tool) || options.approvals === 'onInterrupt') return asks;
    const announced = this.coming.find(({ id }) => id === call.id);
    const status = announced ? await this.prepare(announced) : this.gated.get(call.id);
    return !!status && !status.ending;
  }

  override async execute(call: FrameworkCall): Promise<Ended> {
    await (this.#withdrawn ??= this.#withdraw());
    for (const other of this.#unapproved) if (other.id === call.id) this.#unapproved.delete(other);
    const own = super.execute(call);
    const due = [...this.#unapproved].filter(({ tool }) => !this.awaits(tool));
    for (const other of due) this.#unapproved.delete(other);
    return (await Promise.all([own, ...due.map((other) => this.prepare(other))]))[0];
  }

  /** Gives up the calls that were prepared with earlier results, where the model means those of this step. */
  async #withdraw(): Promise<void> {
    for (const call of this.#unapproved) {
      const status = this.gated.get(call.id);
      if (!this.awaits(call.tool)) this.#unapproved.delete(call);
      else if (status && this.gated.delete(call.id))
        await (
          await this.session
        ).refuse(status, callError('aborted', `${call.tool} starts again, with this step's results.`));
    }
  }
}

export function historyOf(host: Host, messages: readonly ModelMessage[]): Promise<SeenTurn[]> {
  return readHistory(host, messages.flatMap(itemsOf), (tool) => isKept(host, tool));
}

/** Only its text, which is the same however a history was stored and converted. */
export function promptOf(messages: readonly ModelMessage[]): string {
  const { content = '' } = messages.findLast(({ role }) => role === 'user') ?? {};
  return typeof content === 'string'
    ? content
    : content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** The answers to the last step that made calls. Its first approval id is random, so it tells conversations apart. */
export function answersIn(
  messages: readonly ModelMessage[],
): (Omit<Decision, 'history'> & { approved: boolean })[] {
  const at = messages.findLastIndex((message) => partsOf(message).some(({ type }) => type === 'tool-call'));
  const parts = messages.slice(Math.max(at, 0)).flatMap(partsOf);
  const requests = parts.filter((part) => part.type === 'tool-approval-request');
  return requests.flatMap(({ approvalId, toolCallId: id }) => {
    const call = parts.find((part) => part.type === 'tool-call' && part.toolCallId === id);
    const response = parts.find(
      (part) => part.type === 'tool-approval-response' && part.approvalId === approvalId,
    );
    if (call?.type !== 'tool-call' || response?.type !== 'tool-approval-response') return [];
    return {
      call: { id, tool: call.toolName, args: call.input, prompt: promptOf(messages.slice(0, at)) },
      approved: response.approved,
      claimant: requests[0]!.approvalId,
    };
  });
}

/** The SDK tells a tool nothing of a denial, so the next step's history is the first that is heard of it. */
async function declineDenied(host: Host, messages: readonly ModelMessage[]): Promise<SeenTurn[]> {
  const history = await historyOf(host, messages);
  for (const { call, approved, claimant } of answersIn(messages))
    if (!approved)
      await decline(host, {
        call: { ...call, tool: ownName(host, call.tool), locals: host.options.locals },
        claimant,
        history,
      });
  return history;
}

function partsOf({ content }: ModelMessage): Exclude<ModelMessage['content'], string>[number][] {
  return typeof content === 'string' ? [] : content;
}

function itemsOf(message: ModelMessage): HistoryItem[] {
  if (message.role === 'user') return ['user'];
  return partsOf(message).flatMap((part): HistoryItem[] => {
    if (part.type === 'tool-call') return [{ id: part.toolCallId, tool: part.toolName, args: part.input }];
    if (part.type !== 'tool-result' || message.role !== 'tool') return [];
    const { output } = part;
    const [first] = output.type === 'content' ? output.value : [];
    return [
      {
        id: part.toolCallId,
        shown: first?.type === 'text' ? first.text : 'value' in output ? output.value : output,
      },
    ];
  });
}
