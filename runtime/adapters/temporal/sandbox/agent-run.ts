import { ApplicationFailure } from '@temporalio/workflow';
import { Loop } from '../../../agent/loop.js';
import type { CallableModel, FunctionTool } from '../../../agent/model/protocol.js';
import { usageOf } from '../../../agent/model/usage.js';
import type { Reply } from '../../../agent/options.js';
import { replyOf } from '../../../agent/reply.js';
import { read, writeRequest } from '../../../agent/state.js';
import type { Planner } from '../../../agent/step.js';
import type { AgentInput, Brief } from '../protocol.js';
import { type Answers, Work } from './work.js';

/** Tells the loop that there are tools. The activity offers the real ones, which keeps their schemas out of the history. */
const SOME_TOOL: FunctionTool = {
  type: 'function',
  name: '',
  description: '',
  inputSchema: {},
  strict: false,
};

/** An agent's own loop, with activities in place of its model and its toolbox. */
export class AgentRun extends Work<AgentInput & { readonly threadId: string }> {
  #planner: Planner | undefined;
  /** Resumes wait for the loop to stop, or each would ask the model. */
  #queue: Promise<unknown> = Promise.resolve();

  async start(signal: AbortSignal): Promise<Reply> {
    const { prompt, threadId, answeredBy, forceFinalTool = false } = this.input;
    const brief = await this.workers.unlessStopped('brief', [prompt, this.grants]);
    if (!brief) {
      const nothing = { calls: [], interrupts: [], text: '', result: undefined, usage: usageOf() };
      return { id: this.id, status: 'failed', ...nothing, threadId, stopReason: 'aborted' };
    }
    if (forceFinalTool && !brief.final) {
      throw ApplicationFailure.nonRetryable(
        `forceFinalTool needs a finalTool, and ${brief.name} has none that is granted.`,
      );
    }
    writeRequest(this.open(brief.plan, true), brief.prompt, forceFinalTool);
    this.#planner = this.#plannerOf(brief);
    return this.resume(undefined, signal, answeredBy);
  }

  resume(answers: Answers | undefined, signal: AbortSignal, answeredBy?: string): Promise<Reply> {
    const run = this.run!;
    const advance = async (): Promise<Reply> => {
      run.driver.settings.answeredBy = answeredBy;
      return replyOf(
        run,
        await new Loop({ profile: this.#planner!, run, root: run, signal }).advance(answers),
      );
    };
    const reply = this.#queue.then(() => run.hold(advance));
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  #plannerOf({
    name,
    maxSteps,
    maxHistory,
    canForceTools,
    hasTools,
    always,
    final,
    reevaluates,
  }: Brief): Planner {
    return {
      name,
      canForceTools,
      // The activity retries, and blocks the run if that does not help.
      options: { maxSteps, maxHistory, maxRetries: 0 },
      model: this.#modelOf(name),
      offer: () => ({
        tools: hasTools ? [SOME_TOOL] : [],
        always,
        // The loop tells it from the others by identity, which JSON does not keep.
        final: always.find((entry) => entry.name === final?.name) ?? final,
        reevaluates,
      }),
      engine: {
        turn: async (_run, calls, options) => {
          const plan = await this.workers.unlessStopped('plan', [
            calls.map(({ tool, args }) => ({ tool, args })),
          ]);
          if (plan) await this.turn(calls, plan, options);
        },
      },
    };
  }

  #modelOf(name: string): CallableModel {
    const run = this.run!;
    return {
      specificationVersion: 'v4',
      provider: 'temporal',
      modelId: name,
      doGenerate: ({ prompt, toolChoice, abortSignal: signal }) => {
        const step = (read(run, 'progress')?.steps ?? 0) + 1;
        const { grants } = run.driver.settings;
        return this.workers.call('model', [step, grants, { prompt, toolChoice }], { summary: name, signal });
      },
      doStream: () => Promise.reject(new Error('A workflow cannot stream.')),
    };
  }
}
