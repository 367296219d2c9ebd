// What a host passes to an agent and gets back.

import type { StopReason, Usage } from '../agent-events.js';
import type { Outcome, RunOptions, ToolEvent } from '../host.js';
import type { OfferOption } from '../run/index.js';
import type { Target } from '../schema/dialects/index.js';
import type { ToolboxOptions } from '../toolbox-options.js';
import type { LanguageModel, MediaPart, Message, ModelSettings } from './model/protocol.js';
import type { OutputSchema } from './output.js';

/** Options of an `Agent`. */
export interface AgentOptions extends ToolboxOptions, OfferOption {
  /** Names it in events, in threads, and as a swarm's tool. Defaults to `agent`. */
  readonly name?: string;
  readonly model: LanguageModel;
  /** The system prompt. */
  readonly instructions?: string;
  /** What a swarm's model is told of it. */
  readonly description?: string;
  /** How often one invocation may ask the model. Defaults to 20. */
  readonly maxSteps?: number;
  /** How often a failed request to the model is repeated. Defaults to 2. */
  readonly maxRetries?: number;
  /** How many of a thread's earlier invocations the model is shown. Defaults to all. */
  readonly maxHistory?: number;
  readonly modelSettings?: ModelSettings;
  /** The provider whose schema rules to follow. Defaults to that of the model's provider. */
  readonly dialect?: Target | 'none';
  /** Is called before each request to the model, and may change that request. */
  readonly beforeStep?: (step: StepInfo) => StepChanges | undefined | Promise<StepChanges | undefined>;
}

/** What `beforeStep` is told. */
export interface StepInfo {
  /** From 1, within the invocation. */
  readonly step: number;
  /** The thread's and the invocation's, without the instructions. */
  readonly messages: readonly Message[];
  /** Of the invocation so far. */
  readonly usage: Usage;
  readonly locals: unknown;
}

/** One of the messages that `beforeStep` was given, or some text of its own. */
export type StepMessage = Message | { readonly role: 'user' | 'assistant'; readonly content: string };

/** What `beforeStep` may change. Each change holds for that step alone. */
export interface StepChanges {
  readonly model?: LanguageModel;
  readonly instructions?: string;
  /** The names of the tools to give the model. A call of any other is refused. */
  readonly tools?: readonly string[];
  /** Are sent in place of the conversation, which the thread keeps as it is. */
  readonly messages?: readonly StepMessage[];
  /** Ends the invocation as `completed`, without asking the model. */
  readonly stop?: boolean;
}

export interface OutputOption<Result = unknown> {
  /** The answer must be JSON that fits this, and is then the `result`. Give it again to resume in another process. */
  readonly output?: OutputSchema<Result>;
}

/** Options of `invoke` and `stream`. */
export interface InvokeOptions<Result = unknown> extends RunOptions, OutputOption<Result> {
  /** The model must end with the `finalTool`. */
  readonly forceFinalTool?: boolean;
}

/** What became of an invocation. `calls` has those of every step. */
export interface Reply<Result = unknown> extends Outcome {
  /** `completed` means that the agent finished, even if some calls failed on the way. */
  readonly status: Outcome['status'];
  /** What the model said in its last step. */
  readonly text: string;
  /** The images and other files that the model made, if any. */
  readonly files?: readonly MediaPart[];
  /** The output of the `finalTool`, or the answer that fits `output`. */
  readonly result: Result | undefined;
  /** Of every step so far, those of other agents that worked for it included. */
  readonly usage: Usage;
  readonly threadId: string;
  readonly stopReason: StopReason;
}

/** A piece of what a model says. */
export interface TextDelta {
  readonly type: 'text_delta';
  readonly agent: string;
  readonly text: string;
}

/** What `stream` yields. The last is the reply. */
export type StreamEvent<Result = unknown> =
  ToolEvent | TextDelta | { readonly type: 'reply'; readonly reply: Reply<Result> };
