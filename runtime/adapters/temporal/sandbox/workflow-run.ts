import type { Answers, Interrupt, Outcome } from '../../../host.js';
import {
  askerOf,
  openRemote,
  type PlannedCall,
  type ReadAnswer,
  ReleasedMemory,
  ReleasedScheduler,
  type Session,
  type Terms,
  type Threads,
  type TurnOptions,
} from '../../../run/index.js';
import type { Sealed } from '../../../secrets/sealed.js';
import { permissionFlags, PermissionSet } from '../../../tool/permissions.js';
import type { Contract, Decision, Form, Plan, StartInput, ThreadWriter } from '../protocol.js';
import { ActivityExecutor } from './activity-executor.js';
import { inBatches } from './pacing.js';
import type { Workers } from './workers.js';

/** The run of one workflow. Temporal keeps it, and lets one worker at a time advance it, so it needs no store. */
export abstract class WorkflowRun<Input extends StartInput = StartInput> {
  /** The name of the workers' agent, if the run is an invocation of it. */
  agent: string | undefined;
  /** Hear of each call's end. */
  protected readonly listeners: Terms['listeners'][number][] = [];
  protected readonly id: string;
  protected readonly input: Input;
  protected readonly workers: Workers;
  /** Undefined until the first activity has said what the tools are. */
  protected sessionFor: ((answeredBy?: string) => Session) | undefined;
  protected readonly executor: ActivityExecutor;

  constructor(id: string, input: Input, workers: Workers) {
    this.id = id;
    this.input = input;
    this.workers = workers;
    this.executor = new ActivityExecutor(workers);
  }

  abstract start(signal: AbortSignal): Promise<Outcome>;
  abstract resume(answers: Answers | undefined, signal: AbortSignal, answeredBy?: string): Promise<Outcome>;

  /** `goOn` is called when a write that had timed out has ended. */
  onLateResult(goOn: () => void): void {
    this.executor.lateResults.onArrival = goOn;
  }

  get interrupts(): Interrupt[] {
    return this.sessionFor?.().interrupts ?? [];
  }

  get hasOpenCalls(): boolean {
    return !!this.sessionFor?.().open[0];
  }

  /** Learns what a deploy has made of the tools whose calls have not ended. */
  async verify(onlyDeclines: boolean): Promise<void> {
    const names = new Set(this.sessionFor!().open.map(({ tool }) => tool));
    const contracts = [...names].map((tool): Contract => ({
      tool,
      hash: this.executor.graph.entry(tool)!.hash,
    }));
    const plan = await this.workers.once('verify', [contracts, onlyDeclines]);
    if (plan) this.executor.learn(plan);
  }

  readEdit(id: string, answer: Sealed): Promise<ReadAnswer> {
    const { tool, questions } = askerOf(this.sessionFor!(), id)!;
    return this.executor.readEdit(
      tool,
      questions.find((question) => question.id === id)!,
      answer,
    );
  }

  /** For any question that was ever raised. */
  formOf(id: string): Form | undefined {
    const call = this.sessionFor && askerOf(this.sessionFor(), id);
    return (
      call &&
      this.executor.formOf(
        call.tool,
        call.questions.find((question) => question.id === id)!,
      )
    );
  }

  checkStarted(callId: string): void {
    if (!this.sessionFor) throw new Error(`No call "${callId}" of this run has started.`);
    this.sessionFor().inDoubt(callId);
  }

  /** Follow it with a resume. */
  decide({ callId, retry, error, output }: Decision): Promise<void> {
    return this.sessionFor!().decide(callId, retry ? 'retry' : output ? { output } : { error: error! });
  }

  /** What the host allows, before the workers' toolbox narrows it. */
  protected get grants(): number {
    return permissionFlags(this.input.grants ?? PermissionSet.all());
  }

  protected open(plan: Plan, finalLast = false): Session {
    const { threadId, dryRun = false, maxConcurrency = plan.maxConcurrency ?? Infinity } = this.input;
    const { approve, untrusted, approvalTtlMs } = plan;
    const executor = this.executor;
    const grants = plan.grants & this.grants;
    executor.learn(plan);
    const sessionOf = openRemote({
      id: this.id,
      graph: () => executor.graph,
      executor,
      threads: threadsOf(this.workers, { deletion: plan.deletion }),
      maxConcurrency,
      finalLast,
      scope: this.workers.isOld ? undefined : inBatches,
      maxResultChars: plan.maxResultChars,
      header: { threadId, dryRun, grants, version: this.workers.journalVersion },
      ...(this.workers.journalVersion < 3 && { Scheduler: ReleasedScheduler, Memory: ReleasedMemory }),
    });
    this.sessionFor = (answeredBy) =>
      sessionOf({ grants, approve, untrusted, approvalTtlMs, answeredBy, listeners: this.listeners });
    return this.sessionFor(this.input.answeredBy);
  }

  protected turn(
    session: Session,
    calls: readonly PlannedCall[],
    plan: Plan,
    options: TurnOptions,
  ): Promise<Outcome> {
    this.executor.learn(plan);
    const admitted = calls.map(({ tool, id, useResults, after, refusal }, index) => ({
      tool,
      id,
      useResults,
      after,
      refusal,
      admission: plan.admissions[index],
    }));
    return session.turn(admitted, options);
  }
}

/** Threads outlive a workflow, so they are in the store of the workers' toolbox. */
function threadsOf(workers: Workers, writer: ThreadWriter): Threads {
  return {
    readThread: async (threadId, list) =>
      (await workers.unlessStopped('readThread', [threadId, list], { about: list })) ?? [],
    async appendToThread(threadId, list, items, keep) {
      await workers.unlessStopped('appendToThread', [threadId, list, items, keep, writer], { about: list });
    },
  };
}
