// What an agent adds to a toolbox's events.

/** Tokens, as the providers count them. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly totalTokens: number;
  /** The part of `inputTokens` that was read from a prompt cache. */
  readonly cachedInputTokens: number;
  /** The part of `outputTokens` that was spent on reasoning. */
  readonly reasoningTokens: number;
}

/** Why a model ended one step. */
export type FinishReason = 'stop' | 'length' | 'content-filter' | 'tool-calls' | 'error' | 'other';

/** Why an agent stopped. */
export type StopReason =
  | 'answer'
  | 'final_tool'
  | 'stopped'
  | 'paused'
  | 'max_steps'
  | 'aborted'
  | 'length'
  | 'content_filter'
  | 'outcome_unknown'
  | 'model_error';

interface RunEvent {
  readonly runId: string;
  readonly agent: string;
}

interface StepEvent extends RunEvent {
  /** From 1, within its run. */
  readonly step: number;
  readonly provider: string;
  readonly modelId: string;
}

/** Each start has one end. A resume is a new `agent_start` with the same `runId`. */
export type AgentEvent =
  | (RunEvent & {
      readonly type: 'agent_start';
      readonly threadId: string | undefined;
      /** The call that it works for, if it is a swarm's member or a tool's dependency. */
      readonly parent?: { readonly runId: string; readonly callId: string };
    })
  /** Without `stopReason` it threw, as when the store fails. */
  | (RunEvent & { readonly type: 'agent_end'; readonly stopReason?: StopReason })
  | (StepEvent & { readonly type: 'model_start' })
  | (StepEvent & {
      readonly type: 'model_retry';
      /** The attempt that failed, from 1. */
      readonly attempt: number;
      readonly delayMs: number;
      readonly error: string;
    })
  | (StepEvent & {
      readonly type: 'model_end';
      readonly usage: Usage;
      readonly finishReason: FinishReason;
      readonly error?: string;
    });
