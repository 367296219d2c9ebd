'use client';

import { useChat } from '@ai-sdk/react';
import {
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses as hasApprovals,
  lastAssistantMessageIsCompleteWithToolCalls as hasResults,
} from 'ai';
import type { ChatMessage } from '@/lib/chat';
import { Approval } from './approval';

type Part = ChatMessage['parts'][number];

/** Ends a call that a new message passes. Its buttons go, and the model gets a result for it. */
function close(part: Part): Part {
  if (!isToolUIPart(part) || part.state.startsWith('output-')) return part;
  const errorText = part.approval?.approved
    ? 'No reply came, so this may have run. Check the order.'
    : 'Withdrawn by your next message.';
  return { ...part, state: 'output-error', approval: undefined, errorText } as Part;
}

export function Chat({ user, api, hint }: { user: string; api: string; hint: string }) {
  const chat = useChat<ChatMessage>({
    transport: new DefaultChatTransport({ api, body: { user } }),
    sendAutomaticallyWhen: (all) =>
      hasApprovals(all) || (hasResults(all) && all.messages.at(-1)?.parts.at(-1)?.type === 'tool-question'),
  });
  const isBusy = chat.status === 'submitted' || chat.status === 'streaming';

  function changeParts(change: (part: Part) => Part) {
    chat.setMessages((all) => all.map((message) => ({ ...message, parts: message.parts.map(change) })));
  }

  function send(form: FormData) {
    changeParts(close);
    void chat.sendMessage({ text: form.get('text') as string });
  }

  /** An approval is sent again, which runs its call only once. Any other reply starts over. */
  function retry() {
    const parts = chat.messages.at(-1)!.parts.filter(isToolUIPart);
    const isDecided = parts.some((part) => part.approval?.approved !== undefined);
    return isDecided ? chat.sendMessage() : chat.regenerate();
  }

  /** `part.input` and `part.output` have the types of the tool that `part.type` names. */
  function show(part: Part, { role, parts }: ChatMessage) {
    if (part.type === 'text') return <p>{role === 'user' ? <b>{part.text}</b> : part.text}</p>;
    if (!isToolUIPart(part) || part.type === 'dynamic-tool') return null;
    const { toolCallId } = part;
    if (part.state === 'output-error') return <p role="alert">{part.errorText.replace(/^\w+: /, '')}</p>;
    if (part.state === 'output-denied') return <p>Denied. {part.approval.reason}</p>;

    if (part.type === 'tool-question' && part.state === 'input-available')
      return (
        <fieldset disabled={isBusy}>
          <legend>{part.input.prompt}</legend>
          {part.input.choices?.map((output) => (
            <button
              key={String(output)}
              onClick={() => chat.addToolOutput({ tool: 'question', toolCallId, output })}
            >
              {output}
            </button>
          ))}
        </fieldset>
      );

    if (part.state === 'approval-requested') {
      const asked = parts.find((one) => one.type === 'data-approval' && one.id === toolCallId);
      if (asked?.type !== 'data-approval' || isBusy) return null;
      const input = part.type === 'tool-returnOrder' ? part.input : undefined;
      // `streamChat` runs a call with the input that its part has when it is approved.
      const edit = (address: string) =>
        changeParts((one) =>
          isToolUIPart(one) && one.approval?.id === part.approval.id
            ? ({ ...one, input: { ...input, address } } as Part)
            : one,
        );
      return (
        <Approval
          prompt={asked.data.prompt}
          answer={(answer) => chat.addToolApprovalResponse({ id: part.approval.id, ...answer })}
        >
          {input && (
            <label>
              Pickup address
              <input defaultValue={input.address} onChange={({ target }) => edit(target.value)} />
            </label>
          )}
        </Approval>
      );
    }

    if (part.state !== 'output-available') return null;
    if (part.type === 'tool-question') return <p>{`${part.input.prompt} ${String(part.output)}`}</p>;
    // A call may have a second part for its approval, and both get its result.
    return part.type !== 'tool-lookupOrder' && part.approval && <p>{part.output}</p>;
  }

  return (
    <main>
      {chat.messages.map((message) =>
        message.parts.map((part, at) => <div key={`${message.id} ${at}`}>{show(part, message)}</div>),
      )}
      {chat.error && (
        <p role="alert">
          {chat.error instanceof TypeError ? 'The connection was lost.' : chat.error.message}{' '}
          <button onClick={retry}>Try again</button>
        </p>
      )}
      <form action={send}>
        <input name="text" aria-label="Message" placeholder={hint} autoComplete="off" required />
        <button disabled={isBusy}>Send</button>
      </form>
    </main>
  );
}
