import type { ResumeOptions, ToolEvent } from '../host.js';
import type { StreamPart } from './model/protocol.js';
import type { Reply, StreamEvent } from './options.js';
import type { StepSession } from './step.js';

/** Where a streaming invocation puts its events. */
export interface Sink {
  push(event: StreamEvent): void;
  /** Is given what a model streams beside its text, not yet redacted. It may push events of its own. */
  readonly tap?: (part: StreamPart, session: StepSession, sink: Sink) => void;
}

/** The option by which an adapter gives a sink its `tap`. */
export const TAP = Symbol.for('toolwright.tap');

/**
 * Starts `work` when first read, and yields its events and then its reply. A reader that leaves early aborts
 * the work, and waits until its calls have their results.
 */
export async function* streamOf<Options extends ResumeOptions & { readonly [TAP]?: Sink['tap'] }>(
  options: Options,
  work: (options: Options, sink: Sink) => Promise<Reply>,
): AsyncGenerator<StreamEvent, void, undefined> {
  const left = new AbortController();
  const pending: StreamEvent[] = [];
  let wake: (() => void) | undefined;
  let isOver = false;

  function push(event: StreamEvent): void {
    if (!isOver) pending.push(event);
    wake?.();
  }
  function onEvent(event: ToolEvent): unknown {
    push(event);
    return options.onEvent?.(event);
  }
  function end(): void {
    isOver = true;
    wake?.();
  }

  const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
  const reply = work({ ...options, signal, onEvent }, { push, tap: options[TAP] });
  const ended = reply.then(end, end);
  try {
    while (pending[0] || !isOver) {
      if (pending[0]) yield* pending.splice(0);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    yield { type: 'reply', reply: await reply };
  } finally {
    if (!isOver) left.abort();
    await ended;
  }
}
