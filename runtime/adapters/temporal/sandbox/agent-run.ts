import { ApplicationFailure } from '@temporalio/workflow';
import { Loop } from '../../../agent/loop.js';
import type { ModelRequest } from '../../../agent/model/protocol.js';
import { replyOf } from '../../../agent/reply.js';
import { read, writeRequest } from '../../../agent/state.js';
import type { Assignment } from '../../../agent/step.js';
import type { NamedRequest } from '../../../call/planning.js';
import type { TurnOptions } from '../../../call/run.js';
import type { Outcome } from '../../../host.js';
import type { AgentInput, Brief } from '../protocol.js';
import { type Answers, Work } from './work.js';

/** An agent's own loop, with activities in place of its model and its toolbox. */
export class AgentRun extends Work<AgentInput> {
  #job: Assignment | undefined;
  /** Resumes wait for the loop to stop, or each would ask the model. */
  #queue: Promise<unknown> = Promise.resolve();

  async start(signal: AbortSignal): Promise<Outcome> {
    const { prompt, forceFinalTool = false } = this.input;
    const brief = await this.workers.call('brief', [prompt, this.grants]);
    if (forceFinalTool && !brief.final) {
      throw ApplicationFailure.nonRetryable(
        `forceFinalTool needs a finalTool, and ${brief.name} has none that is granted.`,
      );
    }
    const run = this.open(brief.plan, true);
    this.#job = { profile: this.#profileOf(brief), run, root: run, signal } as unknown as Assignment;
    writeRequest(this.#job.run, brief.prompt, forceFinalTool);
    return this.resume(undefined, signal, this.input.answeredBy);
  }

  resume(answers: Answers | undefined, _signal: AbortSignal, answeredBy?: string): Promise<Outcome> {
    const job = this.#job!;
    const advance = async (): Promise<Outcome> => {
      job.run.driver.settings.answeredBy = answeredBy;
      return replyOf(job.run, await new Loop(job).advance(answers));
    };
    const reply = this.#queue.then(() => job.run.hold(advance));
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  #profileOf({
    name,
    maxSteps,
    maxHistory,
    canForceTools,
    hasTools,
    always,
    final,
    reevaluates,
  }: Brief): object {
    const offer = { tools: hasTools ? [{}] : [], always, final, reevaluates };
    // The loop tells the final tool from the others by identity, which JSON does not keep.
    offer.final = always.find((entry) => entry.name === final?.name) ?? final;
    return {
      name,
      canForceTools,
      // The activity retries, and blocks the run if that does not help.
      options: { maxSteps, maxHistory, maxRetries: 0 },
      offer: () => offer,
      model: {
        doGenerate: ({ prompt, toolChoice, abortSignal: signal }: ModelRequest) => {
          const { run } = this.#job!;
          const step = (read(run, 'progress')?.steps ?? 0) + 1;
          const { grants } = run.driver.settings;
          return this.workers.call('model', [step, grants, { prompt, toolChoice }], {
            summary: name,
            signal,
          });
        },
      },
      engine: {
        turn: (_run: unknown, calls: NamedRequest[], options: TurnOptions) => this.#plan(calls, options),
      },
    };
  }

  async #plan(calls: readonly NamedRequest[], options: TurnOptions): Promise<void> {
    const requests = calls.map(({ tool, args }) => ({ tool, args }));
    const plan = await this.workers.call('plan', [requests]).catch((thrown: unknown) => {
      if (!this.workers.isStopped) throw thrown;
    });
    if (plan) await this.turn(calls, plan, options);
  }
}
