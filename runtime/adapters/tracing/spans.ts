import {
  type Attributes,
  context,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from '@opentelemetry/api';
import type { ToolEvent } from '../../host.js';
import { ensure } from '../../maps.js';
import { type Around, AROUND } from '../../run/index.js';
import {
  agentAttributes,
  callAttributes,
  type EventOf,
  providerName,
  requestAttributes,
  responseAttributes,
} from './attributes.js';

interface OpenCall {
  readonly tool: string;
  readonly span: Span;
}

/** Pairs each start with its end. No span stays open while its run waits for a person. */
export class Spans {
  readonly #tracer: Tracer;
  readonly #captureContent: boolean;
  readonly #agents = new Map<string, { readonly span: Span; readonly threadId: string | undefined }>();
  readonly #steps = new Map<string, Span>();
  /** By run, then by call id, oldest first: the ids that a host or a model gives may repeat. */
  readonly #calls = new Map<string, Map<string, OpenCall[]>>();

  constructor(tracer: Tracer, captureContent: boolean) {
    this.#tracer = tracer;
    this.#captureContent = captureContent;
  }

  record(event: ToolEvent): unknown {
    switch (event.type) {
      case 'call_start':
        return this.#startCall(event);
      case 'call_end':
        return this.#endCall(event);
      case 'hook_error': {
        const attributes = {
          'toolwright.hook.stage': event.stage,
          'exception.message': this.#content(event.message),
        };
        return void this.#openCall(event)?.span.addEvent('toolwright.hook_error', attributes);
      }
      case 'interrupt': {
        const attributes = {
          'gen_ai.tool.name': event.tool,
          'toolwright.interrupt.kind': event.interrupt.kind,
        };
        const span = this.#agents.get(event.runId)?.span ?? trace.getActiveSpan();
        return void span?.addEvent('toolwright.interrupt', attributes);
      }
      case 'agent_start':
        return this.#startAgent(event);
      case 'agent_end':
        return this.#endAgent(event);
      case 'model_start':
        return this.#startStep(event);
      case 'model_retry': {
        const attributes = {
          'toolwright.attempt': event.attempt,
          'exception.message': this.#content(event.error),
        };
        return void this.#steps.get(event.runId)?.addEvent('toolwright.retry', attributes);
      }
      case 'model_end':
        return this.#endStep(event);
      case 'progress':
      case 'enrichment':
        return undefined;
    }
  }

  /** A message may quote arguments, results or a prompt. */
  #content(message: string): string | undefined {
    return this.#captureContent ? message : undefined;
  }

  #startCall(event: EventOf<'call_start'>): { [AROUND]: Around } {
    const span = this.#startInRun(`execute_tool ${event.tool}`, event.runId, callAttributes(event));
    if (this.#captureContent) span.setAttribute('gen_ai.tool.call.arguments', JSON.stringify(event.args));
    const calls = ensure(this.#calls, event.runId, () => new Map<string, OpenCall[]>());
    ensure(calls, event.callId, () => []).push({ tool: event.tool, span });
    return { [AROUND]: (work) => context.with(trace.setSpan(context.active(), span), work) };
  }

  #openCall({ runId, callId, tool }: { runId: string; callId: string; tool?: string }): OpenCall | undefined {
    const open = this.#calls.get(runId)?.get(callId);
    return open?.find((one) => tool === undefined || one.tool === tool);
  }

  #endCall(event: EventOf<'call_end'>): void {
    const { runId, callId, status, output, error } = event;
    const calls = this.#calls.get(runId);
    const open = this.#openCall(event);
    // A call that was refused never started, and gets a span of no length.
    const span = open?.span ?? this.#startInRun(`execute_tool ${event.tool}`, runId, callAttributes(event));
    const others = calls?.get(callId)?.filter((one) => one !== open);
    if (others?.[0]) calls!.set(callId, others);
    else calls?.delete(callId);
    if (calls?.size === 0) this.#calls.delete(runId);

    span.setAttribute('toolwright.call.status', status);
    if (this.#captureContent && output !== undefined) {
      span.setAttribute('gen_ai.tool.call.result', JSON.stringify(output));
    }
    if (error) fail(span, error.code, this.#content(error.message));
    span.end();
  }

  #startAgent(event: EventOf<'agent_start'>): void {
    const { runId, agent, threadId, parent } = event;
    const caller = parent && (this.#openCall(parent)?.span ?? this.#agents.get(parent.runId)?.span);
    const span = this.#start(`invoke_agent ${agent}`, agentAttributes(event), caller);
    this.#agents.set(runId, { span, threadId });
  }

  #endAgent({ runId, stopReason }: EventOf<'agent_end'>): void {
    // A member's call stays open over a pause, which may last days and end in another process.
    for (const { span } of [...(this.#calls.get(runId)?.values() ?? [])].flat())
      span.setAttribute('toolwright.call.status', 'waiting').end();
    this.#calls.delete(runId);

    const span = this.#agents.get(runId)?.span;
    this.#agents.delete(runId);
    if (!span) return;
    span.setAttributes({ 'toolwright.stop_reason': stopReason });
    if (!stopReason || stopReason === 'model_error') fail(span, stopReason ?? '_OTHER');
    span.end();
  }

  #startStep(event: EventOf<'model_start'>): void {
    const { runId, modelId, provider } = event;
    this.#agents.get(runId)?.span.setAttribute('gen_ai.provider.name', providerName(provider));
    this.#steps.set(
      runId,
      this.#startInRun(`chat ${modelId}`, runId, requestAttributes(event), SpanKind.CLIENT),
    );
  }

  #endStep(event: EventOf<'model_end'>): void {
    const span = this.#steps.get(event.runId);
    this.#steps.delete(event.runId);
    if (!span) return;
    span.setAttributes(responseAttributes(event));
    if (event.error !== undefined) fail(span, 'model_error', this.#content(event.error));
    span.end();
  }

  #startInRun(name: string, runId: string, attributes: Attributes, kind?: SpanKind): Span {
    const agent = this.#agents.get(runId);
    return this.#start(name, { ...attributes, 'gen_ai.conversation.id': agent?.threadId }, agent?.span, kind);
  }

  #start(name: string, attributes: Attributes, parent: Span | undefined, kind = SpanKind.INTERNAL): Span {
    const within = parent ? trace.setSpan(context.active(), parent) : context.active();
    return this.#tracer.startSpan(name, { kind, attributes }, within);
  }
}

function fail(span: Span, type: string, message?: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR, message });
}
