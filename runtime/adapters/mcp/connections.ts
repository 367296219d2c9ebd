// The 2025 protocol over HTTP. It needs sessions to show a form or to cancel a call, but a client's requests may reach
// any instance, also after a redeploy. So a session's id says all that an instance needs to take the session up.

import {
  type ClientCapabilities,
  type McpHandlerRequestOptions,
  type Server,
} from '@modelcontextprotocol/server';
import { keepNewest } from '../../maps.js';
import { digest } from '../../tokens.js';
import { after, ENDED_SESSION_MS, IDLE_SESSION_MS } from '../../stores/lifetimes.js';
import { announce } from './clients.js';
import { showsForms } from './forms.js';
import type { Caller } from './options.js';
import type { Service } from './service.js';
import { SessionTransport } from './session-transport.js';

const MAX_CONNECTIONS = 1000;

/** A random part, whether the client shows forms, and a digest of both with the id of the caller that opened it. */
const SESSION_ID = /^([\da-f-]{36}\.(forms|plain))\.([\da-f]{32})$/;

interface Connection {
  readonly server: Server;
  readonly transport: SessionTransport;
  /** Settles when the transport takes requests. */
  ready: Promise<unknown>;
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
    this.#evict();
    const [id, caller] = [request.headers.get('mcp-session-id'), this.#callers.get(request)];
    const connection = await (id === null
      ? this.#begin(request, options, caller?.id)
      : this.#find(id, request, caller?.id));
    if (!connection) return refusal(404, 'Session not found');
    await connection.ready;
    const { transport } = connection;
    transport.privateData = caller?.privateData;
    const formId = request.method === 'GET' && request.headers.get('last-event-id');
    if (!formId) return transport.handleRequest(request, options);
    const resumed = transport.resume(formId, (parsedBody) => {
      const post = postOf(request.url, parsedBody, request.headers);
      if (caller) this.#callers.set(post, caller);
      return transport.handleRequest(post, { ...options, parsedBody });
    });
    return resumed ?? refusal(400, 'No event had this Last-Event-ID');
  }

  announceTools(): void {
    for (const { server } of this.#open.values()) announce(server);
  }

  close(): void {
    this.#service.isHandingOver = true;
    for (const { server } of this.#open.values()) void server.close();
  }

  /** Opens a new session. The transport refuses a first request that is not `initialize`, and the session is then dropped. */
  async #begin(
    request: Request,
    options: McpHandlerRequestOptions | undefined,
    owner?: string,
  ): Promise<Connection> {
    const body =
      options?.parsedBody ??
      (await request
        .clone()
        .json()
        .catch(() => undefined));
    const { params } = Object([body].flat()[0]) as { params?: { capabilities?: ClientCapabilities } };
    const start = `${crypto.randomUUID()}.${showsForms(params?.capabilities) ? 'forms' : 'plain'}`;
    const id = `${start}.${await digest(start, owner)}`;
    return this.#connect(id, await digest(id));
  }

  async #find(id: string, request: Request, owner: string | undefined): Promise<Connection | undefined> {
    const [, start, kind, check] = SESSION_ID.exec(id) ?? [];
    if (!start || check !== (await digest(start, owner))) return undefined;
    const key = await digest(id);
    // The client may have ended the session on another instance, even if this one holds it.
    if ((await this.#service.core.store.get([endedKey(key)]))[0])
      return void this.#open.get(id)?.server.close();
    const connection = this.#open.get(id) ?? takenUp(this.#connect(id, key), request, kind === 'forms');
    connection.usedAt = Date.now();
    keepNewest(this.#open, id, connection, Infinity);
    return connection;
  }

  /** A session's id is a credential, so its digest `key` stands for it in the store and as an unnamed caller's id. */
  #connect(id: string, key: string): Connection {
    const { core, maxMessageBytes, onError } = this.#service;
    const transport = new SessionTransport(core, key, onError, {
      maxRequestBodySize: maxMessageBytes,
      sessionIdGenerator: () => id,
      onsessioninitialized: () => void this.#open.set(id, connection),
      onsessionclosed: () => core.store.put(endedKey(key), true, after(ENDED_SESSION_MS)),
    });
    const server = this.#service.createServer(({ http }) => this.#callers.get(http!.req!) ?? { id: key });
    server.onclose = () => this.#open.get(id) === connection && this.#open.delete(id);
    const connection: Connection = { server, transport, ready: transport.serve(server), usedAt: Date.now() };
    return connection;
  }

  /**
   * Closes stale connections, and idle ones beyond the limit. A busy one stays until it is stale, as closing aborts its
   * calls.
   */
  #evict(): void {
    for (const [id, { server, usedAt }] of this.#open) {
      const isStale = usedAt < Date.now() - IDLE_SESSION_MS;
      if (!isStale && this.#open.size <= MAX_CONNECTIONS) return;
      if ((isStale || !this.#service.isBusy(server)) && this.#open.delete(id)) void server.close();
    }
  }
}

/** The SDK learns of a client only from its `initialize`, which went to another instance. So it is sent a stand-in. */
function takenUp(connection: Connection, { url, headers }: Request, hasForms: boolean): Connection {
  const params = {
    protocolVersion: headers.get('mcp-protocol-version') ?? '2025-03-26',
    capabilities: hasForms ? { elicitation: { form: {} } } : {},
    clientInfo: { name: 'unknown', version: '0' },
  };
  const initialize = postOf(url, { jsonrpc: '2.0', id: crypto.randomUUID(), method: 'initialize', params });
  connection.ready = connection.ready.then(async () =>
    (await connection.transport.handleRequest(initialize)).text(),
  );
  return connection;
}

/** A request that is made in a client's place. */
function postOf(url: string, message: object, given?: Headers): Request {
  const headers = new Headers(given);
  headers.set('content-type', 'application/json');
  headers.set('accept', 'application/json, text/event-stream');
  return new Request(url, { method: 'POST', headers, body: JSON.stringify(message) });
}

function endedKey(key: string): string {
  return `mcp1 ended ${key}`;
}

export function refusal(status: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: '2.0', error: { code: -32000, message }, id: null }, { status, headers });
}
