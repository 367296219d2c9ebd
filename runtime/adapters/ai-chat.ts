// An agent behind the AI SDK's `useChat`. The conversation is the agent's thread. Of the browser's messages only the
// last is read: a user's new message, or the answers to what the agent has asked.

import { createUIMessageStream, isToolUIPart, type UIMessage, type UIMessageChunk } from 'ai';
import type { Agent } from '../agent/agent.js';
import { base64Of, type InputPart } from '../agent/input.js';
import type { InvokeOptions, Reply, StreamEvent } from '../agent/options.js';
import type { Interrupt } from '../host.js';
import { isBlob } from '../schema/kinds.js';

/** Options of `streamChat`: those of `invoke`, with a thread. */
export interface ChatOptions extends InvokeOptions {
  /** Holds the conversation, and only its runs can be answered. Derive it from the signed-in user. */
  readonly threadId: string;
  /** Gives the text that the browser is shown when the agent throws. By default it says nothing of the cause. */
  readonly onError?: (error: unknown) => string;
}

/** Takes the place of a password in the browser's message, which apps save and send again with each request. */
const ERASED = '{{private:password}}';

/** A question or an approval that the browser's message has. */
interface Asked {
  readonly run: string;
  readonly interrupt: string;
  readonly isOpen: boolean;
  readonly answer: unknown;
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
  const left = new AbortController();
  const own = {
    ...options,
    signal: AbortSignal.any([left.signal, ...(options.signal ? [options.signal] : [])]),
  };
  const asked = last?.role === 'assistant' ? last.parts.flatMap(askedIn) : [];
  const answers = Object.fromEntries(
    asked
      .filter(({ isOpen, answer }) => !isOpen && answer !== ERASED)
      .map((one) => [one.interrupt, one.answer]),
  );
  if (last?.role !== 'user' && !asked[0])
    throw new TypeError("The last message must be a user's, or answer what the agent has asked.");
  const events = asked[0]
    ? agent.resumeStream(asked[0].run, answers, own)
    : agent.stream({ role: 'user', content: last!.parts.flatMap(inputOf) }, own);

