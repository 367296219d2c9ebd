// The line between a run, which sees only redacted JSON, and whatever needs code or private data.

import { ToolError } from '../errors.js';
import type { InterruptHandler, Limits, Middleware, Settlement } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';
import { identityOf, seal } from '../secrets/sealing.js';
import type { Vault } from '../secrets/vault.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import type { Registry } from '../tool/registry.js';
import { admit } from './admit.js';
import { readAnswer } from './answers.js';
import { contextOf, execute, inject } from './call.js';
import { edges } from './edges.js';
import type { Admission, Asking, Ending, Job, JobControl, Question, ReadAnswer } from './job.js';
import { failureOf, endingOf } from './output.js';

export interface Executor {
  readonly vault: Vault;
  /** Applies the limits to a call's arguments, then repairs and validates them. A customised tool reads `locals`. */
  admit(tool: string, args: unknown, locals: unknown): Admission;
  /** Refuses a job that lacks private data, or whose injected values do not fit their parameters. */
  check(job: Job): Ending | undefined | Promise<Ending | undefined>;
  /** Refuses a job that breaks a precondition. With `isAsking`, those that need a person's answer are passed over. */
  checkPreconditions(job: Job, control: Asking, isAsking: boolean): Promise<Ending | undefined>;
  /** Whether two results are equal in all that the type of the tool's parameter `arg` declares. */
  isSameInput(tool: string, arg: string, a: Sealed, b: Sealed): boolean | Promise<boolean>;
  /** What a tool asks a person, in order. */
  questionsOf(tool: string): Omit<Question, 'id'>[];
  handlerOf(tool: string, question: Question): InterruptHandler | undefined;
  /** Converts and validates an answer. */
  readAnswer(tool: string, question: Question, answer: unknown, locals: unknown): ReadAnswer;
  /** What the tool's `needsApproval` says of a job. */
  needsApproval(job: Job, control: Asking): Promise<boolean>;
  /** What the tool's `approvalPrompt` makes of a job, if it has one. */
  approvalPrompt(job: Job, control: Asking): Promise<string | undefined> | undefined;
  /** Whether arguments that an earlier version of the tool admitted are valid as they are. */
  stillFits(tool: string, args: Sealed, locals: unknown): boolean;
  /** False for a tool whose work an agent or a script does. */
  hasBody(tool: string): boolean;
  /** Runs a job's body, and never rejects. It gives nothing if the worker was lost, which leaves a write in doubt. */
  execute(job: Job, control: JobControl): Promise<Ending | undefined>;
  /** The ending that a host's word on a call in doubt comes to. Throws if it does not fit the tool's type. */
  settle(job: Job, settlement: Settlement): Promise<Ending>;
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

  admit(name: string, args: unknown, locals: unknown): Admission {
    return admit(this.#tool(name), args, this.#source, this.vault, locals);
  }

  check(job: Job): Ending | undefined {
    const hidden = inject(this.#tool(job.tool), job, this.#vaultFor(job));
    return hidden instanceof Map ? undefined : hidden;
  }

  async checkPreconditions(job: Job, control: Asking, isAsking: boolean): Promise<Ending | undefined> {
    const { entry, origin } = this.#tool(job.tool);
    try {
      for (const enforce of origin.live.preconditions!)
        await enforce(this.#argumentsOf(job), contextOf(job, control), entry, isAsking);
      return undefined;
    } catch (thrown) {
      return failureOf(thrown, this.#vaultFor(job));
    }
  }

  isSameInput(name: string, arg: string, a: Sealed, b: Sealed): boolean {
    return edges!.isSameInput(this.#tool(name).spec.injected?.[arg]?.schema ?? {}, a, b, this.vault);
  }

  questionsOf(name: string): Omit<Question, 'id'>[] {
    return edges?.questionsOf(this.#tool(name).spec, this.vault) ?? [];
  }

  handlerOf(name: string, { arg }: Question): InterruptHandler | undefined {
    const { handlers = {} } = this.#tool(name).origin.live;
    return arg !== undefined && Object.hasOwn(handlers, arg)
      ? (handlers[arg] as InterruptHandler)
      : undefined;
  }

  readAnswer(name: string, question: Question, answer: unknown, locals: unknown): ReadAnswer {
    const { vault } = this;
    const { arg, inputType } = question;
    const schema = (arg && this.#tool(name)?.spec.injected?.[arg]?.schema) || {};
    const sealValue = (value: unknown): Sealed =>
      inputType === 'password' ? edges!.conceal(vault, arg!, value) : vault.seal(value, schema);
    return readAnswer(question, schema, answer, sealValue, (args) => this.admit(name, args, locals));
  }

  stillFits(name: string, args: Sealed, locals: unknown): boolean {
    try {
      // The real values are compared, since the stored checks may have been made under another key.
      const real = (sealed: Sealed): string => identityOf(seal(this.vault.open(sealed)));
      return real(this.admit(name, this.vault.open(args), locals).args!) === real(args);
    } catch {
      // The arguments were refused, or held a private value that has been replaced since.
      return false;
    }
  }

  async needsApproval(job: Job, control: Asking): Promise<boolean> {
    return (await this.#consult('needsApproval', job, control)) !== false;
  }

  async approvalPrompt(job: Job, control: Asking): Promise<string | undefined> {
    const prompt = await this.#consult('approvalPrompt', job, control);
    return typeof prompt === 'string' ? this.#vaultFor(job).redactText(prompt) : undefined;
  }

  /** Calls an option of the tool's author. If that throws, a person is asked, with the usual prompt. */
  async #consult(option: 'needsApproval' | 'approvalPrompt', job: Job, control: Asking): Promise<unknown> {
    const rule = this.#tool(job.tool).origin.live[option];
    try {
      return typeof rule === 'function' ? await rule(this.#argumentsOf(job), contextOf(job, control)) : rule;
    } catch {
      return undefined;
    }
  }

  hasBody(name: string): boolean {
    return !!this.#tool(name)?.origin.body;
  }

  execute(job: Job, control: JobControl): Promise<Ending> {
    return execute(this.#tool(job.tool), job, control, this.#vaultFor(job), this.#source.middleware);
  }

  async settle(job: Pick<Job, 'tool'> & Partial<Job>, settlement: Settlement): Promise<Ending> {
    const vault = this.#vaultFor(job);
    if ('error' in settlement) return failureOf(settlement.error, vault);
    const ending = await endingOf(this.#tool(job.tool), settlement.output, false, vault);
    if (ending.error)
      throw new ToolError('invalid_output', `The call is not settled. ${ending.error.message}`);
    return ending;
  }

  /** What an author's rule is given: the call's arguments, and all that tools, agents and people have supplied. */
  #argumentsOf({ args, injected }: Job): Record<string, unknown> {
    const given = injected.map(([arg, value]) => [arg, value ? this.vault.open(value) : undefined]);
    return { ...(this.vault.open(args) as object), ...Object.fromEntries(given) };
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
