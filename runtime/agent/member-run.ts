// Which run a swarm's call of a member has, and what that run is asked.

import type { ManifestTool } from '../manifest.js';
import type { Delegation, Job, Session } from '../run/index.js';
import { placeholder } from '../secrets/finder.js';
import { UNLABELLED } from '../tool/inputs.js';
import { requestOf } from './prompts.js';
import { read, write } from './state.js';

/**
 * `first` is the key of the member's first run, which every `dependsOnAgent` shares. A call has a run of its own,
 * unless it is the first to ask just what that run was asked.
 */
export function memberKey(first: string, { call, job }: Delegation, session: Session, root: Session): string {
  const known = read(session, `member:${call}`);
  if (known) return known;
  const { graph, rank } = session.call(call);
  const prompt = memberPrompt(session, job, graph.entry(job.tool)!);
  let key = first;
  if (read(root, `prompt:${first}`) !== prompt || rank !== 1) {
    for (let count = 2; read(root, `prompt:${key}`) !== undefined; count++) key = `${first}#${count}`;
    write(root, `prompt:${key}`, prompt);
  }
  write(session, `member:${call}`, key);
  return key;
}

/** The swarm's request, what its model adds, and each injected value as JSON under its label. */
function memberPrompt(session: Session, job: Job, { dependencies }: ManifestTool): string {
  const { args, injected } = job;
  const { prompt } = args.json as { prompt?: string };
  const context = dependencies.flatMap((edge) => {
    if (!('arg' in edge) || edge.arg.startsWith(UNLABELLED)) return [];
    const sealed = injected.find(([arg]) => arg === edge.arg)?.[1];
    const value = edge.kind === 'privateData' ? placeholder(edge.key) : (sealed?.json ?? null);
    return `${edge.arg}: ${JSON.stringify(value)}`;
  });
  const request = read(session, 'request')?.prompt;
  return (
    [
      request,
      prompt && request ? `Your part: ${prompt}` : prompt,
      context[0] && `Context:\n${context.join('\n')}`,
    ]
      .filter(Boolean)
      .join('\n\n') || requestOf(session, job)
  );
}
