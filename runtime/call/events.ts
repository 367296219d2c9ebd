import type { CallOutcome, ToolEvent } from '../host.js';
import type { Vault } from '../secrets/vault.js';
import { DryRunOutcome } from '../tool/dry-run.js';
import type { Admission, Ending, Listener } from './job.js';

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
