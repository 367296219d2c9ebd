import { Toolbox } from 'toolwright';
import { createHandler } from 'toolwright/mcp';
import { expect, test } from 'vitest';

const handler = createHandler(new Toolbox(), {
  allowedOrigins: ['https://app.example'],
  caller: () => undefined,
});

function send(method: string, origin: string) {
  const headers = { origin, 'access-control-request-headers': 'authorization, mcp-param-region' };
  return handler.fetch(new Request('http://127.0.0.1/mcp', { method, headers }));
}

test("an allowed page's preflight is answered without credentials", async () => {
  const { status, headers } = await send('OPTIONS', 'https://app.example');
  expect(status).toBe(204);
  expect(Object.fromEntries(headers)).toMatchObject({
    'access-control-allow-origin': 'https://app.example',
    'access-control-allow-headers': 'authorization, mcp-param-region',
    'access-control-allow-methods': 'GET, POST, DELETE',
    vary: 'origin',
  });
});

test('an allowed page may read a refusal, its challenge and a session id', async () => {
  const { status, headers } = await send('POST', 'https://app.example');
  expect([status, headers.get('access-control-allow-origin')]).toEqual([401, 'https://app.example']);
  expect(headers.get('access-control-expose-headers')).toMatch(/mcp-session-id.*www-authenticate/);
});

test.each(['https://other.example', 'http://localhost:5173', 'null'])(
  '%s, which is not listed, may read nothing',
  async (origin) => {
    const { ok, headers } = await send('OPTIONS', origin);
    expect([ok, headers.has('access-control-allow-origin')]).toEqual([false, false]);
  },
);
