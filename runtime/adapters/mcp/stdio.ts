import type { Readable, Writable } from 'node:stream';
import { serveStdio as serve, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { Toolbox } from '../../toolbox.js';
import type { McpOptions } from './options.js';
import { Service } from './service.js';

/** Options of `serveStdio`. */
export interface StdioOptions extends McpOptions {
  /** Defaults to standard input. */
  readonly input?: Readable;
  /** Defaults to standard output, to which nothing else may then write. */
  readonly output?: Writable;
}

const served = new WeakSet<Toolbox>();

/** Serves the toolbox to the one client that started this process, until the input ends or `close` is called. */
export function serveStdio(box: Toolbox, options: StdioOptions = {}): { close(): Promise<void> } {
  const { input = process.stdin, output = process.stdout } = options;
  const service = new Service(box, options);
  // A process has one client, whose name must outlast a restart as its handles do. Any further one is a stranger.
  const caller = { id: served.has(box) ? crypto.randomUUID() : 'stdio' };
  served.add(box);
  return serve(() => service.createServer(() => caller), {
    transport: new StdioServerTransport(input, output, { maxBufferSize: service.maxMessageBytes }),
  });
}
