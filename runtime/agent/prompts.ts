// What an agent that works for another is asked.

import type { ManifestTool } from '../manifest.js';
import type { Job, Session } from '../run/index.js';
import { placeholder } from '../secrets/finder.js';
import { UNLABELLED } from '../tool/graph.js';
import type { Message } from './model/protocol.js';
import { read } from './state.js';
import { Transcript } from './transcript.js';

/** A call that the host made itself has no request, so the call stands in for one. */
export function requestOf(session: Session, job: Job): string {
  return read(session, 'request')?.prompt || `${job.tool} ${JSON.stringify(job.args.json)}`;
}

/** An inner agent's first message, with the images and files of the outermost request. Nothing if it had none. */
export function withAttachments(text: string, root: Session): Message[] | undefined {
  const attachments = new Transcript(root).messages.flatMap(({ role, content }) =>
    role === 'user' ? content.filter(({ type }) => type === 'media') : [],
  );
  return attachments[0] && [{ role: 'user', content: [{ type: 'text', text }, ...attachments] }];
}

/** The swarm's request, what its model adds, and each injected value as JSON under its label. */
export function memberPrompt(session: Session, job: Job, { dependencies }: ManifestTool): string {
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
