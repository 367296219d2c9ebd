import {
  type AuthInfo,
  type AuthMetadataOptions,
  type BearerAuthOptions,
  buildOAuthProtectedResourceMetadata,
  getOAuthProtectedResourceMetadataUrl,
  OAuthError,
  oauthMetadataResponse,
  requireBearerAuth,
  createMcpHandler,
  isLegacyRequest,
  type McpHandlerRequestOptions,
} from '@modelcontextprotocol/server';
import type { Toolbox } from '../../toolbox.js';
import { checked, watchTools } from './clients.js';
import { Connections, refusal } from './connections.js';
import type { Caller, McpOptions } from './options.js';
import { Service } from './service.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

type Admitted = Caller | Response | undefined;

/** Options of `createHandler`. */
export interface HandlerOptions extends McpOptions {
  /**
   * Says who is making each request; `authInfo` comes from `oauth`, or from the call of `fetch`. Return a `Response`, or nothing
   * for a 401, to refuse it. Without this option every client is let in.
   */
  readonly caller?: (request: Request, authInfo: AuthInfo | undefined) => Admitted | Promise<Admitted>;
  /** The other sites whose pages may call it, each as an origin (`https://app.example`) or a host name. */
  readonly allowedOrigins?: readonly string[];
  /** Serves the metadata by which a client finds your authorization server, and demands its tokens. It needs `caller`. */
  readonly oauth?: AuthMetadataOptions & Omit<BearerAuthOptions, 'resourceMetadataUrl'>;
}

/** A Streamable HTTP endpoint. For `node:http` or Express, wrap it in the SDK's `toNodeHandler`. */
export interface McpHandler {
  readonly fetch: (request: Request, options?: McpHandlerRequestOptions) => Promise<Response>;
  /** Aborts every unfinished call and ends every session. */
  readonly close: () => Promise<void>;
}

/** Serves the toolbox over Streamable HTTP, on both generations of the protocol. */
export function createHandler(box: Toolbox, options: HandlerOptions = {}): McpHandler {
  const { allowedOrigins = [], oauth } = options;
  const service = new Service(box, options);
  const verify = oauth && verifierOf(oauth, options, service.onError);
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
  let isClosed = false;

  async function serve(request: Request, given?: McpHandlerRequestOptions): Promise<Response> {
    if (isClosed) return refusal(503, 'The server is closing');
    const authInfo = verify ? await verify(request) : given?.authInfo;
    if (authInfo instanceof Response) return authInfo;
    try {
      if (options.caller) {
        const caller = await options.caller(request, authInfo);
        if (caller instanceof Response) return caller;
        // After a 401 a client would sign in again, and come back with another token for the same person.
        if (!caller)
          return verify
            ? refusal(403, 'Forbidden')
            : refusal(401, 'Unauthorized', { 'www-authenticate': 'Bearer' });
        callers.set(request, checked(caller));
      }
    } catch (error) {
      // The SDK's `toNodeHandler` turns this into a 500, and logs nothing.
      service.onError(error);
      throw error;
    }
    const extra = { ...given, authInfo };
    return (await isLegacyRequest(request, extra.parsedBody, limit))
      ? connections.fetch(request, extra)
      : stateless.fetch(request, extra);
  }

  return {
    async fetch(request, extra) {
      const metadata = oauth && oauthMetadataResponse(request, oauth);
      if (metadata) return metadata;
      const origin = request.headers.get('origin');
      if (origin !== null && isListed(origin, allowedOrigins))
        return readableBy(
          origin,
          request.method === 'OPTIONS' ? preflight(request) : await serve(request, extra),
        );
      return origin === null || isOwn(origin, request.url, !!options.caller)
        ? serve(request, extra)
        : refusal(403, 'This Origin is not among the allowedOrigins');
    },
    close() {
      isClosed = true;
      stopWatching();
      connections.close();
      return stateless.close();
    },
  };
}

/**
 * Makes the check of each request's token, which refuses one that was issued for another server. Throws on options with
 * which no client could sign in.
 */
function verifierOf(
  oauth: NonNullable<HandlerOptions['oauth']>,
  { caller }: HandlerOptions,
  onError: Service['onError'],
): (request: Request) => Promise<AuthInfo | Response> {
  if (!caller || !oauth.verifier)
    throw new TypeError(
      'oauth needs a verifier that checks each token, and a caller that says whose token it is.',
    );
  buildOAuthProtectedResourceMetadata(oauth);
  const { resourceServerUrl: expectedResource } = oauth;
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(expectedResource);
  async function verifyAccessToken(token: string): Promise<AuthInfo> {
    try {
      return await oauth.verifier.verifyAccessToken(token);
    } catch (error) {
      // The SDK answers any other error with a 500, and logs nothing.
      if (!(error instanceof OAuthError)) onError(error);
      throw error;
    }
  }
  return requireBearerAuth({
    ...oauth,
    verifier: { verifyAccessToken },
    expectedResource,
    resourceMetadataUrl,
  });
}

/** Whether a page is among `allowedOrigins`, by its origin or its host name. */
function isListed(origin: string, allowedOrigins: readonly string[]): boolean {
  return (
    allowedOrigins.includes(origin) ||
    (URL.canParse(origin) && allowedOrigins.includes(new URL(origin).hostname))
  );
}

/** Whether a page may call without being listed. */
function isOwn(origin: string, url: string, isAuthenticated: boolean): boolean {
  if (!URL.canParse(origin)) return false;
  const [page, own] = [new URL(origin), new URL(url)];
  if (LOOPBACK.includes(page.hostname) && LOOPBACK.includes(own.hostname)) return true;
  // A page whose name is rebound to this address looks like the server's own, and only authentication stops it.
  return isAuthenticated && page.host === own.host;
}

/** A preflight carries no credentials, so it is answered before anyone is asked who is calling. */
function preflight({ headers }: Request): Response {
  return new Response(null, {
    status: 204,
    headers: {
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': headers.get('access-control-request-headers') ?? '',
      'access-control-max-age': '3600',
    },
  });
}

/**
 * Lets a page of that origin read the response. It makes a copy, because the headers of a response that the host gave
 * may be frozen.
 */
function readableBy(origin: string, response: Response): Response {
  const copy = new Response(response.body, response);
  copy.headers.set('access-control-allow-origin', origin);
  copy.headers.set('access-control-expose-headers', 'mcp-session-id, mcp-protocol-version, www-authenticate');
  copy.headers.append('vary', 'origin');
  return copy;
}
