import { ActivityFailure, workflowInfo } from '@temporalio/workflow';
import type { Admission, Executor, Job, JobControl, Result } from '../../../call/executor.js';
import { PAUSED } from '../../../call/run-context.js';
import { seal, unseal } from '../../../call/sealing.js';
import { Vault } from '../../../call/vault.js';
import type { Question, Sealed } from '../../../graph/records.js';
import { ToolGraph } from '../../../graph/tool-graph.js';
import { failure } from '../../../graph/verdict.js';
import type { InterruptHandler } from '../../../host.js';
import { isReadOnly } from '../../../tools/registered-tool.js';
import { readForm } from '../forms.js';
import {
  type Contract,
  type Form,
  isPassword,
  type Plan,
  type ReadAnswer,
  type ToolFacts,
} from '../protocol.js';
import type { Attempt, Workers } from './workers.js';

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
  readonly vault = new Vault({ privateData: {} });
  readonly #workers: Workers;
  readonly #tools = new Map<string, ToolFacts>();
  #hasHandler = false;

  constructor(workers: Workers) {
    this.#workers = workers;
  }

  /** Takes in the tools of a turn, and gives the graph to schedule it by. */
  learn({ tools, edges, hasHandler }: Plan): ToolGraph {
    for (const facts of tools) this.#tools.set(facts.entry.name, facts);
    this.#hasHandler = hasHandler;
    return new ToolGraph(edges, (name) => this.#tools.get(name)?.entry);
  }

  /** A requested call has its admission from the plan in place of arguments. */
  admit(tool: string, admission: unknown): Admission {
    return admission ?? this.#tools.get(tool)!.bare;
  }

  async check(job: Job): Promise<Result | undefined> {
    // Without such values the activity could only find private data missing, as the plan already would have.
    if (job.injected.length === 0) return undefined;
    const attempt = labelOf(job.tool, job.idempotencyKey);
    return (
      (await this.#workers.unlessStopped('check', [this.#contract(job.tool), job], attempt)) ?? undefined
    );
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
      const reply = await this.#workers.call(
        'ask',
        [this.#contract(tool), question, seal(interrupt)],
        labelOf(tool, question.id),
      );
      if (reply.thrown !== undefined) throw new Error(reply.thrown);
      return new Read(reply);
    };
  }

  readAnswer(tool: string, question: Question, answer: unknown): ReadAnswer {
    return answer instanceof Read ? answer.answer : readForm(this.formOf(tool, question), answer);
  }

  async execute(job: Job, { abort, onHookError }: JobControl): Promise<Result | typeof PAUSED> {
    const isWrite = !job.dryRun && !isReadOnly(this.#tools.get(job.tool)!.entry);
    const attempt = {
      ...labelOf(job.tool, job.idempotencyKey),
      isWrite,
      mayBeLost: true,
      signal: abort.signal,
    };
    try {
      return await this.#workers.call('execute', [this.#contract(job.tool), job, !onHookError], attempt);
    } catch (thrown) {
      if (abort.signal.aborted || this.#workers.isStopped) return failure('aborted', 'The call was aborted.');
      if (!(thrown instanceof ActivityFailure)) throw thrown;
      // Started and not ended, which is how the journal says that its outcome is unknown.
      if (isWrite) return PAUSED;
      return failure('tool_failed', `No worker finished ${job.tool}: ${thrown.cause?.message}`, true);
    }
  }

  show(sealed: Sealed): unknown {
    return unseal(sealed);
  }

  redactText(text: string): string {
    return text;
  }

  #contract(tool: string): Contract {
    return { tool, hash: this.#tools.get(tool)!.entry.hash };
  }
}

/** `key` is an idempotency key or an interrupt's id. Both start with the run's id, which may be long. */
function labelOf(tool: string, key: string): Attempt {
  return { summary: tool, about: key.slice(workflowInfo().workflowId.length + 1) };
}
