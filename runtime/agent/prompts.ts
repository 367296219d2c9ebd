// What an agent that works for another is asked.

import type { LocalRun } from '../call/engine.js';
import type { Delegation } from '../call/run-context.js';
import { placeholder } from '../call/secrets.js';
import { read } from './state.js';

/** Starts the `arg` of an edge that only orders members. */
export const UNLABELLED = '~';

/** A call that the host made itself has no request, so the call stands in for one. */
export function requestOf(run: LocalRun, { job }: Delegation): string {
  return read(run, 'request')?.prompt ?? `${job.tool} ${JSON.stringify(job.args.json)}`;
}

/** The swarm's request, what its model adds, and each injected value as JSON under its label. */
export function memberPrompt(delegation: Delegation, run: LocalRun): string {
  const { args, injected, tool } = delegation.job;
  const { prompt } = args.json as { prompt?: string };
  const { dependencies } = run.driver.graph.entry(tool)!;
  const context = dependencies.flatMap((edge) => {
    if (!('arg' in edge) || edge.arg.startsWith(UNLABELLED)) return [];
    const sealed = injected.find(([arg]) => arg === edge.arg)?.[1];
    const value = edge.kind === 'privateData' ? placeholder(edge.key) : (sealed?.json ?? null);
    return `${edge.arg}: ${JSON.stringify(value)}`;
  });
  const request = read(run, 'request')?.prompt;
  return (
    [
      request,
      prompt && request ? `Your part: ${prompt}` : prompt,
      context[0] && `Context:\n${context.join('\n')}`,
    ]
      .filter(Boolean)
      .join('\n\n') || requestOf(run, delegation)
  );
}
