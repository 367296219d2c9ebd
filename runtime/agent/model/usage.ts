import type { Usage } from '../../agent-events.js';
import type { Finish } from './protocol.js';

export function usageOf(counts?: Finish['usage']): Usage {
  const inputTokens = counts?.inputTokens?.total ?? 0;
  const outputTokens = counts?.outputTokens?.total ?? 0;
  return {
    inputTokens,
    outputTokens,
    totalTokens: inputTokens + outputTokens,
    cachedInputTokens: counts?.inputTokens?.cacheRead ?? 0,
    reasoningTokens: counts?.outputTokens?.reasoning ?? 0,
  };
}

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...a };
  for (const key in b) sum[key as keyof Usage] += b[key as keyof Usage];
  return sum;
}
