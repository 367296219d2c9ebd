// The host's decision on a writing call that started and never ended.

import { ToolError } from '../errors.js';
import type { Call } from '../graph/journal.js';
import type { Settlement } from '../host.js';
import type { Registry } from '../tools/registry.js';
import type { LocalExecutor } from './local-executor.js';
import { failureOf, resultOf } from './output.js';
import type { Run } from './run.js';

/** A decision on a call that has ended or is running again changes nothing, so it is safe to repeat. */
export function resolveDoubt(
  run: Run<LocalExecutor>,
  registry: Registry,
  callId: string,
  decision: Settlement | 'retry',
): void {
  const { driver, executor } = run;
  if (decision !== 'retry' && 'output' in decision === 'error' in decision) {
    throw new TypeError('Settle a call with either { output } or { error }.');
  }
  run.checkContracts();
  const call = callInDoubt(run, callId);
  if (!call) return;
  if (decision === 'retry') return driver.record({ type: 'retried', call: call.index });
  if ('error' in decision) return driver.end(call, failureOf(decision.error, executor.vault));

  const result = resultOf(registry.links.byName.get(call.tool.name)!, decision.output, false, executor.vault);
  if (result.error) throw new ToolError('invalid_output', `The call is not settled. ${result.error.message}`);
  driver.end(call, result);
}

/** The call of that id that waits for a decision, if any does. Throws if none has ever started. */
export function callInDoubt({ driver, journal, executor }: Run, callId: string): Call | undefined {
  // The ids that a host or a model gives may repeat.
  const started = journal.calls.filter((call) => call.id === callId && call.started);
  if (!started[0]) throw new Error(`No call "${executor.redactText(callId)}" of this run has started.`);
  return started.find((one) => !one.ending && driver.pathOf(one).isInDoubt && !driver.pathOf(one).isRunning);
}
