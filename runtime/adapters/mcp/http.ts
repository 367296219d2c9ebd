import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  type McpHandlerRequestOptions,
} from '@modelcontextprotocol/server';
import type { Toolbox } from '../../toolbox.js';
import { announce, checked, watchTools } from './clients.js';
import { Connections, refusal } from './connections.js';
import type { Caller, McpOptions } from './options.js';
import { Service } from './service.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

type Admitted = Caller | Response | undefined;

/** Options of `createHandler`. */
export interface HandlerOptions extends McpOptions {
  /**
   * Says who is making each request; `authInfo` is what was given to `fetch`. Return a `Response`, or nothing
   * for a 401, to refuse it. Without this option every client is let in.
   */
  readonly caller?: (request: Request, authInfo: AuthInfo | undefined) => Admitted | Promise<Admitted>;
  /** The other sites whose pages may call it, each as an origin (`https://app.example`) or a host name. */
  readonly allowedOrigins?: readonly string[];
}

/** A Streamable HTTP endpoint. For `node:http` or Express, wrap it in the SDK's `toNodeHandler`. */
export interface McpHandler {
  readonly fetch: (request: Request, options?: McpHandlerRequestOptions) => Promise<Response>;
  /** Aborts every unfinished call and ends every session. */
  readonly close: () => Promise<void>;
}

/** Serves the toolbox over Streamable HTTP, on both generations of the protocol. */
export function createHandler(box: Toolbox, options: HandlerOptions = {}): McpHandler {
  const service = new Service(box, options);
  const limit = { maxRequestBodySize: service.maxMessageBytes };
  const callers = new WeakMap<Request, Caller>();
  const connections = new Connections(service, callers);
  const stateless = createMcpHandler(
    ({ requestInfo }) => service.createServer(() => callers.get(requestInfo!) ?? {}),
    { legacy: 'reject', ...limit },
  );
  const stopWatching = watchTools(service.core, () => {
    connections.announceTools();
    stateless.notify.toolsChanged();
  });
  // On the 2026 protocol a client listens through another request than the one that searched.
  service.onFound = (server) =>
    (server.getNegotiatedProtocolVersion() ?? '') < '2026'
      ? announce(server)
      : stateless.notify.toolsChanged();
  let isClosed = false;

  return {
    async fetch(request, extra) {
      if (isClosed) return refusal(503, 'The server is closing');
      if (isForeign(request, options)) return refusal(403, 'This Origin is not among the allowedOrigins');
      if (options.caller) {
        const caller = await options.caller(request, extra?.authInfo);
        if (caller instanceof Response) return caller;
        if (!caller) return refusal(401, 'Unauthorized', { 'www-authenticate': 'Bearer' });
        callers.set(request, checked(caller));
      }
      return (await isLegacyRequest(request, extra?.parsedBody, limit))
        ? connections.fetch(request, extra)
        : stateless.fetch(request, extra);
    },
    close() {
      isClosed = true;
      stopWatching();
      connections.close();
      return stateless.close();
    },
  };
}

function isForeign({ headers, url }: Request, { allowedOrigins = [], caller }: HandlerOptions): boolean {
  const given = headers.get('origin');
  if (given === null || allowedOrigins.includes(given)) return false;
  if (!URL.canParse(given)) return true;
  const [page, own] = [new URL(given), new URL(url)];
  const isLocal = LOOPBACK.includes(page.hostname) && LOOPBACK.includes(own.hostname);
  // A page whose name is rebound to this address looks like the server's own, and only authentication stops it.
  return !(isLocal || allowedOrigins.includes(page.hostname) || (caller && page.host === own.host));
}
