import type { Progress } from '../host.js';
import { projectResult, trimResult } from '../schema/results.js';
import type { Vault } from '../secrets/vault.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import { emit } from './events.js';
import type { JobControl } from './job.js';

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

/** A stream is async iterable too, but is a result and no series of them. */
export function isAsyncGenerator(value: unknown): value is AsyncGenerator {
  return (
    !!(value as AsyncGenerator | undefined)?.[Symbol.asyncIterator] &&
    typeof (value as AsyncGenerator).next === 'function'
  );
}
