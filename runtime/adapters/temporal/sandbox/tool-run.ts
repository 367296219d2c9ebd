import { callError } from '../../../errors.js';
import type { Answers, CallOutcome, Outcome } from '../../../host.js';
import type { RunRequest, WireCall } from '../protocol.js';
import { WorkflowRun } from './workflow-run.js';

/** One turn of calls. */
export class ToolRun extends WorkflowRun<RunRequest> {
  async start(signal: AbortSignal): Promise<Outcome> {
    const request = await this.request();
    const calls = request?.calls ?? [];
    const plan = request && (await this.workers.unlessStopped('plan', [calls]));
    if (!plan) return { id: this.id, status: 'failed', calls: calls.map(abortedCall), interrupts: [] };
    return this.turn(this.open(plan), calls, plan, { signal });
  }

  resume(answers: Answers | undefined, signal: AbortSignal, answeredBy?: string): Promise<Outcome> {
    return this.sessionFor!(answeredBy).resume(answers, signal);
  }
}

function abortedCall(
  { id, tool, args = {} }: WireCall,
  index: number,
  calls: readonly WireCall[],
): CallOutcome {
  const ordinal = calls.slice(0, index + 1).filter((call) => call.tool === tool).length;
  const error = callError('aborted', `${tool} was aborted before it ran.`);
  return { id: id ?? `${tool}#${ordinal}`, tool, args: args as CallOutcome['args'], status: 'error', error };
}
