import { workflowInfo } from '@temporalio/workflow';
import type { InterruptHandler, Settlement } from '../../../host.js';
import { type Job, ToolGraph, unknownOutcome } from '../../../run/index.js';
import {
  type Admission,
  type Ending,
  type Executor,
  failure,
  type JobControl,
  type Question,
  type ReadAnswer,
  versionOf,
} from '../../../run/remote.js';
import { checkOf } from '../../../secrets/finder.js';
import type { Sealed } from '../../../secrets/sealed.js';
import { seal } from '../../../secrets/sealing.js';
import { vaultOf } from '../../../secrets/vault.js';
import { isReadOnly } from '../../../tool/registered-tool.js';
import { readForm } from '../forms.js';
import { type Contract, type Decision, type Form, isPassword } from '../protocol.js';
import type { Operations, Plan, SharedWrite, ToolFacts } from '../protocol.js';
import { LateResults } from './late-results.js';
import { NoRoom } from './room.js';
import { LostResult } from './transfers.js';
import type { ActivityTerms, Workers } from './workers.js';

/** An answer that a validator or an activity has read already. */
export class Read {
  readonly answer: ReadAnswer;

  constructor(answer: ReadAnswer) {
    this.answer = answer;
  }
}

/** Gives a run its code and its private data through activities, and the rest from manifest data. */
export class ActivityExecutor implements Executor {
  /** Empty, as all that reaches a workflow has been redacted. An agent's loop uses it. */
  readonly vault = vaultOf();
  readonly lateResults: LateResults;
  /** Shows a write to the run's thread before it starts. */
  share: ((job: Job) => Promise<SharedWrite>) | undefined;
  readonly #workers: Workers;
  readonly #tools = new Map<string, ToolFacts>();
  /** The tools of which an open call was planned under another version. */
  readonly #changed = new Set<string>();
  #hasHandler = false;
  /** What the latest turn is scheduled by. */
  graph!: ToolGraph;

  constructor(workers: Workers) {
    this.#workers = workers;
    this.lateResults = new LateResults(workers);
  }

