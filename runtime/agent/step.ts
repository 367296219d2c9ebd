import type { NamedRequest } from '../call/planning.js';
import type { TurnOptions } from '../call/run.js';
import { clip } from '../graph/verdict.js';
import type { Failure } from './model/failure.js';
import type { ModelRequest, ModelResponse } from './model/protocol.js';
import { requestStep } from './model/request.js';
import { addUsage, usageOf } from './model/usage.js';
import type { TextDelta } from './options.js';
import type { Profile } from './profile.js';
import { type LoopRun, read, write } from './state.js';
import { TextRedactor } from './text-redactor.js';

/** As much of an agent as its loop uses. */
export interface Planner extends Pick<Profile, 'name' | 'options' | 'model' | 'canForceTools' | 'offer'> {
  readonly members?: Profile['members'];
  readonly engine: {
    turn(run: LoopRun, calls: readonly NamedRequest[], options: TurnOptions): Promise<unknown>;
  };
}

/** One agent at work on one run, from an invoke or a resume until it stops. */
export interface Assignment {
  readonly profile: Planner;
  /** What its messages are kept under in the thread, if another in the team has its name too. */
  readonly alias?: string;
  readonly run: LoopRun;
  /** The outermost run, which is charged for tokens. */
  readonly root: LoopRun;
  readonly signal?: AbortSignal;
  readonly parent?: { readonly runId: string; readonly callId: string };
  /** Makes its requests streaming ones. */
  readonly onText?: (delta: TextDelta) => void;
}

/** Asks the model once, with the events and the usage that go with that. A failure comes back redacted. */
export async function askModel(
  { profile, run, root, signal, onText }: Assignment,
  step: number,
  request: ModelRequest,
): Promise<ModelResponse | Failure> {
  const { name: agent, model, options } = profile;
  const { provider, modelId } = model;
  const { driver, executor } = run;
  const about = { runId: run.id, agent, step, provider, modelId };
  const describe = ({ statusCode, message }: Failure): string =>
    `The model ${modelId} of ${agent} failed${statusCode ? ` with HTTP ${statusCode}` : ''}: ` +
    clip(executor.redactText(message), 2000);

  // A member's description is written at run time, as instructions are, so it may hold a private value.
  const tools = profile.members?.size
    ? request.tools?.map((tool) => ({ ...tool, description: executor.redactText(tool.description) }))
    : request.tools;

  driver.emit(() => ({ type: 'model_start', ...about }));
  const redactor =
    onText && new TextRedactor(executor.vault, (text) => onText({ type: 'text_delta', agent, text }));
  const response = await requestStep(
    model,
    { ...options.modelSettings, ...request, ...(tools && { tools }), abortSignal: signal },
    {
      maxRetries: options.maxRetries ?? 2,
      onText: redactor && ((delta) => redactor.push(delta)),
      onRetry: (failure, attempt, delayMs) =>
        driver.emit(() => ({ type: 'model_retry', ...about, attempt, delayMs, error: describe(failure) })),
    },
  );
  if (!('content' in response)) {
    const error = describe(response);
    driver.emit(() => ({ type: 'model_end', ...about, usage: usageOf(), finishReason: 'error', error }));
    return { ...response, message: error };
  }
  redactor?.end();
  const usage = usageOf(response.usage);
  write(root, 'usage', addUsage(read(root, 'usage') ?? usageOf(), usage));
  driver.emit(() => ({ type: 'model_end', ...about, usage, finishReason: response.finishReason.unified }));
  return response;
}