  const reader = createUIMessageStream({
    originalMessages: [last!],
    onError: options.onError ?? (() => 'An error occurred.'),
    async execute({ writer }) {
      const writing = new ReplyWriter((chunk) => writer.write(chunk), agent.name, last!, asked);
      for await (const event of events) await writing.take(event);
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

class ReplyWriter {
  readonly #write: (chunk: UIMessageChunk) => void;
  readonly #agent: string;
  readonly #asked: readonly Asked[];
  /** The calls that the browser has a part for. */
  readonly #shown: Set<string>;
  #run: string | undefined;
  #text: string | undefined;
  #hasSpoken = false;

  constructor(
    write: (chunk: UIMessageChunk) => void,
    agent: string,
    last: UIMessage,
    asked: readonly Asked[],
  ) {
    this.#write = write;
    this.#agent = agent;
    this.#asked = asked;
    this.#shown = new Set(last.parts.filter(isToolUIPart).map(({ toolCallId }) => toolCallId));
    write({ type: 'start' });
    // Also if the agent throws, the answered step must not stay the last, or the browser would send it again.
    if (asked[0]) write({ type: 'start-step' });
    for (const { type, toolCallId, state, approval, input } of last.parts.filter(isToolUIPart)) {
      if (
        type === 'tool-question' &&
        state === 'output-available' &&
        (input as Interrupt).inputType === 'password'
      )
        write({ type: 'tool-output-available', toolCallId, output: ERASED });
      // No event ends the call of another agent, whose part is named after its approval.
      if (state !== 'approval-responded' || toolCallId !== approval.id) continue;
      write(
        approval.approved
          ? { type: 'tool-output-available', toolCallId, output: null }
          : { type: 'tool-output-denied', toolCallId },
      );
    }
  }

  async take(event: StreamEvent): Promise<void> {
    if (event.type === 'reply') return this.#finish(event.reply);
    if (event.type === 'text_delta') return event.agent === this.#agent ? this.#say(event.text) : undefined;
    if (event.type === 'agent_start') this.#run ??= event.runId;
    // The calls of inner agents are not shown, unless they have a question or need approval.
    if (!('runId' in event) || event.runId !== this.#run) return;
    if (event.type === 'model_start') this.#step();
    else if (event.type === 'model_end') this.#endText();
    else if (event.type === 'call_start') this.#show(event.callId, event.tool, event.args);
    else if (event.type === 'progress') {
      const { callId, done, total, message } = event;
      this.#write({ type: 'data-progress', id: callId, data: { done, total, message } });
    } else if (event.type === 'call_end') {
      const { callId: toolCallId, error, output = null } = event;
      this.#show(toolCallId, event.tool, {});
      if (error?.code === 'approval_denied') this.#write({ type: 'tool-output-denied', toolCallId });
      else if (error)
        this.#write({ type: 'tool-output-error', toolCallId, errorText: `${error.code}: ${error.message}` });
      else this.#write({ type: 'tool-output-available', toolCallId, output: await withDataUrls(output) });
    }
  }

  #finish({ id, text, interrupts, status, stopReason, result }: Reply): void {
    if (!this.#hasSpoken && text && status === 'completed') this.#say(text);
    // The browser decides from the last step whether to send answers, so that has only what is asked.
    this.#step();
    for (const interrupt of interrupts) this.#ask(id, interrupt);
    this.#write({ type: 'finish-step' });
    this.#write({ type: 'finish', messageMetadata: { status, stopReason, result } });
  }

  #ask(run: string, interrupt: Interrupt): void {
    const { id, kind, tool, callId, args } = interrupt;
    if (this.#asked.some((one) => one.isOpen && one.interrupt === id)) return;
    // A bad answer is asked for again in a new part.
    const address = JSON.stringify([run, id, this.#asked.length]);
    if (kind === 'input') return this.#show(address, 'question', interrupt);
    const toolCallId = id.startsWith(`${run}.`) && !this.#shown.has(callId) ? callId : address;
    this.#show(toolCallId, tool, args);
    this.#write({ type: 'data-approval', id: toolCallId, data: interrupt });
    this.#write({ type: 'tool-approval-request', toolCallId, approvalId: address });
  }

  #show(toolCallId: string, toolName: string, input: unknown): void {
    if (!this.#shown.has(toolCallId))
      this.#write({ type: 'tool-input-available', toolCallId, toolName, input });
    this.#shown.add(toolCallId);
  }

  #say(delta: string): void {
    if (!this.#text) this.#write({ type: 'text-start', id: (this.#text = crypto.randomUUID()) });
    this.#write({ type: 'text-delta', id: this.#text, delta });
    this.#hasSpoken = true;
  }

  #endText(): void {
    if (this.#text) this.#write({ type: 'text-end', id: this.#text });
    this.#text = undefined;
  }

  #step(): void {
    this.#endText();
    this.#hasSpoken = false;
    this.#write({ type: 'start-step' });
  }
}

function askedIn(part: UIMessage['parts'][number]): Asked[] {
  if (!isToolUIPart(part)) return [];
  const { toolCallId, approval, state, output } = part;
  const address = parsed(approval?.id ?? (part.type === 'tool-question' && toolCallId));
  if (!Array.isArray(address)) return [];
  const isOpen = state === (approval ? 'approval-requested' : 'input-available');
  return [
    {
      run: String(address[0]),
      interrupt: String(address[1]),
      isOpen,
      answer: approval ? approval.approved === true : output,
    },
  ];
}

function inputOf(part: UIMessage['parts'][number]): InputPart[] {
  if (part.type === 'file')
    return [{ type: 'file', data: part.url, mediaType: part.mediaType, filename: part.filename }];
  return part.type === 'text' ? [{ type: 'text', text: part.text }] : [];
}

/** JSON has no `Blob`, and a page can show a data URL. */
async function withDataUrls(output: unknown): Promise<unknown> {
  const urls = new Map<Blob, string>();
  JSON.stringify(output, (_key, value: unknown) => (isBlob(value) ? void urls.set(value, '') : value));
  for (const blob of urls.keys()) urls.set(blob, `data:${blob.type};base64,${await base64Of(blob)}`);
  const replace = (_key: string, value: unknown): unknown => (isBlob(value) ? urls.get(value) : value);
  return JSON.parse(JSON.stringify(output, replace));
}

function parsed(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
