import type { Outcome } from '../../../host.js';
import type { RunInput } from '../protocol.js';
import { type Answers, Work } from './work.js';

/** One turn of calls. */
export class ToolRun extends Work<RunInput> {
  async start(signal: AbortSignal): Promise<Outcome> {
    const { calls } = this.input;
    const plan = await this.workers.call('plan', [calls]);
    this.open(plan);
    return this.turn(calls, plan, { signal });
  }

  resume(answers: Answers, signal: AbortSignal, answeredBy?: string): Promise<Outcome> {
    this.run!.driver.settings.answeredBy = answeredBy;
    return this.run!.resume(answers, signal);
  }
}
