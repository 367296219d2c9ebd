import { patched } from '@temporalio/workflow';
import { checkEnding } from '../../../agent/duties.js';
import { hasOpaqueData, mapParts } from '../../../agent/input.js';
import { type Assignment, Loop, type Planner } from '../../../agent/loop.js';
import type { Reply } from '../../../agent/options.js';
import type { Answer } from '../../../agent/output.js';
import { replyOf } from '../../../agent/reply.js';
import { read, usageOf, writeRequest } from '../../../agent/state.js';
import { type History, listOf, readHistory, writeExchange } from '../../../agent/thread.js';
import type { Answers } from '../../../host.js';
import { type Job, lastTurnOf } from '../../../run/index.js';
import type { Fields } from '../../../schema/kinds.js';
import { isReadOnly } from '../../../tool/registered-tool.js';
import { bytesOf } from '../pieces.js';
import type { AgentRequest, Brief, Plan, SharedWrite } from '../protocol.js';
import { ThreadLock } from './thread-lock.js';
import { WorkflowRun } from './workflow-run.js';

/** An agent's own loop, with activities in place of its model and its toolbox. */
export class AgentRun extends WorkflowRun<AgentRequest> {
  #planner: Planner | undefined;
  #output: Assignment['output'];
  /** The size of the conversation, for which the history must keep room: the thread gets it at the end. */
  #bytes = 0;
  #lock!: ThreadLock;
  /** The thread hears of a turn's writes before they start. Earlier runs told it afterwards, and must replay so. */
  readonly #sharesFirst = this.workers.journalVersion >= 3 && patched('share-before-writes');
  /** Settles when the thread has been told of the current turn. */
  #shared: Promise<void> | undefined;
  /** The writes of `#shareEarly` go one at a time, and those that are due meanwhile become one. */
  #sharing = Promise.resolve();
  #isShareDue = false;
  /** Resumes wait for the loop to stop, or each would ask the model. */
  #queue: Promise<unknown> = Promise.resolve();

