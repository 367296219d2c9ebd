'use client';

import { useChat } from '@ai-sdk/react';
import { lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import type { Order } from '@/lib/orders';
import type { ChatMessage } from '@/lib/tools';

export function Chat() {
  const { messages, status, error, sendMessage, addToolApprovalResponse } = useChat<ChatMessage>({
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const isAsking = messages
    .at(-1)
    ?.parts.some((part) => 'state' in part && part.state === 'approval-requested');
  return (
    <>
      {messages.map((message) =>
        message.parts.map((part, at) => (
          <Part key={`${message.id} ${at}`} {...{ message, part }} answer={addToolApprovalResponse} />
        )),
      )}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: form.get('text') as string })}>
        <input name="text" aria-label="Message" placeholder="Refund order 7" required />
        <button disabled={isAsking || status === 'submitted' || status === 'streaming'}>Send</button>
      </form>
    </>
  );
}

interface PartProps {
  message: ChatMessage;
  part: ChatMessage['parts'][number];
  answer: (response: { id: string; approved: boolean }) => unknown;
}

const describe = ({ id, item, total }: Order) => `order ${id}: ${item}, €${total}`;

/** `part.input` and `part.output` have the types of the tool that `part.type` names. */
function Part({ message, part, answer }: PartProps) {
  if (part.type === 'text') return <p>{message.role === 'user' ? <b>{part.text}</b> : part.text}</p>;
  if (part.type === 'tool-lookupOrder' && part.state === 'output-available')
    return <p>{`Found ${describe(part.output)} (${part.output.status})`}</p>;
  if (part.type !== 'tool-refundOrder') return null;
  if (part.state === 'output-available')
    return <p>{`Refunded €${part.output.amount} for the ${part.output.item}.`}</p>;
  if (part.state !== 'approval-requested') return null;

  const order = message.parts.find((one) => one.type === 'data-order' && one.id === part.toolCallId);
  if (order?.type !== 'data-order') return null;
  return (
    <fieldset>
      <legend>{`Refund ${describe(order.data)}?`}</legend>
      <p>{part.input.reason}</p>
      <button onClick={() => answer({ id: part.approval.id, approved: true })}>Approve</button>
      <button onClick={() => answer({ id: part.approval.id, approved: false })}>Deny</button>
    </fieldset>
  );
}
