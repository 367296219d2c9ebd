// The 2025 protocol over HTTP. The SDK's own handler serves it without sessions, and so cannot elicit or cancel.

import {
  type McpHandlerRequestOptions,
  type Server,
  WebStandardStreamableHTTPServerTransport as Transport,
} from '@modelcontextprotocol/server';
import { keepNewest } from '../../maps.js';
import { announce, identifier } from './clients.js';
import type { Caller } from './options.js';
import type { Service } from './service.js';

const MAX_CONNECTIONS = 1000;
const MAX_IDLE_MS = 24 * 60 * 60 * 1000;

interface Connection {
  readonly server: Server;
  readonly transport: Transport;
  /** The id of the caller that opened it, if the host names callers. */
  readonly owner: string | undefined;
  usedAt: number;
}

export class Connections {
  readonly #service: Service;
  readonly #callers: WeakMap<Request, Caller>;
  /** By session id, least recently used first. */
  readonly #open = new Map<string, Connection>();

  constructor(service: Service, callers: WeakMap<Request, Caller>) {
    this.#service = service;
    this.#callers = callers;
  }

  async fetch(request: Request, options?: McpHandlerRequestOptions): Promise<Response> {
    this.#sweep();
    const [id, owner] = [request.headers.get('mcp-session-id'), this.#callers.get(request)?.id];
    const connection = id === null ? await this.#connect(owner) : this.#open.get(id);
    if (!connection || connection.owner !== owner) return refusal(404, 'Session not found');
    connection.usedAt = Date.now();
    if (id !== null) keepNewest(this.#open, id, connection, Infinity);
    return connection.transport.handleRequest(request, options);
  }

  announceTools(): void {
    for (const { server } of this.#open.values()) announce(server);
  }

  close(): void {
    for (const { server } of this.#open.values()) void server.close();
  }

  /** The transport refuses a first request that is no `initialize`, and then nothing is kept. */
  async #connect(owner: string | undefined): Promise<Connection> {
    const id = crypto.randomUUID();
    const transport = new Transport({
      maxRequestBodySize: this.#service.maxMessageBytes,
      sessionIdGenerator: () => id,
      onsessioninitialized: () => void this.#open.set(id, connection),
    });
    const server = this.#service.createServer(
      identifier(this.#service.core, ({ http }) => this.#callers.get(http!.req!) ?? {}),
    );
    const connection = { server, transport, owner, usedAt: Date.now() };
    server.onclose = () => this.#open.delete(id);
    await server.connect(transport);
    return connection;
  }

  /** One caller's arrival never aborts another's call, so a busy connection goes only once it is stale. */
  #sweep(): void {
    for (const [id, { server, usedAt }] of this.#open) {
      const isStale = usedAt < Date.now() - MAX_IDLE_MS;
      if (!isStale && this.#open.size <= MAX_CONNECTIONS) return;
      if ((isStale || !this.#service.isBusy(server)) && this.#open.delete(id)) void server.close();
    }
  }
}

export function refusal(status: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: '2.0', error: { code: -32000, message }, id: null }, { status, headers });
}
