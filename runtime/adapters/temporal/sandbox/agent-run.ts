import { ApplicationFailure } from '@temporalio/workflow';
import type { Planner } from '../../../agent/assignment.js';
import { Loop } from '../../../agent/loop.js';
import { usageOf } from '../../../agent/model/usage.js';
import type { Reply } from '../../../agent/options.js';
import { replyOf } from '../../../agent/reply.js';
import { writeRequest } from '../../../agent/state.js';
import type { Answers } from '../../../host.js';
import type { AgentInput, Brief } from '../protocol.js';
import { WorkflowRun } from './workflow-run.js';

/** An agent's own loop, with activities in place of its model and its toolbox. */
export class AgentRun extends WorkflowRun<AgentInput & { readonly threadId: string }> {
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
    writeRequest(this.open(brief.plan, true), brief.name, brief.prompt, forceFinalTool);
    this.#planner = this.#plannerOf(brief);
    return this.resume(undefined, signal, answeredBy);
  }

  resume(answers: Answers | undefined, signal: AbortSignal, answeredBy?: string): Promise<Reply> {
    const session = this.sessionFor!(answeredBy);
    const advance = async (): Promise<Reply> =>
      replyOf(
        session,
        await new Loop({ planner: this.#planner!, session, root: session, signal }).advance(answers),
      );
    const reply = this.#queue.then(() => session.hold(advance));
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  #plannerOf({ name, maxSteps, maxHistory, always, final, reevaluates }: Brief): Planner {
    const { workers } = this;
    return {
      name,
      options: { maxSteps, maxHistory },
      // The loop tells the final tool from the others by identity, which JSON does not keep.
      offer: () => ({
        always,
        final: always.find((entry) => entry.name === final?.name) ?? final,
        reevaluates,
      }),
      // The activity offers the tools, which keeps their schemas out of the history. It also does the retrying.
      ask: async ({ grants }, { step, prompt, toolChoice, signal }) =>
        (await workers.unlessStopped('model', [step, grants, { prompt, toolChoice }], {
          summary: name,
          signal,
        })) ?? {
          message: 'The run was aborted.',
          retryable: false,
        },
      turn: async (session, calls, options) => {
        const plan = await workers.unlessStopped('plan', [calls.map(({ tool, args }) => ({ tool, args }))]);
        if (plan) await this.turn(session, calls, plan, options);
      },
    };
  }
}
