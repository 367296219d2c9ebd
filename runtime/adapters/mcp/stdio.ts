import type { Readable, Writable } from 'node:stream';
import {
  type BaseContext,
  type MessageExtraInfo,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { serveStdio as serve, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { Toolbox } from '../../toolbox.js';
import { announceTo, identifier, type Identify } from './clients.js';
import type { McpOptions } from './options.js';
import { Service } from './service.js';

/** Options of `serveStdio`. */
export interface StdioOptions extends McpOptions {
  /** Supplies each request's grants, private data and locals. Return nothing to hide and refuse every tool. */
  readonly caller?: Identify;
  /** Defaults to standard input. */
  readonly input?: Readable;
  /** Defaults to standard output, to which nothing else may then write. */
  readonly output?: Writable;
}

/** Serves the toolbox to the one client that started this process, until the input ends or `close` is called. */
export function serveStdio(box: Toolbox, options: StdioOptions = {}): { close(): Promise<void> } {
  const { input = process.stdin, output = process.stdout } = options;
  const service = new Service(box, options, (signal) => new LateSignal(signal) as object as AbortSignal);
  const identify = identifier(service.core, options.caller);
  const createServer = (): Server => {
    const server = service.createServer(identify, options.caller ? Server : LeanServer);
    announceTo(service.core, server);
    return server;
  };
  return serve(createServer, {
    transport: new StdioServerTransport(input, output, { maxBufferSize: service.maxMessageBytes }),
  });
}

/**
 * The SDK copies each request's context to add helpers for logging, forms and sampling, which takes a twentieth of a
 * call's time. A toolbox uses none of them, so only a host's `caller` could need them.
 */
class LeanServer extends Server {
  protected override buildContext(context: BaseContext, info?: MessageExtraInfo): ServerContext {
    return context.mcpReq.method === 'tools/call'
      ? (context as ServerContext)
      : super.buildContext(context, info);
  }
}

/**
 * As much of a request's signal as a plain call uses. Listening to a new signal is slow, and most such calls end within
 * the tick in which they began. So this listens only for a call that outlasts that tick, and first catches up on an abort.
 */
class LateSignal {
  readonly #signal: AbortSignal;
  #listener: (() => void) | undefined;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  get aborted(): boolean {
    return this.#signal.aborted;
  }

  get reason(): unknown {
    return this.#signal.reason;
  }

  addEventListener(type: 'abort', listener: () => void): void {
    this.#listener = listener;
    // The listener holds its call's result, so a callback that is still queued must not hold the listener.
    process.nextTick(() => {
      if (!this.#listener) return;
      if (this.aborted) this.#listener();
      else this.#signal.addEventListener(type, () => this.#listener?.());
    });
  }

  removeEventListener(): void {
    this.#listener = undefined;
  }
}
