import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  setHandler,
} from '@temporalio/workflow';
import type { Answers, Interrupt, Outcome } from '../../../host.js';
import {
  FinalCalls,
  type PlannedCall,
  questionsOf,
  type Session,
  type Terms,
  type TurnOptions,
} from '../../../run/index.js';
import {
  askerOf,
  openRemote,
  type Question,
  ReleasedMemory,
  ReleasedScheduler,
  type Threads,
} from '../../../run/remote.js';
import { PARTIAL_REQUEST_MS } from '../../../stores/lifetimes.js';
import { permissionFlags, PermissionSet } from '../../../tool/permissions.js';
import { readSealed } from '../forms.js';
import { REQUEST_INCOMPLETE, REQUEST_SIGNAL } from '../protocol.js';
import type { Decision, Form, Plan, ResumeInput, StartInput, ThreadWriter } from '../protocol.js';
import { ActivityExecutor, Read } from './activity-executor.js';
import { inBatches } from './pacing.js';
import type { Workers } from './workers.js';

/** The run of one workflow. Temporal keeps it, and lets one worker at a time advance it, so it needs no store. */
export abstract class WorkflowRun<Request = unknown> {
  /** The name of the workers' agent, if the run is an invocation of it. */
  agent: string | undefined;
  /** Hear of each call's end. */
  protected readonly listeners: Terms['listeners'][number][] = [];
  readonly id: string;
  readonly input: StartInput & Partial<Request>;
  readonly workers: Workers;
  /** Undefined until the first activity has said what the tools are. */
  protected sessionFor: ((answeredBy?: string) => Session) | undefined;
  readonly executor: ActivityExecutor;

  constructor(id: string, input: StartInput & Partial<Request>, workers: Workers) {
    this.id = id;
    this.input = input;
    this.workers = workers;
    this.executor = new ActivityExecutor(workers);
  }

  abstract start(signal: AbortSignal): Promise<Outcome>;
  abstract resume(answers: Answers | undefined, signal: AbortSignal, answeredBy?: string): Promise<Outcome>;

  get interrupts(): Interrupt[] {
    return this.sessionFor?.().interrupts ?? [];
  }

  get hasOpenCalls(): boolean {
    return !!this.sessionFor?.().open[0];
  }

  /** When the last of its approvals expires, if it waits for nothing else. */
  get lapsesAt(): number | undefined {
    const times = this.interrupts.map(({ expiresAt }) => Date.parse(expiresAt ?? ''));
    if (!times[0] || this.sessionFor!().open.some(({ isInDoubt }) => isInDoubt)) return undefined;
    return Math.max(...times) || undefined;
  }

  /** Ends the expired calls, and then the run. Nobody waits for a reply, so an agent's model is not asked again. */
  async lapse(abort: AbortController): Promise<Outcome> {
    await this.sessionFor!().resume(undefined, abort.signal);
    abort.abort();
    return this.resume({}, abort.signal);
  }

  /** Learns what a deploy has made of the tools whose calls have not ended, and of their producers. */
  async verify(onlyDeclines: boolean): Promise<void> {
    const names = new Set(this.sessionFor!().open.map(({ tool }) => tool));
    const { known } = this.executor;
    const contracts = known.filter(({ tool }) => names.has(tool));
    const plan = await this.workers.once('verify', [contracts, onlyDeclines, known]);
    if (plan) this.executor.learn(plan);
  }

  /** For any question that was ever raised. */
  formOf(id: string): Form | undefined {
    const asked = this.#asked(id);
    return asked && this.executor.formOf(...asked);
  }

  /** Throws unless every answer is good. As an update's validator it keeps a bad one out of the history. */
  readAnswers({ answers = {}, marks }: ResumeInput): Record<string, Read> {
    const read = Object.entries(answers).map(([id, json]) => {
      const form = this.formOf(id);
      if (!form)
        throw badAnswer(`This run has no interrupt "${id}". Give each answer under its interrupt's id.`);
      const answer = readSealed(form, { json, marks: marks?.[id] });
      if (answer.error) throw badAnswer(`${id}: ${answer.error.message}`);
      return [id, new Read(answer)] as const;
    });
    return Object.fromEntries(read);
  }

  /** Has workers check the edits among the answers, which a validator cannot. */
  async readEdits(read: Record<string, Read>, { answers, marks }: ResumeInput): Promise<void> {
    for (const [id, { answer }] of Object.entries(read)) {
      if (!answer.args) continue;
      const edit = await this.executor.readEdit(...this.#asked(id)!, {
        json: answers![id]!,
        marks: marks?.[id],
      });
      if (edit.error) throw badAnswer(`${id}: ${edit.error.message}`);
      read[id] = new Read(edit);
    }
  }

  checkDecision({ callId, retry, error, output }: Decision): void {
    if ([retry === true, typeof error === 'string', !!output].filter(Boolean).length !== 1)
      throw ApplicationFailure.nonRetryable('Settle a call with either { output } or { error }.');
    if (!this.sessionFor) throw new Error(`No call "${callId}" of this run has started.`);
    this.sessionFor().inDoubt(callId);
  }

  /** Follow it with a resume. */
  decide({ callId, retry, error, output }: Decision): Promise<void> {
    return this.sessionFor!().decide(callId, retry ? 'retry' : output ? { output } : { error: error! });
  }

  /** What the client asks for: the input itself, or what follows it in pieces. Nothing if the run is cancelled first. */
  protected async request(): Promise<Request | undefined> {
    const { input, workers } = this;
    const count = input.requestPieces;
    if (!count) return input as Request;
    const pieces = new Map<number, string>();
    setHandler(defineSignal<[number, string]>(REQUEST_SIGNAL), (at, text) => void pieces.set(at, text));
    await CancellationScope.nonCancellable(() =>
      condition(() => pieces.size === count || workers.isStopped, PARTIAL_REQUEST_MS),
    );
    if (workers.isStopped) return undefined;
    const message = 'The client did not send the whole request. Nothing has run.';
    if (pieces.size < count) throw ApplicationFailure.nonRetryable(message, REQUEST_INCOMPLETE);
    return JSON.parse(Array.from({ length: count }, (_, at) => pieces.get(at)).join('')) as Request;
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
      Finals: finalLast ? FinalCalls : undefined,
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
    const admitted = calls.map(({ tool, id, useResults, after, refusal }, at) => {
      return { tool, id, useResults, after, refusal, admission: plan.admissions[at] };
    });
    return session.turn(admitted, options);
  }

  #asked(id: string): [tool: string, question: Question] | undefined {
    const call = this.sessionFor && askerOf(this.sessionFor(), id);
    return call && [call.tool, questionsOf(call).find((question) => question.id === id)!];
  }
}

function badAnswer(message: string): Error {
  return ApplicationFailure.nonRetryable(message, 'invalid_answer');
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
