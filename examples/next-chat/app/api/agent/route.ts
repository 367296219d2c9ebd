import { createUIMessageStreamResponse, type UIMessage } from 'ai';
import { streamChat } from 'toolwright/ai';
import { createAgent } from '@/lib/agent';
import { currentUser } from '@/lib/users';

export async function POST(request: Request) {
  const user = await currentUser();
  if (!user) return new Response('Sign in first.', { status: 401 });
  const { id, messages } = (await request.json()) as { id: string; messages: UIMessage[] };
  // With the user in the thread's id, nobody can answer what another user was asked.
  const stream = streamChat(createAgent(), messages, { threadId: `${user}/${id}` });
  return createUIMessageStreamResponse({ stream });
}
