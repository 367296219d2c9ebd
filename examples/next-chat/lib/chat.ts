import 'server-only';
import type { InferUITools, UIMessage } from 'ai';
import type { Interrupt } from 'toolwright';
import { type AiTools, reasonForUser } from 'toolwright/ai';
import { currentUser } from './users';

export type ChatMessage = UIMessage<
  unknown,
  { approval: Interrupt },
  InferUITools<AiTools> & { question: { input: Interrupt; output: unknown } }
>;

/** Gives a request's messages, user and thread, or the response that refuses it. */
export async function readChat(request: Request) {
  const body = (await request.json()) as { id: string; user: string; messages: ChatMessage[] };
  const user = await currentUser();
  // Tabs share their cookies, so the signed-in user may no longer be the one whom the page shows.
  if (!user || user !== body.user)
    return new Response(`${body.user} is no longer signed in. Reload the page.`, { status: 401 });
  // An approval holds only in its thread, so nobody can answer what another user was asked.
  return { messages: body.messages, threadId: JSON.stringify([user, body.id]), locals: { user } };
}

/** Gives the reason that the page shows for a failure. */
export function onError(error: unknown) {
  const reason = reasonForUser(error);
  if (reason) return reason;
  console.error(error);
  return 'Something went wrong on our side.';
}
