import {
  convertToModelMessages,
  createUIMessageStream,
  createUIMessageStreamResponse,
  stepCountIs,
  streamText,
} from 'ai';
import { type RunOptions, Toolbox } from 'toolwright';
import { toAiTools, withContext } from 'toolwright/ai';
import { type ChatMessage, onError, readChat } from '@/lib/chat';
import { createModel, MAX_STEPS } from '@/lib/model';
import { lookupOrder, refundOrder } from '@/lib/tools';

/** One set serves every user. Each request gives its own options as the context. */
const tools = toAiTools(new Toolbox({ tools: [lookupOrder, refundOrder] }), {
  fromContext: (options: RunOptions) => options,
});

export async function POST(request: Request) {
  const chat = await readChat(request);
  if (chat instanceof Response) return chat;
  const { messages, threadId, locals } = chat;
  const stream = createUIMessageStream<ChatMessage>({
    originalMessages: messages,
    onError,
    async execute({ writer }) {
      // The SDK's approval request has only the model's arguments, so the prompt is sent beside it.
      const onEvent: RunOptions['onEvent'] = (event) => {
        if (event.type === 'interrupt')
          writer.write({ type: 'data-approval', id: event.interrupt.callId, data: event.interrupt });
      };
      const result = streamText({
        model: createModel(),
        tools,
        ...withContext(tools, { threadId, locals, onEvent }),
        messages: await convertToModelMessages(messages, { tools }),
        stopWhen: stepCountIs(MAX_STEPS),
        abortSignal: request.signal,
      });
      writer.merge(result.toUIMessageStream({ onError }));
    },
  });
  return createUIMessageStreamResponse({ stream });
}
