import type { ResumeOptions, ToolEvent } from '../host.js';
import type { Reply, StreamEvent } from './options.js';

/**
 * Starts `work` when first read, and yields its events and then its reply. A reader that leaves early aborts
 * the work, and waits until its calls have their results.
 */
export async function* streamOf<Options extends ResumeOptions>(
  options: Options,
  work: (options: Options, push: (event: StreamEvent) => void) => Promise<Reply>,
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
  const reply = work({ ...options, signal, onEvent }, push);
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
