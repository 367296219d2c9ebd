import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { OAuthError, OAuthErrorCode } from '@modelcontextprotocol/server';
import { Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { createHandler } from 'toolwright/mcp';
import { expect, onTestFinished, test } from 'vitest';
import { connect, NEW, OLD, textOf } from '../../../../runtime/adapters/mcp/connect.js';

/** `handlerAt` is given the origin, which both servers need to describe themselves. */
async function onLoopback(handlerAt) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const serve = toNodeHandler(handlerAt(origin));
  server.on('request', (request, response) => void serve(request, response));
  return origin;
}

const metadataOf = (issuer: string) => ({
  issuer,
  authorization_endpoint: `${issuer}/authorize`,
  token_endpoint: `${issuer}/token`,
  registration_endpoint: `${issuer}/register`,
  response_types_supported: ['code'],
  code_challenge_methods_supported: ['S256'],
});

/** An authorization server at which Ada is signed in and agrees to everything, and an MCP server that trusts it. */
async function startServers() {
  const tokens = new Map();
  let asked;
  const issuer = await onLoopback((origin) => ({
    async fetch(request: Request) {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname === '/register') return Response.json({ ...(await request.json()), client_id: 'desk' });
      if (pathname === '/authorize') {
        asked = Object.fromEntries(searchParams);
        return Response.redirect(`${asked.redirect_uri}?code=c-1`);
      }
      if (pathname !== '/token') return Response.json(metadataOf(origin));
      const form = new URLSearchParams(await request.text());
      const challenge = createHash('sha256').update(form.get('code_verifier')!).digest('base64url');
      if (challenge !== asked.code_challenge)
        return Response.json({ error: 'invalid_grant' }, { status: 400 });
      tokens.set('t-1', { user: 'ada', resource: asked.resource, scopes: asked.scope.split(' ') });
      return Response.json({ access_token: 't-1', token_type: 'Bearer', expires_in: 60 });
    },
  }));

  async function verifyAccessToken(token: string) {
    if (!tokens.has(token)) throw new OAuthError(OAuthErrorCode.InvalidToken, 'Unknown token');
    const { user, resource, scopes } = tokens.get(token);
    const expiresAt = Date.now() / 1000 + 60;
    return { token, clientId: 'desk', scopes, expiresAt, resource: new URL(resource), extra: { user } };
  }
  const execute = (_args, { threadId }) => threadId;
  const box = new Toolbox({ tools: [dynamicTool({ name: 'whoami', inputSchema: {}, execute })] });
  const origin = await onLoopback((own) => {
    const handler = createHandler(box, {
      oauth: {
        resourceServerUrl: new URL('/mcp', own),
        oauthMetadata: metadataOf(issuer),
        requiredScopes: ['shop'],
        verifier: { verifyAccessToken },
      },
      caller: (_request, { extra: { user } }) => user && { id: user },
    });
    onTestFinished(handler.close);
    return handler;
  });
  return { url: new URL('/mcp', origin), issuer, tokens };
}

test.each([OLD, NEW])('the official client signs in on %s, knowing only the URL', async (version) => {
  const { url, issuer } = await startServers();
  const kept = {};
  const redirectUrl = 'http://127.0.0.1/callback';
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (state) => void (kept.discovery = state),
    redirectToAuthorization: (page) => void (kept.page = page),
  };
  const first = new StreamableHTTPClientTransport(url, { authProvider });
  await expect(connect(first, version)).rejects.toThrow(UnauthorizedError);
  expect(kept.page.origin).toBe(issuer);

  const { headers } = await fetch(kept.page, { redirect: 'manual' });
  await first.finishAuth(new URL(headers.get('location')!).searchParams);
  const { call } = await connect(new StreamableHTTPClientTransport(url, { authProvider }), version);
  expect(textOf(await call('whoami'))).toBe('ada');
});

test('a token must be known, for this server, of the scope, and of someone whom the host lets in', async () => {
  const { url, tokens } = await startServers();
  const good = { user: 'ada', resource: url.href, scopes: ['shop'] };
  tokens.set('elsewhere', { ...good, resource: 'https://other.example/mcp' });
  tokens.set('narrow', { ...good, scopes: [] }).set('nobody', { ...good, user: undefined });
  const answers = await Promise.all(
    ['made-up', 'elsewhere', 'narrow', 'nobody'].map((token) =>
      fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` } }),
    ),
  );
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 403, 403]);
  expect(answers[0].headers.get('www-authenticate')).toContain(
    `resource_metadata="${url.origin}/.well-known/oauth-protected-resource/mcp"`,
  );
  expect(() => createHandler(new Toolbox(), { oauth: {} })).toThrow('oauth needs a verifier');
});

test('onError hears of a fault in the verifier or in caller, but not of a refused token', async () => {
  const heard = [];
  const origin = await onLoopback((own) => {
    const resource = new URL('/mcp', own);
    async function verifyAccessToken(token: string) {
      if (token === 'unknown') throw new OAuthError(OAuthErrorCode.InvalidToken, 'Unknown token');
      if (token === 'unchecked') throw new Error('The issuer is down');
      return { token, clientId: 'desk', scopes: [], expiresAt: Date.now() / 1000 + 60, resource };
    }
    const handler = createHandler(new Toolbox(), {
      oauth: { resourceServerUrl: resource, oauthMetadata: metadataOf(own), verifier: { verifyAccessToken } },
      caller: (_request, { extra }) => ({ id: extra?.user }),
      onError: ({ message }) => heard.push(message),
    });
    onTestFinished(handler.close);
    return handler;
  });
  const statusOf = async (token: string) =>
    (await fetch(`${origin}/mcp`, { method: 'POST', headers: { authorization: `Bearer ${token}` } })).status;
  expect([await statusOf('unknown'), await statusOf('unchecked'), await statusOf('nameless')]).toEqual([
    401, 500, 500,
  ]);
  expect(heard).toEqual(['The issuer is down', 'A caller must have an id, which is a string.']);
});
