import { trace, type Tracer } from '@opentelemetry/api';
import type { ToolEvent } from '../host.js';
import { propagation } from './tracing/propagation.js';
import { Spans } from './tracing/spans.js';
import { traceContext } from './tracing/trace-context.js';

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
