// An agent behind the AI SDK's `useChat`. The conversation is the agent's thread. Of the browser's messages only the
// last is read: a user's new message, or the answers to what the agent has asked.

import { createUIMessageStream, type UIMessage, type UIMessageChunk } from 'ai';
import type { Agent } from '../agent/agent.js';
import { teamOf } from '../agent/delegation.js';
import { TAP } from '../agent/event-stream.js';
import type { InvokeOptions } from '../agent/options.js';
import { profileOf } from '../agent/profile.js';
import { answersOf, askedIn, inputOf } from './chat/parts.js';
import { ReplyWriter } from './chat/reply-writer.js';
import { tapOf } from './chat/tap.js';
import { ChatThread } from './chat/thread.js';

/** Options of `streamChat`: those of `invoke`, with a thread. */
export interface ChatOptions extends InvokeOptions {
  /** Holds the conversation, and only its runs can be answered. Derive it from the signed-in user. */
  readonly threadId: string;
  /** The chat so far, from the host's own records. A thread that has no messages yet begins with these. */
  readonly history?: readonly UIMessage[];
  /** Gives the text that the browser is shown when the agent or a tool throws. By default it names no cause. */
  readonly onError?: (error: unknown) => string;
}

/**
 * Serves one request of a chat as a UI message stream. An approval is the SDK's own. A question is a call of the
 * tool `question`, whose input is the interrupt, and which the browser answers with `addToolOutput`.
 */
export function streamChat(
  agent: Agent,
  messages: readonly UIMessage[],
  options: ChatOptions,
): ReadableStream<UIMessageChunk> {
  if (!options?.threadId) throw new TypeError('streamChat needs a threadId.');
  const last = Array.isArray(messages) ? (messages.at(-1) as UIMessage | undefined) : undefined;
  const asked = last?.role === 'assistant' ? last.parts.flatMap(askedIn) : [];
  if (!last || (last.role !== 'user' && !asked[0]))
    throw new TypeError("The last message must be a user's, or answer what the agent has asked.");
  const { onError = () => 'An error occurred.' } = options;
  const left = new AbortController();
  const signal = AbortSignal.any([left.signal, ...(options.signal ? [options.signal] : [])]);
  const own = { ...options, signal, [TAP]: tapOf() };

  const reader = createUIMessageStream({
    originalMessages: [last],
    onError,
    async execute({ writer }) {
      const lead = profileOf(agent)!;
      const team = teamOf(lead, lead.core.grants(options.grants));
      const reply = new ReplyWriter((chunk) => writer.write(chunk), {
        agent: agent.name,
        team,
        last,
        asked,
        onError,
      });
      const thread = await ChatThread.open(agent, team, options);
      const run = asked[0]?.run;
      await (run === undefined ? thread.makeWayFor(last) : thread.withdrawIfPassed(run));
      const events =
        run === undefined
          ? agent.stream({ role: 'user', content: last.parts.flatMap(inputOf) }, own)
          : agent.resumeStream(run, answersOf(asked), own);
      let isNoted = run !== undefined;
      try {
        for await (const event of events) {
          if (event.type === 'agent_start' && !isNoted) {
            isNoted = true;
            await thread.note({ run: event.runId, message: last.id });
          }
          if (event.type === 'reply' && event.reply.interrupts[0])
            await thread.note({ run: event.reply.id, isPaused: true });
          await reply.take(event);
        }
      } catch (thrown) {
        reply.fail();
        if (!isNoted) await thread.noteRejected(last);
        throw thrown;
      }
    },
  }).getReader();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    // The SDK's stream would let the agent work on for a browser that has gone.
    cancel: () => left.abort(),
  });
}
