// The 2025 protocol over HTTP. The SDK's own handler serves it without sessions, and so cannot elicit or cancel.

import {
  type McpHandlerRequestOptions,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { Caller } from './options.js';
import { Pool } from './pool.js';
import type { Identify, Service } from './service.js';

interface Session {
  readonly transport: WebStandardStreamableHTTPServerTransport;
  /** The id of the caller that opened it, if the host names callers. */
  readonly owner: string | undefined;
  isBusy(): boolean;
  close(): void;
}

export class Sessions {
  readonly #service: Service;
  readonly #identify: Identify;
  readonly #pool = new Pool<Session>();

  constructor(service: Service, identify: Identify) {
    this.#service = service;
    this.#identify = identify;
  }

  async fetch(
    request: Request,
    caller: Caller | undefined,
    options?: McpHandlerRequestOptions,
  ): Promise<Response> {
    const id = request.headers.get('mcp-session-id');
    const session = id === null ? await this.#open(caller) : this.#pool.get(id);
    if (!session || session.owner !== caller?.id) return refusal(404, 'Session not found');
    return session.transport.handleRequest(request, options);
  }

  close(): void {
    this.#pool.close();
  }

  /** The transport refuses a first request that is no `initialize`, and then nothing is kept. */
  async #open(caller: Caller | undefined): Promise<Session> {
    const id = crypto.randomUUID();
    const transport = new WebStandardStreamableHTTPServerTransport({
      maxRequestBodySize: this.#service.maxMessageBytes,
      sessionIdGenerator: () => id,
      onsessioninitialized: () => void this.#pool.set(id, session),
      onsessionclosed: () => this.#pool.delete(id),
    });
    // The session's id is a credential, and a caller's id reaches tools and stores.
    let latest = caller ?? { id: crypto.randomUUID() };
    const server = this.#service.createServer('legacy', (context) =>
      caller ? (latest = this.#identify(context)!) : latest,
    );
    const session: Session = {
      transport,
      owner: caller?.id,
      isBusy: () => this.#service.isBusy(latest),
      close: () => void server.close(),
    };
    await server.connect(transport);
    return session;
  }
}

export function refusal(status: number, message: string): Response {
  return Response.json({ jsonrpc: '2.0', error: { code: -32000, message }, id: null }, { status });
}
