import { context, createTraceState, isSpanContextValid, trace, type Tracer } from '@opentelemetry/api';
import type { ToolEvent } from '../host.js';
import { propagation, type Propagator } from './tracing/propagation.js';
import { Spans } from './tracing/spans.js';

/** Options of `traceEvents`. */
export interface TraceOptions {
  /** Defaults to the global provider's tracer named `toolwright`. */
  readonly tracer?: Tracer;
  /** Also records each call's arguments and result, and the text of errors, redacted. They may hold personal data, so it is off. */
  readonly captureContent?: boolean;
}

/**
 * An `onEvent` listener that makes an OpenTelemetry span of each call, model step and agent invocation, by the
 * GenAI conventions. It sees only events, which are redacted. A call's span is the active one inside its body.
 */
export function traceEvents(options: TraceOptions = {}): (event: ToolEvent) => unknown {
  propagation.current = traceContext;
  const spans = new Spans(options.tracer ?? trace.getTracer('toolwright'), options.captureContent ?? false);
  return (event) => spans.record(event);
}

// MCP carries a trace in W3C's format, whatever propagator the host uses for HTTP. Baggage is the host's own data, and
// is not sent to other people's servers.

const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;

const traceContext: Propagator = {
  inject() {
    const span = trace.getSpanContext(context.active());
    if (!span || !isSpanContextValid(span)) return undefined;
    const flags = span.traceFlags.toString(16).padStart(2, '0');
    const tracestate = span.traceState?.serialize();
    return { traceparent: `00-${span.traceId}-${span.spanId}-${flags}`, ...(tracestate && { tracestate }) };
  },

  within({ traceparent, tracestate } = {}, work) {
    const [, traceId = '', spanId = '', flags = ''] =
      (typeof traceparent === 'string' && TRACEPARENT.exec(traceparent)) || [];
    const traceState = typeof tracestate === 'string' ? createTraceState(tracestate) : undefined;
    const parent = { traceId, spanId, traceFlags: parseInt(flags, 16), traceState, isRemote: true };
    return isSpanContextValid(parent)
      ? context.with(trace.setSpanContext(context.active(), parent), work)
      : work();
  },
};
