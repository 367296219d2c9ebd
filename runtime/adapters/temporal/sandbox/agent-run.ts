import { ApplicationFailure } from '@temporalio/workflow';
import type { Assignment, Planner } from '../../../agent/assignment.js';
import { Loop } from '../../../agent/loop.js';
import { usageOf } from '../../../agent/model/usage.js';
import type { Reply } from '../../../agent/options.js';
import { replyOf } from '../../../agent/reply.js';
import { writeRequest } from '../../../agent/state.js';
import { type History, listOf, readHistory, writeExchange } from '../../../agent/thread.js';
import type { Answers } from '../../../host.js';
import { isReadOnly } from '../../../tool/registered-tool.js';
import type { AgentInput, Brief } from '../protocol.js';
import { ThreadTurn } from './thread-turn.js';
import { WorkflowRun } from './workflow-run.js';

/** An agent's own loop, with activities in place of its model and its toolbox. */
export class AgentRun extends WorkflowRun<
  AgentInput & { readonly threadId: string; readonly isUnnamed: boolean }
> {
  #planner: Planner | undefined;
  readonly #turn = new ThreadTurn(this.input.threadId, () => this.workers.isStopped);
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
    const job = { planner: this.#planner!, session, root: session, signal };
    const advance = async (): Promise<Reply> => replyOf(session, await new Loop(job).advance(answers));
    const reply = this.#queue.then(() =>
      session.hold(this.workers.isOld ? advance : () => this.#inTurn(job, advance)),
    );
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  /** A run that is blocked, like one that is paused, shows its thread what it has done and lets others go on. */
  async #inTurn(job: Assignment, advance: () => Promise<Reply>): Promise<Reply> {
    const { workers } = this;
    let isLeaving = false;
    const leave = async (): Promise<void> => {
      isLeaving = true;
      await writeExchange(job).finally(() => (isLeaving = false));
      if (workers.blocked !== undefined) await this.#turn.release();
    };
    await this.#turn.take();
    workers.onBlocked = () => {
      if (!isLeaving) void leave();
      return () => (workers.onBlocked ? this.#turn.take() : Promise.resolve());
    };
    try {
      return await advance();
    } finally {
      workers.onBlocked = undefined;
      await this.#turn.release();
    }
  }

  /** The thread's messages stay out of the workflow's history, as the workers add them to each request. */
  async #history(name: string, maxHistory?: number): Promise<History> {
    const { workers } = this;
    if (!workers.isOld)
      return { messages: [], callIds: [], handles: [], ...(await workers.unlessStopped('history', [])) };
    // 0.1.0 read the whole list in one activity, and let a call have the id of an earlier one.
    const { id, header, vault, threads } = this.sessionFor!();
    const whole = threads.readThread(this.input.threadId, listOf(name));
    const session = { id, header, vault, threads: { ...threads, readThread: () => whole } };
    return { ...(await readHistory(session, name, maxHistory)), callIds: [] };
  }

  #plannerOf({ name, maxSteps, maxHistory, always, final, reevaluates }: Brief): Planner {
    const { workers } = this;
    const planner: Planner = {
      name,
      history: () => this.#history(name, maxHistory),
      options: { maxSteps, maxHistory },
      // The loop tells the final tool from the others by identity, which JSON does not keep.
      offer: () => ({
        always,
        final: always.find((entry) => entry.name === final?.name) ?? final,
        reevaluates,
      }),
      // The activity offers the tools, which keeps their schemas out of the history. It also does the retrying.
      ask: async ({ grants }, { step, prompt, toolChoice, signal }) =>
        (await workers.unlessStopped('model', [step, grants, { prompt, toolChoice }, !workers.isOld], {
          summary: name,
          signal,
        })) ?? {
          message: 'The run was aborted.',
          retryable: false,
        },
      turn: async (session, calls, options) => {
        const plan = await workers.unlessStopped('plan', [calls.map(({ tool, args }) => ({ tool, args }))]);
        if (plan) await this.turn(session, calls, plan, options);
        // Nothing can read the journal of a workflow that has been terminated, so the thread hears of a write now.
        const hasWritten = session.lastTurn.some(
          ({ hasStarted, tool, graph }) => hasStarted && !isReadOnly(graph.entry(tool)!),
        );
        if (hasWritten && !session.open[0] && !workers.isOld)
          await writeExchange({ planner, session, root: session });
      },
    };
    return planner;
  }
}
