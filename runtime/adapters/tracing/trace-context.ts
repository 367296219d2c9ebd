// MCP carries a trace in W3C's format, whatever propagator the host uses for HTTP. Baggage is the host's own data, and
// is not sent to other people's servers.

import { context, createTraceState, isSpanContextValid, trace } from '@opentelemetry/api';
import type { Propagator } from './propagation.js';

const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;

export const traceContext: Propagator = {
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
