import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  type McpHandlerRequestOptions,
} from '@modelcontextprotocol/server';
import type { Toolbox } from '../../toolbox.js';
import type { Caller, McpOptions } from './options.js';
import { Service } from './service.js';
import { refusal, Sessions } from './sessions.js';

type Verdict = Caller | Response | undefined;

/** Options of `createHandler`. */
export interface HandlerOptions extends McpOptions {
  /**
   * Says who is making each request; `authInfo` is what was given to `fetch`. Return a `Response`, or nothing
   * for a 401, to refuse it. Without this option every client is let in, and kept apart from the others.
   */
  readonly caller?: (request: Request, authInfo: AuthInfo | undefined) => Verdict | Promise<Verdict>;
}

/** A Streamable HTTP endpoint. For `node:http` or Express, wrap it in the SDK's `toNodeHandler`. */
export interface McpHandler {
  readonly fetch: (request: Request, options?: McpHandlerRequestOptions) => Promise<Response>;
  /** Aborts every unfinished call and ends every session. */
  readonly close: () => Promise<void>;
}

/** Serves the toolbox over Streamable HTTP, on both generations of the protocol. It checks neither Host nor Origin. */
export function createHandler(box: Toolbox, options: HandlerOptions = {}): McpHandler {
  const service = new Service(box, options);
  const limit = { maxRequestBodySize: service.maxMessageBytes };
  const callers = new WeakMap<Request, Caller>();
  const sessions = new Sessions(service, ({ http }) => callers.get(http!.req!));
  const stateless = createMcpHandler(
    ({ era, requestInfo }) => service.createServer(era, () => callers.get(requestInfo!)),
    {
      legacy: 'reject',
      ...limit,
    },
  );
  let isClosed = false;

  return {
    async fetch(request, extra) {
      if (isClosed) return refusal(503, 'The server is closing');
      if (options.caller) {
        const caller = await options.caller(request, extra?.authInfo);
        if (caller instanceof Response) return caller;
        if (!caller) return refusal(401, 'Unauthorized');
        // Everyone whose id was left out by mistake would otherwise be one caller.
        if (typeof caller.id !== 'string' || !caller.id) throw new TypeError('A caller must have an id.');
        callers.set(request, caller);
      }
      return (await isLegacyRequest(request, extra?.parsedBody, limit))
        ? sessions.fetch(request, callers.get(request), extra)
        : stateless.fetch(request, extra);
    },
    close() {
      isClosed = true;
      service.close();
      sessions.close();
      return stateless.close();
    },
  };
}
