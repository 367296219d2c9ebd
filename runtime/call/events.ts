import type { CallOutcome, Progress, ToolEvent } from '../host.js';
import { projectResult, trimResult } from '../schema/results.js';
import type { Vault } from '../secrets/vault.js';
import { DryRunOutcome } from '../tool/dry-run.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import type { Admission, Ending, JobControl, Listener } from './job.js';

/**
 * A listener may answer `call_start` with an object that has this key, to have the call run inside a context of
 * its own, as tracing does with its span.
 */
export const AROUND = Symbol.for('toolwright.around');

export type Around = <Value>(work: () => Value) => Value;

/** Names a call in its events. */
export interface Subject {
  readonly runId: string;
  readonly callId: string;
  readonly tool: string;
}

/** Gives what each listener returned. `event` is called only if anyone listens. */
export function emit(listeners: readonly Listener[], event: () => ToolEvent): unknown[] {
  return listeners.map((listener) => {
    let returned: unknown;
    // A listener's failure is not the run's, and there is nowhere else to report it.
    (async () => (returned = listener(event())))().catch(() => undefined);
    return returned;
  });
}

export function emitEnd(
  listeners: readonly Listener[],
  subject: Subject,
  ending: Ending,
  vault: Vault,
  admission: Admission,
): void {
  const { cause } = ending;
  emit(listeners, () => ({
    type: 'call_end',
    ...subject,
    args: showArgs(admission, vault),
    ...showEnding(ending, vault),
    ...(cause !== undefined && { cause }),
  }));
}

export function showArgs({ sent, args = sent }: Admission, vault: Vault): unknown {
  return args && vault.show(args);
}

/** A fresh, redacted copy for the host. */
export function showEnding(
  { status, salvaged, output = salvaged, isPlan, error }: Ending,
  vault: Vault,
): Pick<CallOutcome, 'status' | 'output' | 'error'> {
  const shown = output && vault.show(output);
  return {
    status,
    ...(output && { output: isPlan ? new DryRunOutcome(shown as DryRunOutcome) : shown }),
    ...(error && { error: { ...error } }),
  };
}

/** Turns what one entry into a body reports into `progress` events, until it has ended or is aborted. */
export class Reporter {
  readonly #tool: RegisteredTool;
  readonly #callId: string;
  readonly #control: JobControl;
  readonly #vault: Vault;
  isOver = false;

  constructor(tool: RegisteredTool, callId: string, control: JobControl, vault: Vault) {
    this.#tool = tool;
    this.#callId = callId;
    this.#control = control;
    this.#vault = vault;
  }

  report({ done, total, message }: Progress, output?: unknown): void {
    const { runId, listeners, isPreview, abort } = this.#control;
    const vault = this.#vault;
    if (this.isOver || isPreview || abort.signal.aborted) return;
    emit(listeners, () => ({
      type: 'progress',
      runId,
      callId: this.#callId,
      tool: this.#tool.name,
      ...(Number.isFinite(done) && { done }),
      ...(Number.isFinite(total) && { total }),
      ...(typeof message === 'string' && { message: vault.redactText(message) }),
      ...(output !== undefined && { output: vault.show(vault.seal(output, this.#tool.output!.schema)) }),
    }));
  }

  /** An async generator's yields are progress. Gives what it returns, or else its last yield. */
  async drain(generator: AsyncGenerator): Promise<unknown> {
    const rule = this.#tool.output;
    let last: unknown;
    for (let count = 1; ; count++) {
      const { done, value } = await generator.next();
      if (done) return value === undefined ? last : value;
      const { signal } = this.#control.abort;
      if (signal.aborted) {
        await generator.return(undefined);
        throw signal.reason;
      }
      last = value;
      if (this.#control.listeners.length === 0) continue;
      const partial = rule && (this.#tool.entry.outputUnchecked ? trimResult : projectResult)(rule, value);
      const said = typeof value === 'string' ? { message: value } : (Object(value) as Progress);
      const progress = { ...said, done: typeof said.done === 'number' ? said.done : count };
      this.report(progress, partial?.ok ? partial.value : undefined);
    }
  }
}

/** A `ReadableStream` is async iterable too, but counts as one result and not as a series of them. */
export function isAsyncGenerator(value: unknown): value is AsyncGenerator {
  return (
    !!(value as AsyncGenerator | undefined)?.[Symbol.asyncIterator] &&
    typeof (value as AsyncGenerator).next === 'function'
  );
}