  async start(signal: AbortSignal): Promise<Reply> {
    const threadId = this.input.threadId!;
    const request = await this.request();
    const brief = request && (await this.#brief(request));
    if (!brief) {
      const nothing = { calls: [], interrupts: [], text: '', result: undefined, usage: usageOf() };
      return { id: this.id, status: 'failed', ...nothing, threadId, stopReason: 'aborted' };
    }
    const { output, forceFinalTool = false } = request;
    checkEnding(brief.name, !!brief.final, { output, forceFinalTool });
    writeRequest(this.open(brief.plan, true), brief.name, { ...brief, forceFinalTool });
    const readAnswer = async (text: string): Promise<Answer> =>
      (await this.workers.unlessStopped('readOutput', [output!, text])) ?? {
        complaint: 'The run was aborted.',
      };
    this.#output = output && { jsonSchema: output, read: readAnswer };
    this.#lock = new ThreadLock(brief.taskQueue, threadId, () => this.workers.isStopped);
    this.#planner = this.#plannerOf(brief);
    this.agent = brief.name;
    if (this.#sharesFirst) this.executor.share = (job) => this.#share(job, brief.plan);
    else if (this.workers.journalVersion >= 3)
      this.listeners.push((event) => event.type === 'call_end' && this.#shareEarly(event.tool));
    return this.resume(undefined, signal, this.input.answeredBy);
  }

  resume(answers: Answers | undefined, signal: AbortSignal, answeredBy?: string): Promise<Reply> {
    const session = this.sessionFor!(answeredBy);
    const job = { planner: this.#planner!, session, root: session, output: this.#output, signal };
    const advance = async (): Promise<Reply> => {
      this.#shared = undefined;
      const stop = await new Loop(job).advance(answers);
      return { ...replyOf(session, stop), ...(stop.failure && { failure: stop.failure.message }) };
    };
    const reply = this.#queue.then(() =>
      session.hold(this.workers.isOld ? advance : () => this.#inLock(job, advance)),
    );
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  /** Once for each turn and resume, as the thread then shows all of the turn's calls. */
  async #share({ callId }: Job, { deletion }: Plan): Promise<SharedWrite> {
    const session = this.sessionFor!();
    await (this.#shared ??= writeExchange({ planner: this.#planner!, session, root: session }));
    return { deletion, edited: session.open.find(({ id }) => id === callId)?.edited };
  }

  /** How earlier runs showed a write that ended while other calls of its turn were open. */
  #shareEarly(tool: string): void {
    const session = this.sessionFor!();
    const [other] = session.open;
    const entry = other?.graph.entry(tool);
    if (!entry || isReadOnly(entry) || this.#isShareDue) return;
    this.#isShareDue = true;
    this.#sharing = this.#sharing
      .then(async () => {
        this.#isShareDue = false;
        if (session.open[0]) await writeExchange({ planner: this.#planner!, session, root: session });
      })
      // The end of the turn writes to the thread again, and reports what fails.
      .catch(() => undefined);
  }

  /** The workers redact the prompt too. An image's bytes are not sent, so only the client searches those. */
  async #brief({ prompt, messages }: AgentRequest): Promise<Brief | undefined> {
    if (!messages) return this.workers.unlessStopped('brief', [prompt, this.grants]);
    const bytes: string[] = [];
    const light = mapParts(messages, (part) => {
      if (!hasOpaqueData(part)) return part;
      bytes.push(part.data);
      return { ...part, data: '' };
    });
    const brief = await this.workers.unlessStopped('brief', [prompt, this.grants, light]);
    if (!brief) return undefined;
    const whole = mapParts(brief.messages!, (part) =>
      hasOpaqueData(part) ? { ...part, data: bytes.shift()! } : part,
    );
    return { ...brief, messages: whole };
  }

  /** A run that is blocked, like one that is paused, shows its thread what it has done and lets others go on. */
  async #inLock(job: Assignment, advance: () => Promise<Reply>): Promise<Reply> {
    const { workers } = this;
    let isLeaving = false;
    const leave = async (): Promise<void> => {
      isLeaving = true;
      await writeExchange(job).finally(() => (isLeaving = false));
      if (workers.blocked !== undefined) await this.#lock.release();
    };
    await this.#lock.take();
    workers.onBlocked = () => {
      if (!isLeaving) void leave();
      return () => (workers.onBlocked ? this.#lock.take() : Promise.resolve());
    };
    try {
      return await advance();
    } finally {
      workers.onBlocked = undefined;
      if (this.listeners[0]) await this.#sharing;
      await this.#lock.release();
    }
  }

  /** The thread's messages stay out of the workflow's history, as the workers add them to each request. */
  async #history(name: string, maxHistory?: number): Promise<History> {
    const { workers } = this;
    if (!workers.isOld)
      return { past: [], callIds: [], handles: [], ...(await workers.unlessStopped('history', [])) };
    // 0.1.0 read the whole list in one activity, and let a call have the id of an earlier one.
    const { id, header, vault, threads } = this.sessionFor!();
    const whole = threads.readThread(this.input.threadId!, listOf(name));
    const session = { id, header, vault, threads: { ...threads, readThread: () => whole } };
    return { ...(await readHistory(session, name, maxHistory)), callIds: [] };
  }

  #plannerOf({ name, maxSteps, maxHistory, always, final, reevaluates }: Brief): Planner {
    const { workers } = this;
    const planner: Planner = {
      name,
      history: () => this.#history(name, maxHistory),
      sharesWhole: workers.journalVersion < 3,
      options: { maxSteps, maxHistory },
      // The loop tells the final tool from the others by identity, which JSON does not keep.
      offer: () => ({
        always,
        final: always.find((entry) => entry.name === final?.name) ?? final,
        reevaluates,
      }),
      // The activity offers the tools, which keeps their schemas out of the history. It also does the retrying.
      ask: async (
        session,
        { step, past, prompt: own, toolChoice, schema: output, usage, signal, onRefusal },
      ) => {
        const prompt = [...past.flatMap(({ messages }) => messages), ...own];
        const bytes = bytesOf(JSON.stringify(prompt));
        workers.room.promised += bytes - this.#bytes;
        this.#bytes = bytes;
        const request = {
          prompt,
          toolChoice,
          output: output as Fields | undefined,
          usage,
          omits: read(session, 'omits'),
        };
        const attempt = { summary: name, signal, onRefusal };
        const addsHistory = !workers.isOld;
        const response = await workers.unlessStopped(
          'model',
          [step, session.grants, request, addsHistory],
          attempt,
        );
        const advice = 'Its thread has all that it did: invoke the agent on that thread to go on.';
        return response ?? { message: `${workers.room.reason} ${advice}`, retryable: false };
      },
      turn: async (session, calls, options) => {
        const plan = await workers.unlessStopped('plan', [calls.map(({ tool, args }) => ({ tool, args }))]);
        this.#shared = undefined;
        if (plan) await this.turn(session, calls, plan, options);
        if (this.#sharesFirst) return;
        const hasWritten = lastTurnOf(session).some(
          ({ hasStarted, tool, graph }) => hasStarted && !isReadOnly(graph.entry(tool)!),
        );
        if (hasWritten && !session.open[0] && !workers.isOld)
          await writeExchange({ planner, session, root: session });
      },
    };
    return planner;
  }
}
