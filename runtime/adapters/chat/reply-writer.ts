// Writes an agent's events as the chunks of one assistant message.

import { getToolName, isToolUIPart, type UIMessage, type UIMessageChunk } from 'ai';
import { base64Of } from '../../agent/input.js';
import type { Reply, StreamEvent } from '../../agent/options.js';
import type { Team } from '../../agent/team.js';
import type { CallOutcome, Interrupt } from '../../host.js';
import { RUN_CODE } from '../../run/index.js';
import { isBlob, isObject } from '../../schema/kinds.js';
import { forPerson, QUOTING } from './error-text.js';
import { addressOf, type Asked, ERASED } from './parts.js';
import type { ChunkEvent } from './tap.js';

interface Setting {
  readonly agent: string;
  readonly team: Team;
  /** The browser's last message, which the reply goes on with if it is the assistant's. */
  readonly last: UIMessage;
  readonly asked: readonly Asked[];
  readonly onError: (error: unknown) => string;
}

/** A tool's part that has no result yet. */
interface OpenPart {
  readonly tool: string;
  /** The call that it shows. A part that the model streamed has the model's id for it. */
  readonly callId: string;
  /** The id of the approval that it asks for. That begins with the id of the call's run, which may be an inner one. */
  readonly interrupt?: string;
  /** The model streamed it, in the present step. */
  isFresh?: boolean;
  isStreaming?: boolean;
}

type CallReport = Omit<CallOutcome, 'id'> & { readonly cause?: unknown };

const WITHHELD = { withheld: true };

export class ReplyWriter {
  readonly #write: (chunk: UIMessageChunk) => void;
  readonly #setting: Setting;
  /** The ids of all the tools' parts that the browser has. */
  readonly #shown = new Set<string>();
  readonly #open = new Map<string, OpenPart>();
  readonly #reasoning = new Set<string>();
  #run: string | undefined;
  #text: string | undefined;
  #hasSpoken = false;
  /** A script can catch a call's error and return it. One that paused may have done so in an earlier request. */
  #mayScriptsQuote = false;

