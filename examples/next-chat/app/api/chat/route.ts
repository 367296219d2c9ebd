import {
  convertToModelMessages,
  createUIMessageStream,
  createUIMessageStreamResponse,
  stepCountIs,
  streamText,
} from 'ai';
import { createModel, MAX_STEPS } from '@/lib/model';
import { type ChatMessage, reply, tools } from '@/lib/tools';
import { currentUser } from '@/lib/users';

export async function POST(request: Request) {
  if (!(await currentUser())) return new Response('Sign in first.', { status: 401 });
  const { messages } = (await request.json()) as { messages: ChatMessage[] };
  const stream = createUIMessageStream<ChatMessage>({
    originalMessages: messages,
    execute: (options) =>
      reply.run(options.writer, async () => {
        const result = streamText({
          model: createModel(),
          tools,
          messages: await convertToModelMessages(messages, { tools }),
          stopWhen: stepCountIs(MAX_STEPS),
          abortSignal: request.signal,
        });
        options.writer.merge(result.toUIMessageStream());
      }),
  });
  return createUIMessageStreamResponse({ stream });
}
