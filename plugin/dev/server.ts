// The page can run tools and read what they did, so every request must prove that it comes from the page.

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../runtime/errors.js';

const MAX_BODY_BYTES = 16 * 2 ** 20;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

type Reply = readonly [status: number, type: string, body: string | Buffer];

type Answer = (method: string, input: unknown) => Promise<unknown>;

const refusal = (status: number, message: string): Reply => [status, 'text/plain', message];

/** Listens on loopback, and gives the address of the page with its token. */
export async function serve(port: number, answer: Answer): Promise<string> {
  // A cookie would be sent to every other port of this machine, so the token stays in the address.
  const token = randomBytes(24).toString('base64url');
  const asset = (name: string): Buffer => readFileSync(new URL(`page/${name}`, import.meta.url));
  const files = new Map<string, Reply>([
    ['/', [200, 'text/html', shellOf(token)]],
    ['/app.js', [200, 'text/javascript', asset('app.js')]],
    ['/style.css', [200, 'text/css', asset('style.css')]],
  ]);

  async function replyTo(request: IncomingMessage): Promise<Reply> {
    const { host = '', origin } = request.headers;
    // Another site can reach a local port under its own name, by rebinding that name to this address.
    if (!/^(?:127\.0\.0\.1|localhost)(?::\d+)?$/.test(host)) return refusal(403, 'This host is not allowed.');
    if (origin !== undefined && origin !== `http://${host}`)
      return refusal(403, 'This origin is not allowed.');
    const { pathname, searchParams } = new URL(request.url!, `http://${host}`);
    if (!isSame(searchParams.get('token') ?? '', token))
      return refusal(401, 'The token is missing or old. Open the address that toolwright dev printed.');
    if (request.method === 'GET') return files.get(pathname) ?? refusal(404, 'There is no such page.');
    if (request.method !== 'POST' || !pathname.startsWith('/api/')) return refusal(405, 'Use GET or POST.');
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
      return refusal(413, 'A request must state its length, which may be 16 MB at most.');
    const result = await answer(pathname.slice('/api/'.length), await json(request));
    return [200, 'application/json', JSON.stringify(result ?? null)];
  }

  const server = createServer(async (request, response) => {
    const [status, type, body] = await replyTo(request).catch((error) => refusal(400, messageOf(error)));
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
}

function isSame(given: string, token: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(token)];
  return one.length === other.length && timingSafeEqual(one, other);
}

function shellOf(token: string): string {
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Toolwright</title><link rel="icon" href="data:,"><link rel="stylesheet" href="/style.css?token=${token}">
<script type="module" src="/app.js?token=${token}"></script></head>
<body><div id="root"></div></body></html>
`;
}