  constructor(write: (chunk: UIMessageChunk) => void, setting: Setting) {
    const { last, asked } = setting;
    this.#write = write;
    this.#setting = setting;
    this.#run = asked[0]?.run;
    write({ type: 'start' });
    // The browser sends its answers again while their step is the last. So a new one starts now, before the agent can throw.
    if (asked[0]) write({ type: 'start-step' });
    for (const part of last.parts.filter(isToolUIPart)) {
      const { type, toolCallId, state, input } = part;
      const own = asked.find(({ partId }) => partId === toolCallId);
      this.#shown.add(toolCallId);
      if (type === 'tool-question') {
        if (state === 'output-available' && (input as Interrupt).inputType === 'password')
          write({ type: 'tool-output-available', toolCallId, output: ERASED });
      } else if (!state.startsWith('output-'))
        this.#open.set(toolCallId, {
          tool: getToolName(part),
          callId: own?.callId ?? toolCallId,
          interrupt: own?.interrupt,
        });
    }
    this.#mayScriptsQuote = [...this.#open.values()].some(({ tool }) => tool === RUN_CODE);
  }

  async take(event: StreamEvent | ChunkEvent): Promise<void> {
    if (event.type === 'reply') return this.#finish(event.reply);
    if (event.type === 'text_delta')
      return event.agent === this.#setting.agent ? this.#say(event.text) : undefined;
    if (event.type === 'agent_start') this.#run ??= event.runId;
    if (event.type === 'call_end') return this.#ended(event.runId, event.callId, event);
    // The calls of inner agents are not shown, unless they have a question or need approval.
    if (!('runId' in event) || event.runId !== this.#run) return;
    if (event.type === 'chunk') this.#pass(event.chunk);
    else if (event.type === 'model_start') this.#step();
    else if (event.type === 'model_retry' || event.type === 'model_end') this.#endAttempt(!!event.error);
    else if (event.type === 'call_start') this.#partsFor(event.callId, event.tool, event.args);
    else if (event.type === 'progress') {
      const { callId, tool, done, total, message } = event;
      const [id = callId] = this.#partsOf(event.runId, callId, tool);
      this.#write({ type: 'data-progress', id, data: { done, total, message } });
    }
  }

  /** The agent threw. Its parts stay open, as the browser may send its answers again. */
  fail(): void {
    this.#endAttempt(false);
  }

  #pass(chunk: UIMessageChunk): void {
    if (chunk.type === 'reasoning-start') this.#reasoning.add(chunk.id);
    else if (chunk.type === 'reasoning-end' && !this.#reasoning.delete(chunk.id)) return;
    else if (chunk.type === 'tool-input-start') {
      const { toolCallId: callId, toolName: tool } = chunk;
      // Some servers give every call the same id, or none. Such a call is shown once the agent has named it.
      if (!callId || this.#shown.has(callId)) return;
      this.#shown.add(callId);
      this.#open.set(callId, { tool, callId, isFresh: true, isStreaming: true });
    } else if (chunk.type === 'tool-input-delta' || chunk.type === 'tool-input-available') {
      const part = this.#open.get(chunk.toolCallId);
      if (!part?.isStreaming) return;
      part.isStreaming = chunk.type === 'tool-input-delta';
    }
    this.#write(chunk);
  }

  /** Closes the text and reasoning of a request to the model. If it failed, none of the calls that it streamed will run. */
  #endAttempt(hasFailed: boolean): void {
    this.#endText();
    for (const id of this.#reasoning) this.#write({ type: 'reasoning-end', id });
    this.#reasoning.clear();
    for (const [id, { isFresh }] of this.#open) if (hasFailed && isFresh) this.#failPart(id);
  }

  #failPart(toolCallId: string, errorText = 'This call has no result.'): void {
    this.#open.delete(toolCallId);
    this.#write({ type: 'tool-output-error', toolCallId, errorText });
  }

  /** The open parts that show a call. The agent adds a number to an id that its thread has used before. */
  #partsOf(runId: string, callId: string, tool: string): string[] {
    const own = [...this.#open].filter(
      ([, { interrupt }]) => interrupt?.startsWith(`${runId}.`) ?? runId === this.#run,
    );
    const exact = own.filter(([, part]) => part.callId === callId);
    const renamed = own.filter(
      ([, part]) => part.tool === tool && part.callId === callId.replace(/_\d+$/, ''),
    );
    return (exact[0] || this.#shown.has(callId) ? exact : renamed).map(([id]) => id);
  }

  /** As `#partsOf` for a call of the agent's own, which gets a part if it has never had one. */
  #partsFor(callId: string, tool: string, input: unknown): string[] {
    const ids = this.#partsOf(this.#run!, callId, tool);
    for (const id of ids) this.#open.set(id, { ...this.#open.get(id)!, callId });
    if (ids[0] || this.#shown.has(callId)) return ids;
    this.#show(callId, tool, input);
    this.#open.set(callId, { tool, callId });
    return [callId];
  }

  async #ended(runId: string, callId: string, call: CallReport): Promise<void> {
    const { tool, args = {}, error, output = null } = call;
    if (error && runId !== this.#run && QUOTING.includes(error.code)) this.#mayScriptsQuote = true;
    const ids = runId === this.#run ? this.#partsFor(callId, tool, args) : this.#partsOf(runId, callId, tool);
    for (const toolCallId of ids) {
      this.#open.delete(toolCallId);
      if (error?.code === 'approval_denied') this.#write({ type: 'tool-output-denied', toolCallId });
      // An MCP server's tool reports a failure in its result.
      else if (error || (isObject(output) && output.isError === true && Array.isArray(output.content)))
        this.#write({ type: 'tool-output-error', toolCallId, errorText: this.#errorText(call) });
      else {
        const isWithheld = tool === RUN_CODE ? this.#mayScriptsQuote : this.#withholds(tool);
        const shown = isWithheld ? WITHHELD : await withDataUrls(output);
        this.#write({ type: 'tool-output-available', toolCallId, output: shown });
      }
    }
  }

  #errorText({ tool, error, output, cause }: CallReport): string {
    const { code = 'tool_failed', message = JSON.stringify(output) } = error ?? {};
    const reason = tool === RUN_CODE ? undefined : forPerson({ code, message }, cause);
    return `${code}: ${reason ?? this.#setting.onError(cause ?? new Error(message))}`;
  }

  #withholds(tool: string, isFinal = false): boolean {
    const entries = [...this.#setting.team.keys()].map(({ core }) => core.graph.entry(tool));
    return entries.some((entry) => entry?.withhold && (entry.finalTool || !isFinal));
  }

  async #finish({ id, text, calls, interrupts, status, stopReason, result }: Reply): Promise<void> {
    if (!this.#hasSpoken && text && status === 'completed') this.#say(text);
    // No event tells of a call that is in doubt, or that had ended before this request.
    for (const call of calls)
      if (call.status !== 'waiting' && this.#partsOf(id, call.id, call.tool)[0])
        await this.#ended(id, call.id, call);
    if (!interrupts[0]) for (const open of this.#open.keys()) this.#failPart(open);

    // The browser sends its answers once every part of the last step is complete, so that step must have no other open
    // part. A part cannot move to a new step, and an approval that needs one gets a second part.
    const fresh = [...this.#open].flatMap(([partId, { isFresh }]) => (isFresh ? partId : []));
    const streamedFor = ({ id: own, kind, callId, tool }: Interrupt): string | undefined =>
      kind === 'approval' && own.startsWith(`${id}.`)
        ? this.#partsOf(id, callId, tool).find((partId) => fresh.includes(partId))
        : undefined;
    const streamed = interrupts.map(streamedFor);
    const stays = !!fresh[0] && fresh.every((partId) => streamed.includes(partId));
    if (stays) this.#endText();
    else this.#step();
    for (const [at, interrupt] of interrupts.entries())
      await this.#ask(id, interrupt, stays ? streamed[at] : undefined);

    const isWithheld = calls.some(({ tool }) => this.#withholds(tool, true));
    this.#write({ type: 'finish-step' });
    this.#write({
      type: 'finish',
      messageMetadata: { status, stopReason, result: isWithheld ? WITHHELD : result },
    });
  }

  async #ask(run: string, interrupt: Interrupt, streamed: string | undefined): Promise<void> {
    const { id, kind, tool, callId, args = {} } = interrupt;
    const { asked } = this.#setting;
    if (asked.some((one) => one.isOpen && one.interrupt === id)) return;
    if (kind === 'input') return this.#show(addressOf(run, interrupt, asked.length), 'question', interrupt);
    this.#endAnswered(interrupt);
    const input = await withDataUrls(args);
    const address = addressOf(run, interrupt, asked.length, input);
    const toolCallId = streamed ?? (id.startsWith(`${run}.`) && !this.#shown.has(callId) ? callId : address);
    this.#show(toolCallId, tool, input);
    this.#write({ type: 'data-approval', id: toolCallId, data: interrupt });
    this.#write({ type: 'tool-approval-request', toolCallId, approvalId: address });
  }

  /** An approval that is asked for again did not hold, so its part must not get the result of a later one. */
  #endAnswered({ id, callId, error }: Interrupt): void {
    const runOf = (interrupt: string): string => interrupt.slice(0, interrupt.lastIndexOf('.'));
    const errorText = error
      ? `${error.code}: ${error.message}`
      : 'approval_denied: This approval no longer holds, so it is asked for again.';
    for (const [toolCallId, part] of this.#open)
      if (part.interrupt && part.callId === callId && runOf(part.interrupt) === runOf(id))
        this.#failPart(toolCallId, errorText);
  }

  #show(toolCallId: string, toolName: string, input: unknown): void {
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
    for (const part of this.#open.values()) part.isFresh = false;
    this.#write({ type: 'start-step' });
  }
}

/** JSON has no `Blob` and no `bigint`. A page can show a data URL. */
async function withDataUrls(output: unknown): Promise<unknown> {
  const urls = new Map<Blob, string>();
  const replace = (_key: string, value: unknown): unknown => {
    if (isBlob(value)) return urls.get(value) ?? void urls.set(value, '');
    return typeof value === 'bigint' ? String(value) : value;
  };
  JSON.stringify(output, replace);
  for (const blob of urls.keys()) urls.set(blob, `data:${blob.type};base64,${await base64Of(blob)}`);
  return JSON.parse(JSON.stringify(output, replace));
}
