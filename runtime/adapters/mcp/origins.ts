// Which web pages may call the handler, and the headers without which a browser would not let them.

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Whether a page is among `allowedOrigins`, by its origin or its host name. */
export function isListed(origin: string, allowedOrigins: readonly string[]): boolean {
  return (
    allowedOrigins.includes(origin) ||
    (URL.canParse(origin) && allowedOrigins.includes(new URL(origin).hostname))
  );
}

/** Whether a page may call without being listed. */
export function isOwn(origin: string, url: string, isAuthenticated: boolean): boolean {
  if (!URL.canParse(origin)) return false;
  const [page, own] = [new URL(origin), new URL(url)];
  if (LOOPBACK.includes(page.hostname) && LOOPBACK.includes(own.hostname)) return true;
  // A page whose name is rebound to this address looks like the server's own, and only authentication stops it.
  return isAuthenticated && page.host === own.host;
}

/** A preflight carries no credentials, so it is answered before anyone is asked who is calling. */
export function preflight({ headers }: Request): Response {
  return new Response(null, {
    status: 204,
    headers: {
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': headers.get('access-control-request-headers') ?? '',
      'access-control-max-age': '3600',
    },
  });
}

/** It makes a copy, because the headers of a response that the host gave may be frozen. */
export function readableBy(origin: string, response: Response): Response {
  const copy = new Response(response.body, response);
  copy.headers.set('access-control-allow-origin', origin);
  copy.headers.set('access-control-expose-headers', 'mcp-session-id, mcp-protocol-version, www-authenticate');
  copy.headers.append('vary', 'origin');
  return copy;
}
