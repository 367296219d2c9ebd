import { callError } from '../errors.js';
import type { Question, Sealed } from '../graph/records.js';
import { failure } from '../graph/verdict.js';
import type { HookPayload, InterruptHandler, Limits, ToolContext, ToolHook } from '../host.js';
import { formatIssues } from '../schema/issues.js';
import type { Fields } from '../schema/kinds.js';
import { checkInjected } from '../schema/results.js';
import type { RegisteredTool } from '../tools/registered-tool.js';
import type { Registry } from '../tools/registry.js';
import { admit } from './admit.js';
import { readAnswer } from './answers.js';
import type { Admission, Executor, Job, JobControl, Result } from './executor.js';
import { failureOf, resultOf } from './output.js';
import { showOutput } from './present.js';
import { messageOf, type Vault } from './vault.js';

/** Runs one invocation's bodies in this process. */
export class LocalExecutor implements Executor {
  readonly vault: Vault;
  readonly #registry: Registry;
  readonly #limits: Required<Limits>;

  constructor(registry: Registry, vault: Vault, limits: Required<Limits>) {
    this.#registry = registry;
    this.vault = vault;
    this.#limits = limits;
  }

  admit(name: string, args: unknown): Admission {
    const tool = this.#tool(name);
    const admission = admit(tool, args, this.#limits, this.vault);
    // Refused now, so that nobody is asked anything, even by its producers.
    const error = admission.args && this.#lacksPrivateData(tool)?.error;
    return error ? { args: admission.args, error } : admission;
  }

  check(job: Job): Result | undefined {
    return this.#inject(job, new Map());
  }

  questionsOf(name: string): Omit<Question, 'id'>[] {
    const { entry, injected } = this.#tool(name).data;
    return entry.dependencies.flatMap((edge) => {
      if (edge.kind !== 'interrupt') return [];
      const prompt = this.redactText(edge.prompt);
      return { ...edge, kind: 'input', prompt, ...(injected?.[edge.arg]?.optional && { optional: true }) };
    });
  }

  handlerOf(name: string, { arg }: Question): InterruptHandler | undefined {
    const { handlers = {} } = this.#tool(name).binding.live;
    return arg !== undefined && Object.hasOwn(handlers, arg)
      ? (handlers[arg] as InterruptHandler)
      : undefined;
  }

  readAnswer(name: string, question: Question, answer: unknown): ReturnType<Executor['readAnswer']> {
    const { arg, inputType } = question;
    const schema = arg === undefined ? {} : this.#tool(name).data.injected![arg]!.schema;
    const read = readAnswer(question, schema, answer);
    if (!read.ok) {
      return { error: callError('invalid_answer', `Invalid answer: ${formatIssues(read.issues)}.`, true) };
    }
    if (read.value === undefined) return {};
    return {
      value: inputType === 'password' ? this.vault.conceal(arg!, read.value) : this.vault.seal(read.value),
    };
  }

  async execute(job: Job, control: JobControl): Promise<Result> {
    const tool = this.#tool(job.tool);
    const { beforeExecute, afterExecute } = tool.binding.live;
    if (beforeExecute && control.onHookError) {
      await this.#callHook(beforeExecute as ToolHook, job, control);
      if (control.abort.signal.aborted) return failure('aborted', 'The call was aborted.');
    }
    const result = await this.#runBody(tool, job, control);
    if (afterExecute && control.onHookError)
      await this.#callHook(afterExecute as ToolHook, job, control, result);
    return result;
  }

  show(sealed: Sealed): unknown {
    return this.vault.show(sealed);
  }

  redactText(text: string): string {
    return this.vault.redactText(text);
  }

  #tool(name: string): RegisteredTool {
    return this.#registry.links.byName.get(name)!;
  }

  async #runBody(tool: RegisteredTool, job: Job, control: JobControl): Promise<Result> {
    const { data } = tool;
    const { callId, idempotencyKey, threadId, dryRun } = job;
    const hidden = new Map<string, unknown>();
    const refusal = this.#inject(job, hidden);
    if (refusal) return refusal;
    if (data.entry.dryRunCapable) hidden.set('dryRun', dryRun);
    for (const name of data.context ?? []) {
      const { signal } = control.abort;
      hidden.set(name, { signal, callId, idempotencyKey, threadId, dryRun } satisfies ToolContext);
    }
    try {
      let returned: unknown;
      try {
        returned = await tool.binding.body!({ args: this.vault.open(job.args) as Fields, hidden }, data);
      } finally {
        // The tool may have renewed a token inside a private object.
        if (data.entry.dependencies.some(({ kind }) => kind === 'privateData')) this.vault.refresh();
      }
      return resultOf(tool, returned, dryRun, this.vault);
    } catch (thrown) {
      return failureOf(thrown, this.vault);
    }
  }

  /** Fills `hidden` with the parameters that come from outside the runtime, or says why it cannot. */
  #inject(job: Job, hidden: Map<string, unknown>): Result | undefined {
    const tool = this.#tool(job.tool);
    for (const edge of tool.entry.dependencies) {
      if (edge.kind === 'privateData') hidden.set(edge.arg, this.vault.get(edge.key));
    }
    try {
      for (const [arg, sealed] of job.injected) {
        const { schema, optional } = tool.data.injected?.[arg] ?? { schema: {} };
        if (!sealed && optional) continue;
        const checked = checkInjected(schema, sealed ? this.vault.open(sealed) : undefined);
        if (checked.ok) hidden.set(arg, checked.value);
        else if (sealed || Object.keys(schema).length > 0) {
          const issues = this.redactText(formatIssues(checked.issues));
          const message = `${tool.name} cannot use the value it was given for ${arg}:\n${issues}`;
          return { ...failure('dependency_failed', message), rejected: [arg] };
        }
      }
    } catch (thrown) {
      return failureOf(thrown, this.vault);
    }
    return this.#lacksPrivateData(tool);
  }

  #lacksPrivateData({ name, data }: RegisteredTool): Result | undefined {
    for (const edge of data.entry.dependencies) {
      if (edge.kind !== 'privateData' || data.optionalPrivate?.includes(edge.arg)) continue;
      if (this.vault.get(edge.key) !== undefined) continue;
      const message = `${name} needs the private value "${edge.key}", which only the host can set. Tell the user.`;
      return failure('private_data_missing', message);
    }
    return undefined;
  }

  async #callHook(hook: ToolHook, job: Job, control: JobControl, result?: Result): Promise<void> {
    const stage = result ? 'after' : 'before';
    const args = this.show(job.args) as HookPayload['args'];
    const error = result?.error && { ...result.error };
    try {
      await hook({
        stage,
        tool: job.tool,
        callId: job.callId,
        args,
        result: result && showOutput(result, this),
        error,
      });
    } catch (thrown) {
      control.onHookError!(stage, this.redactText(messageOf(thrown)));
    }
  }
}
