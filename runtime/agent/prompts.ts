// What an agent that works for another is asked.

import type { Job, Session } from '../run/index.js';
import type { Message } from './model/protocol.js';
import { read } from './state.js';
import { Transcript } from './transcript.js';

/** The user's request, for an inner agent. If the host made the call itself there is none, so the call is described. */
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
