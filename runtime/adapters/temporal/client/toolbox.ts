import type { CallRequest, Outcome } from '../../../host.js';
import { RUN_WORKFLOW } from '../protocol.js';
import { sealCalls } from './requests.js';
import { type TemporalRunOptions, TemporalRuns } from './runs.js';

/** Runs calls on the workers of a toolbox. It needs none of the tools' code. */
export class TemporalToolbox extends TemporalRuns<Outcome> {
  /** Starts a run and gives its id, without waiting for a worker. */
  async start(calls: readonly CallRequest[], options: TemporalRunOptions = {}): Promise<string> {
    return this.launch(RUN_WORKFLOW, { calls: sealCalls(calls, this.vault(options.privateData)) }, options);
  }

  /** Starts a run and waits until it ends or pauses. */
  async run(calls: readonly CallRequest[], options?: TemporalRunOptions): Promise<Outcome> {
    return this.wait(await this.start(calls, options));
  }
}
