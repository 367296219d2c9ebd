// Passes what an agent made of a call's work on to that call.

import { type Delegation, PAUSED, type Progress, type RunContext } from '../call/run-context.js';
import type { CallError } from '../errors.js';
import type { Sealed } from '../graph/records.js';
import type { Interrupt } from '../host.js';

/** With `interrupts`, even none, the call waits and asks again after each `resume`. All must be redacted. */
export interface Delegated {
  readonly value?: Sealed;
  /** The value is a dry run's plan. */
  readonly isPlan?: true;
  readonly error?: CallError;
  readonly interrupts?: readonly Interrupt[];
}

export function relay(
  run: RunContext,
  { call, arg }: Delegation,
  { value, isPlan, error, interrupts }: Delegated,
): Progress {
  if (interrupts?.[0] || call.relayed?.[0]) {
    const copy = JSON.parse(JSON.stringify(interrupts ?? [])) as Interrupt[];
    run.record({ type: 'relayed', call: call.index, interrupts: copy });
  }
  if (interrupts) return PAUSED;
  if (error) return { status: 'error', error };
  if (arg === undefined) return { status: 'ok', output: value, isPlan };
  if (isPlan) return { status: 'skipped' };
  run.record({ type: 'supplied', call: call.index, arg, value });
  return undefined;
}
