import type { InvokeOptions, Reply } from '../../../agent/options.js';
import { AGENT_WORKFLOW } from '../protocol.js';
import { type TemporalRunOptions, TemporalRuns } from './runs.js';

/** Options of `TemporalAgent#invoke` and `start`. */
export interface TemporalInvokeOptions extends TemporalRunOptions, Pick<InvokeOptions, 'forceFinalTool'> {}

/** Puts requests to the workers of an agent. It needs neither the tools' code nor the model. */
export class TemporalAgent extends TemporalRuns<Reply> {
  /** Starts an invocation and gives its id, without waiting for a worker. */
  async start(prompt: string, options: TemporalInvokeOptions = {}): Promise<string> {
    if (typeof prompt !== 'string' || !prompt.trim()) throw new TypeError('The prompt must be some text.');
    const { privateData, forceFinalTool } = options;
    return this.launch(
      AGENT_WORKFLOW,
      { prompt: this.vault(privateData).redactText(prompt), forceFinalTool },
      options,
    );
  }

  /** Starts an invocation and waits until it has an answer or must pause. */
  async invoke(prompt: string, options?: TemporalInvokeOptions): Promise<Reply> {
    return this.wait(await this.start(prompt, options));
  }
}
