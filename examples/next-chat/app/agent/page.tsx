'use client';

import { useChat } from '@ai-sdk/react';
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses as hasApprovals,
  lastAssistantMessageIsCompleteWithToolCalls as hasAnswers,
  type UIMessage,
} from 'ai';
import type { Interrupt } from 'toolwright';

type Message = UIMessage<
  unknown,
  { approval: Interrupt },
  { question: { input: Interrupt; output: unknown }; returnOrder: { input: { id: string }; output: string } }
>;

const transport = new DefaultChatTransport<Message>({ api: '/api/agent' });

export default function AgentChat() {
  const { messages, error, sendMessage, addToolOutput, addToolApprovalResponse } = useChat<Message>({
    transport,
    sendAutomaticallyWhen: (chat) => hasAnswers(chat) || hasApprovals(chat),
  });

  function show(part: Message['parts'][number], { parts }: Message) {
    if (part.type === 'text') return <p>{part.text}</p>;
    if (part.type === 'tool-question' && part.state === 'input-available') {
      const { toolCallId, input } = part;
      return (
        <fieldset>
          <legend>{input.prompt}</legend>
          {input.choices?.map((output) => (
            <button
              key={String(output)}
              onClick={() => addToolOutput({ tool: 'question', toolCallId, output })}
            >
              {output}
            </button>
          ))}
        </fieldset>
      );
    }
    if (part.type !== 'tool-returnOrder' || part.state !== 'approval-requested') return null;
    const { id } = part.approval;
    const asked = parts.find((one) => one.type === 'data-approval' && one.id === part.toolCallId);
    return (
      <fieldset>
        <legend>{asked?.type === 'data-approval' && asked.data.prompt}</legend>
        <button onClick={() => addToolApprovalResponse({ id, approved: true })}>Approve</button>
        <button onClick={() => addToolApprovalResponse({ id, approved: false })}>Deny</button>
      </fieldset>
    );
  }

  return (
    <main>
      <h1>Returns</h1>
      {messages.map((message) =>
        message.parts.map((part, at) => <div key={`${message.id} ${at}`}>{show(part, message)}</div>),
      )}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: form.get('text') as string })}>
        <input name="text" aria-label="Message" placeholder="Return order 7" required />
        <button>Send</button>
      </form>
    </main>
  );
}
