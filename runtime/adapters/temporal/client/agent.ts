import type { Client } from '@temporalio/client';
import { type Prompt, readPrompt, redactPrompt, textOfPrompt } from '../../../agent/input.js';
import type { InvokeOptions, OutputOption, Reply } from '../../../agent/options.js';
import { Output } from '../../../agent/output.js';
import { ModelError } from '../../../agent/reply.js';
import type { Answers } from '../../../host.js';
import { refuseOwnLock } from '../../../run/index.js';
import { AGENT_WORKFLOW, type AgentRequest } from '../protocol.js';
import { type ResumeOptions, type TemporalOptions, type TemporalRunOptions, TemporalRuns } from './runs.js';

/** Options of `TemporalAgent#invoke` and `start`. */
export interface TemporalInvokeOptions<Result = unknown>
  extends TemporalRunOptions, Pick<InvokeOptions<Result>, 'forceFinalTool' | 'output'> {}

/** Puts requests to the workers of an agent. It needs neither the tools' code nor the model. */
export class TemporalAgent extends TemporalRuns<Reply> {
  readonly #taskQueue: string;

  constructor(client: Client, options: TemporalOptions) {
    super(client, options);
    this.#taskQueue = options.taskQueue;
  }

  /** Starts an invocation and gives its id, without waiting for a worker. */
  async start(prompt: Prompt, options: TemporalInvokeOptions = {}): Promise<string> {
    const { privateData, output, forceFinalTool } = options;
    const messages = redactPrompt(await readPrompt(prompt), this.vault(privateData));
    const request: AgentRequest = {
      prompt: textOfPrompt(messages),
      messages: typeof prompt === 'string' ? undefined : messages,
      output: output && new Output(output).given,
      forceFinalTool,
    };
    return this.launch(AGENT_WORKFLOW, request, options);
  }

  /** Starts an invocation and waits until it has an answer or must pause. */
  async invoke<Result = unknown>(
    prompt: Prompt,
    options?: TemporalInvokeOptions<Result>,
  ): Promise<Reply<Result>> {
    refuseOwnLock([this.#taskQueue, options?.threadId]);
    return this.wait(await this.start(prompt, options), options);
  }

  /** Waits until an invocation ends or pauses. Throws if it is blocked. */
  override async wait<Result = unknown>(
    id: string,
    options: OutputOption<Result> = {},
  ): Promise<Reply<Result>> {
    return typed(await super.wait(id), options);
  }

  /** Answers by interrupt id, then waits. A bad answer throws and consumes nothing; a repeat runs nothing again. */
  override async resume<Result = unknown>(
    id: string,
    answers?: Answers,
    options: ResumeOptions & OutputOption<Result> = {},
  ): Promise<Reply<Result>> {
    return typed(await super.resume(id, answers, options), options);
  }
}

/** The workers checked the answer against the JSON Schema. Only the schema itself can decode and refine it. */
async function typed<Result>(reply: Reply, { output }: OutputOption<Result>): Promise<Reply<Result>> {
  if (!output || reply.status !== 'completed') return reply as Reply<Result>;
  const { value, complaint } = await new Output(output).read(reply.text);
  if (!complaint) return { ...reply, result: value as Result };
  const message = `The answer fits the JSON Schema of output, but not the schema itself. ${complaint}`;
  throw new ModelError(
    { message },
    { ...reply, status: 'failed', stopReason: 'model_error', result: undefined },
  );
}
