import type { NamedRequest } from '../../../call/planning.js';
import { Run, type TurnOptions } from '../../../call/run.js';
import { callInDoubt } from '../../../call/settlement.js';
import type { Call } from '../../../graph/journal.js';
import type { Interrupt, Outcome } from '../../../host.js';
import type { Store } from '../../../stores/store.js';
import { permissionFlags, PermissionSet } from '../../../tools/permissions.js';
import type { Contract, Decision, Form, Plan, StartInput } from '../protocol.js';
import { ActivityExecutor, type Read } from './activity-executor.js';
import { historyStore } from './history-store.js';
import type { Workers } from './workers.js';

export type Answers = Readonly<Record<string, Read>>;

/** What a workflow does with the same `Run` that a toolbox uses. */
export abstract class Work<Input extends StartInput = StartInput> {
  protected readonly id: string;
  protected readonly input: Input;
  protected readonly workers: Workers;
  /** Undefined until the first activity has said what the tools are. */
  protected run: Run<ActivityExecutor> | undefined;

  constructor(id: string, input: Input, workers: Workers) {
    this.id = id;
    this.input = input;
    this.workers = workers;
  }

  abstract start(signal: AbortSignal): Promise<Outcome>;
  abstract resume(answers: Answers, signal: AbortSignal, answeredBy?: string): Promise<Outcome>;

  get interrupts(): Interrupt[] {
    return this.run?.interrupts ?? [];
  }

  /** Of the calls that have not ended. */
  get contracts(): Contract[] {
    return [...(this.run?.journal.open ?? [])].map(({ planned }) => ({
      tool: planned.tool,
      hash: planned.hash!,
    }));
  }

  /** For any question that was ever raised. */
  formOf(id: string): Form | undefined {
    const call = this.run?.journal.askers.get(id);
    return call && this.run!.executor.formOf(call.tool.name, call.questions!.get(id)!);
  }

  /** The call that a decision is about, unless it has ended or is running again. */
  callInDoubt(callId: string): Call | undefined {
    if (!this.run) throw new Error(`No call "${callId}" of this run has started.`);
    return callInDoubt(this.run, callId);
  }

  /** Follow it with a resume. */
  async decide(decision: Decision): Promise<void> {
    const call = this.callInDoubt(decision.callId);
    if (!call) return;
    const { driver } = this.run!;
    if (decision.retry) return driver.record({ type: 'retried', call: call.index });
    const contract = { tool: call.tool.name, hash: call.planned.hash! };
    const result = await this.workers.once('settle', [contract, decision], {
      about: String(call.index),
      summary: contract.tool,
    });
    // Another decision may have come first.
    if (this.callInDoubt(decision.callId) === call) driver.end(call, result);
  }

  /** What the host allows, before the workers' toolbox narrows it. */
  protected get grants(): number {
    return permissionFlags(this.input.grants ?? PermissionSet.all());
  }

  protected open(plan: Plan, finalLast = false): Run<ActivityExecutor> {
    const {
      threadId,
      answeredBy,
      dryRun = false,
      maxConcurrency = plan.maxConcurrency ?? Infinity,
    } = this.input;
    const { approve, approvalTtlMs } = plan;
    const executor = new ActivityExecutor(this.workers);
    const grants = plan.grants & this.grants;
    const setup = {
      id: this.id,
      graph: executor.learn(plan),
      executor,
      store: historyStore(this.workers) as Store,
      maxConcurrency,
      finalLast,
      settings: { grants, approve, approvalTtlMs, answeredBy, canPause: true, listeners: [] },
    };
    return (this.run = new Run(setup, { threadId, dryRun, grants }));
  }

  protected turn(calls: readonly NamedRequest[], plan: Plan, options: TurnOptions): Promise<Outcome> {
    const run = this.run!;
    run.driver.scheduler.graph = run.executor.learn(plan);
    const admitted = calls.map((call, index) => ({ ...call, args: plan.admissions[index] }));
    return run.turn(admitted, options);
  }
}
