// For frameworks that ask whether a call needs approval, stop, and execute it in a later request. The call goes as
// far as its approval before the framework stops, so that what is approved is already fixed.

import { callError } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import { type CallStatus, expectsApproval, type Session } from '../../run/index.js';
import { awaitApproval } from './claims.js';
import { conclude, type Ended, type FrameworkCall, type SeenTurn } from './history.js';
import { type Arrival, signalOf, Step } from './step.js';
import { dependsOn, type Host, withOwnKeys } from './tool-set.js';

interface ApprovalStepOptions {
  /** A secret that the framework can carry to the request that answers. */
  readonly token?: string;
  /** It only shows what a call would act on, so no approval is to find its calls. */
  readonly isTrial?: boolean;
}

export class ApprovalStep extends Step {
  readonly session: Promise<Session>;
  readonly options: ApprovalStepOptions;
  /** By id, the calls that pause for the framework to have them approved. Each has its status once it is at rest. */
  protected readonly gated = new Map<string | undefined, CallStatus | undefined>();
  /** The calls of which the framework was told that they need no approval. A sibling's result may change that. */
  readonly #cleared = new Set<string | undefined>();

  constructor(host: Host, history: Promise<readonly SeenTurn[]>, options: ApprovalStepOptions = {}) {
    super(host);
    this.options = options;
    const pauses = ({ kind, callId }: Interrupt, hasHandler: boolean): boolean => {
      // The id of a script's call is the script's and a number.
      const isGated = this.gated.has(callId) || this.gated.has(callId.replace(/\/\d+$/, ''));
      return kind === 'approval' && (isGated || (!hasHandler && this.#cleared.has(callId)));
    };
    this.session = history.then((turns) => this.open(turns, pauses));
  }

  async needsApproval(call: FrameworkCall): Promise<boolean> {
    if (this.host.options.approvals === 'onInterrupt') return false;
    const isComing = (producer: string): boolean => !!this.coming?.some(({ tool }) => tool === producer);
    const isNeeded = await expectsApproval(await this.session, withOwnKeys(this.host, call), isComing);
    if (!isNeeded) this.#cleared.add(call.id);
    return isNeeded;
  }

  /** Takes a call to its approval, or to its end if it fails before. */
  async prepare(call: FrameworkCall): Promise<CallStatus> {
    this.gated.set(call.id, undefined);
    const status = await this.run(call, { mustApprove: true });
    this.gated.set(call.id, status);
    return status;
  }

  /** Ends a call that the framework executes without having asked anyone. */
  async execute(call: FrameworkCall): Promise<Ended> {
    const prepared = this.gated.get(call.id);
    this.gated.delete(call.id);
    const status = prepared ?? (await this.run(call));
    const session = await this.session;
    if (!status.ending) await session.resume(undefined, signalOf(this.host, [call]));
    return conclude(this.host, session, status, call);
  }

  protected async settle(session: Session, calls: readonly Arrival<FrameworkCall>[]): Promise<void> {
    const { host, options } = this;
    const waiting = (): Arrival<FrameworkCall>[] => calls.filter(({ status }) => !status!.ending);
    // The framework wants every result of a step before it asks anyone, so no call can wait for an approved one.
    for (const { id, tool, status } of waiting()) {
      if (status!.interrupts[0] && this.gated.has(id)) continue;
      const message = status!.interrupts[0]
        ? `${tool} did not run: with this step's results it needs approval. Call it again to ask for that.`
        : `${tool} did not run: it needs a call that is not approved yet. Call it again after that one.`;
      await session.refuse(status!, callError('await_pending', message, true));
    }
    if (options.isTrial || this.gated.size === 0) return;
    for (const call of calls)
      if (call.status!.ending?.status === 'ok')
        this.results.push((await conclude(host, session, call.status!, call)).seen);
    for (const call of waiting()) {
      const results = this.results.flatMap(
        ({ tool, result }) => (dependsOn(host, call.tool, tool) && result) || [],
      );
      await awaitApproval(host, { session, status: call.status! }, { call, token: options.token, results });
    }
  }
}
