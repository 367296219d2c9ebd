// The line between a run, which sees only redacted JSON, and whatever needs code or private data.

import { callError, ToolError } from '../errors.js';
import type { InterruptHandler, Limits, Middleware, Settlement } from '../host.js';
import { formatIssues } from '../schema/issues.js';
import type { Vault } from '../secrets/vault.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import type { Registry } from '../tool/registry.js';
import { admit } from './admit.js';
import { readAnswer } from './answers.js';
import { withAttempts } from './attempts.js';
import { call } from './call.js';
import type { JobControl } from './control.js';
import { inject, lackOfPrivateData } from './inject.js';
import type { Admission, Job, Question, ReadAnswer, Result } from './job.js';
import { observe } from './observe.js';
import { failureOf, resultOf } from './output.js';

export interface Executor {
  readonly vault: Vault;
  /** Of every tool, where they are at hand. */
  names?(): Iterable<string>;
  /** Applies the limits to a call's arguments, then repairs and validates them. */
  admit(tool: string, args: unknown): Admission;
  /** Refuses a job that lacks private data, or whose injected values do not fit their parameters. */
  check(job: Job): Result | undefined | Promise<Result | undefined>;
  /** What a tool asks a person, in order. */
  questionsOf(tool: string): Omit<Question, 'id'>[];
  handlerOf(tool: string, question: Question): InterruptHandler | undefined;
  /** Converts and validates an answer. */
  readAnswer(tool: string, question: Question, answer: unknown): ReadAnswer;
  /** What the tool's `needsApproval` says of a job. */
  needsApproval(job: Job): Promise<boolean>;
  /** If not, an agent does the tool's work. */
  hasBody(tool: string): boolean;
  /** It does not reject. Without a result the body's end was lost, which leaves a write in doubt. */
  execute(job: Job, control: JobControl): Promise<Result | undefined>;
  /** The result that a host's word on a call in doubt comes to. Throws if it does not fit the tool's type. */
  settle(job: Job, settlement: Settlement): Promise<Result>;
}

/** What the executors of one toolbox share. */
export interface ExecutorSource {
  readonly registry: Registry;
  readonly limits: Required<Limits>;
  readonly middleware: readonly Middleware[];
}

/** Runs one invocation's bodies in this process. */
export class LocalExecutor implements Executor {
  readonly vault: Vault;
  readonly #source: ExecutorSource;

  constructor(source: ExecutorSource, vault: Vault) {
    this.#source = source;
    this.vault = vault;
  }

  names(): Iterable<string> {
    return this.#source.registry.tools.map(({ name }) => name);
  }

  admit(name: string, args: unknown): Admission {
    const tool = this.#tool(name);
    const admission = admit(tool, args, this.#source.limits, this.vault);
    // Refused now, so that nobody is asked anything, even by its producers.
    const error = admission.args && lackOfPrivateData(tool, this.vault)?.error;
    return error ? { args: admission.args, error } : admission;
  }

  check(job: Job): Result | undefined {
    const hidden = inject(this.#tool(job.tool), job, this.#vaultFor(job));
    return hidden instanceof Map ? undefined : hidden;
  }

  questionsOf(name: string): Omit<Question, 'id'>[] {
    const { entry, injected } = this.#tool(name).spec;
    return entry.dependencies.flatMap((edge) => {
      if (edge.kind !== 'interrupt') return [];
      const prompt = this.vault.redactText(edge.prompt);
      return { ...edge, kind: 'input', prompt, ...(injected?.[edge.arg]?.optional && { optional: true }) };
    });
  }

  handlerOf(name: string, { arg }: Question): InterruptHandler | undefined {
    const { handlers = {} } = this.#tool(name).origin.live;
    return arg !== undefined && Object.hasOwn(handlers, arg)
      ? (handlers[arg] as InterruptHandler)
      : undefined;
  }

  readAnswer(name: string, question: Question, answer: unknown): ReadAnswer {
    const { arg, inputType } = question;
    const schema = arg === undefined ? {} : this.#tool(name).spec.injected![arg]!.schema;
    const read = readAnswer(question, schema, answer);
    if (!read.ok) {
      return { error: callError('invalid_answer', `Invalid answer: ${formatIssues(read.issues)}.`, true) };
    }
    if (read.value === undefined) return {};
    return {
      value:
        inputType === 'password' ? this.vault.conceal(arg!, read.value) : this.vault.seal(read.value, schema),
    };
  }

  async needsApproval(job: Job): Promise<boolean> {
    const { vault } = this;
    const rule = this.#tool(job.tool).origin.live.needsApproval;
    try {
      const given = job.injected.map(([arg, value]) => [arg, value ? vault.open(value) : undefined]);
      const args = { ...(vault.open(job.args) as object), ...Object.fromEntries(given) };
      return (typeof rule === 'function' ? await rule(args) : rule) !== false;
    } catch {
      // If the rule throws, the safe answer is to ask for approval.
      return true;
    }
  }

  hasBody(name: string): boolean {
    return !!this.#tool(name)?.origin.body;
  }

  execute(job: Job, control: JobControl): Promise<Result | undefined> {
    const tool = this.#tool(job.tool);
    const { entry } = tool;
    const vault = this.#vaultFor(job);
    const attempt = (own: JobControl): Promise<Result> =>
      call(tool, job, own, vault, this.#source.middleware);
    const work = (): Promise<Result> =>
      entry.timeoutMs || entry.retries ? withAttempts(entry, job.dryRun, control, attempt) : attempt(control);
    return control.isPreview ? work() : observe(tool, job, control, vault, work);
  }

  async settle(job: Pick<Job, 'tool'> & Partial<Job>, settlement: Settlement): Promise<Result> {
    const vault = this.#vaultFor(job);
    if ('error' in settlement) return failureOf(settlement.error, vault);
    const result = await resultOf(this.#tool(job.tool), settlement.output, false, vault);
    if (result.error)
      throw new ToolError('invalid_output', `The call is not settled. ${result.error.message}`);
    return result;
  }

  #vaultFor({ tool, injected = [] }: Pick<Job, 'tool'> & Partial<Job>): Vault {
    const { dependencies } = this.#tool(tool).entry;
    if (!dependencies[0]) return this.vault;
    const keys = dependencies.flatMap((edge) => (edge.kind === 'privateData' ? edge.key : []));
    return this.vault.within(
      keys,
      injected.map(([, value]) => value),
    );
  }

  #tool(name: string): RegisteredTool {
    return this.#source.registry.links.byName.get(name)!;
  }
}
