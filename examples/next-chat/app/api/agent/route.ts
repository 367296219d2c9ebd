import { createUIMessageStreamResponse } from 'ai';
import { Agent, memoryStore } from 'toolwright';
import { streamChat } from 'toolwright/ai';
import { onError, readChat } from '@/lib/chat';
import { createModel } from '@/lib/model';
import { lookupOrder, returnOrder } from '@/lib/tools';

/** It holds the conversations and what they wait for. With `sqliteStore` they would outlast a restart. */
const store = memoryStore();

export async function POST(request: Request) {
  const chat = await readChat(request);
  if (chat instanceof Response) return chat;
  const { messages, threadId, locals } = chat;
  // Each request has an agent of its own only because a scripted model plays its turns once.
  const agent = new Agent({ model: createModel(), tools: [lookupOrder, returnOrder], store });
  const stream = streamChat(agent, messages, { threadId, locals, onError });
  return createUIMessageStreamResponse({ stream });
}