  /** Takes in the tools of a turn. */
  learn({ tools, edges, hasHandler }: Plan): void {
    for (const facts of tools) this.#tools.set(facts.entry.name, facts);
    this.#hasHandler = hasHandler;
    this.graph = new ToolGraph(edges, (name) => this.#tools.get(name)?.entry);
  }

  /** The version of each tool that the run has learnt of. */
  get known(): Contract[] {
    return Array.from(this.#tools, ([tool, { entry }]) => ({ tool, hash: entry.hash }));
  }

  /** The plan has admitted the requested calls, so this is for those that the scheduler adds, which have no arguments. */
  admit(tool: string): Admission {
    return this.#tools.get(tool)!.bare;
  }

  async isSameInput(tool: string, arg: string, a: Sealed, b: Sealed): Promise<boolean> {
    const about = `${tool} ${arg} ${checkOf(JSON.stringify([a, b]))}`;
    return (
      (await this.#workers.unlessStopped('compare', [this.#contract(tool), arg, a, b], { about })) ?? false
    );
  }

  async check(job: Job): Promise<Ending | undefined> {
    // With nothing injected there is only private data to check, and planning has checked that.
    if (job.injected.length === 0) return undefined;
    return (await this.#about('check', job)) ?? undefined;
  }

  async checkPreconditions(job: Job, _control: unknown, isAsking: boolean): Promise<Ending | undefined> {
    const refusal = await this.#about('checkPreconditions', job, isAsking);
    // Only a worker's `null` says that the rules hold.
    if (refusal !== undefined) return refusal ?? undefined;
    const code = this.#workers.isStopped ? 'aborted' : 'limit_exceeded';
    return failure(code, `${job.tool} did not run, as its rules could not be checked.`);
  }

  questionsOf(tool: string): Omit<Question, 'id'>[] {
    return this.#tools.get(tool)!.forms.map((form) => form.question);
  }

  formOf(tool: string, question: Question): Form {
    const form = this.#tools.get(tool)!.forms.find((one) => one.question.arg === question.arg);
    return form ?? { question: { ...question, plan: undefined }, schema: {}, isHandled: this.#hasHandler };
  }

  handlerOf(tool: string, question: Question): InterruptHandler | undefined {
    // What a handler typed could not reach the tool's activity without passing through the history.
    if (!this.formOf(tool, question).isHandled || isPassword(question)) return undefined;
    return async (_prompt, interrupt) => {
      const attempt = labelOf(tool, question.id);
      const asked = await this.#workers.call(
        'ask',
        [this.#contract(tool), question, seal(interrupt)],
        attempt,
      );
      if (asked.thrown !== undefined) throw new Error(asked.thrown);
      return asked.isLeft ? undefined : new Read(asked);
    };
  }

  readAnswer(tool: string, question: Question, answer: unknown): ReadAnswer {
    return answer instanceof Read ? answer.answer : readForm(this.formOf(tool, question), answer);
  }

  async execute(job: Job, { abort, isPreview = false }: JobControl): Promise<Ending | undefined> {
    const isWrite = !job.dryRun && !isReadOnly(this.#tools.get(job.tool)!.entry);
    const { signal } = abort;
    const attempt = { ...labelOf(job.tool, job.idempotencyKey), isWrite, mayBeLost: true, signal };
    this.lateResults.forget(job.idempotencyKey);
    const shared = isWrite && this.share ? await this.share(job) : undefined;
    if (shared && (signal.aborted || this.#workers.isStopped))
      return failure('aborted', `${job.tool} was aborted before it ran.`);
    try {
      const contract = this.#contract(job.tool);
      const result = await this.#workers.call('execute', [contract, job, isPreview, shared], attempt);
      if (!('timedOut' in result)) return result;
      const late = this.lateResults.expect(job.idempotencyKey, result.timedOut);
      return { ...unknownOutcome(job.tool), late };
    } catch (thrown) {
      if (thrown instanceof NoRoom)
        return failure('limit_exceeded', `${job.tool} did not run. ${thrown.message}`);
      if (signal.aborted || this.#workers.isStopped)
        return isWrite ? unknownOutcome(job.tool) : failure('aborted', 'The call was aborted.');
      if (!(thrown instanceof LostResult)) throw thrown;
      // Started and not ended, which is how the journal says that its outcome is unknown.
      if (isWrite) return undefined;
      return failure('tool_failed', `No worker finished ${job.tool}: ${thrown.message}`, true);
    }
  }

  /** The output is sealed, as its client sent it. */
  settle({ tool, callId, idempotencyKey }: Job, settlement: Settlement): Promise<Ending> {
    const decision = { callId, ...settlement } as Decision;
    return this.#workers.once('settle', [this.#contract(tool), decision], labelOf(tool, idempotencyKey));
  }

  async needsApproval(job: Job): Promise<boolean> {
    return (await this.#about('needsApproval', job)) ?? true;
  }

  approvalPrompt(job: Job): Promise<string | undefined> | undefined {
    if (!this.#tools.get(job.tool)!.writesPrompt) return undefined;
    return this.#about('approvalPrompt', job).then((prompt) => prompt ?? undefined);
  }

  /** Only a worker can tell, so its contract has it check the arguments before it enters the body. */
  stillFits(tool: string): boolean {
    this.#changed.add(tool);
    return true;
  }

  /** Has a worker check an approval's arguments. */
  async readEdit(tool: string, question: Question, answer: Sealed): Promise<ReadAnswer> {
    const attempt = labelOf(tool, question.id);
    return this.#workers.once('readEdit', [this.#contract(tool), question, answer], attempt);
  }

  hasBody(): boolean {
    return true;
  }

  /** Asks a worker about a call. Gives nothing if the run is cancelled meanwhile, or its history is full. */
  #about<Name extends 'check' | 'checkPreconditions' | 'needsApproval' | 'approvalPrompt'>(
    name: Name,
    job: Job,
    ...rest: boolean[]
  ): Promise<ReturnType<Operations[Name]> | undefined> {
    const args = [this.#contract(job.tool), job, ...rest] as never;
    return this.#workers.unlessStopped(name, args, labelOf(job.tool, job.idempotencyKey)) as never;
  }

  #contract(tool: string): Contract {
    const { hash, safeguards } = versionOf(this.#tools.get(tool)!.entry)!;
    return { tool, safeguards, hash: this.#changed.has(tool) ? undefined : hash };
  }
}

/** `key` is an idempotency key or an interrupt's id. Both start with the run's id, which may be long. */
function labelOf(tool: string, key: string): ActivityTerms {
  return { summary: tool, about: key.slice(workflowInfo().workflowId.length + 1) };
}
