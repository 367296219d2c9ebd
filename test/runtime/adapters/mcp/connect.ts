import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { PassThrough } from 'node:stream';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { Toolbox } from 'toolwright';
import { createHandler, type HandlerOptions, serveStdio } from 'toolwright/mcp';
import { onTestFinished } from 'vitest';

export const OLD = '2025-11-25';
export const NEW = '2026-07-28';

export const WAYS = [
  ['stdio', OLD],
  ['stdio', NEW],
  ['HTTP', OLD],
  ['HTTP', NEW],
] as const;

/** Answers an elicitation. Without one the client does not declare that it can. */
export type OnForm = (form) => unknown;

export function accept(value: unknown) {
  return ({ requestedSchema }) => ({
    action: 'accept',
    content: { [Object.keys(requestedSchema.properties)[0]]: value },
  });
}

export function textOf(result): string {
  return result.content[0].text;
}

/** The arguments that pass these results on. */
export function using(...results) {
  return { use_results: results.map(({ structuredContent }) => structuredContent.result_handle) };
}

/** The official client, closed when the test ends. `received` collects all that the server sends it. */
export async function connect(transport, version: string, onForm?: OnForm) {
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    {
      capabilities: onForm ? { elicitation: { form: {} } } : {},
      ...(version === NEW && { versionNegotiation: { mode: { pin: NEW } } }),
    },
  );
  if (onForm) client.setRequestHandler('elicitation/create', ({ params }) => onForm(params));
  await client.connect(transport);
  onTestFinished(() => client.close());

  const received: unknown[] = [];
  const { onmessage } = transport;
  transport.onmessage = (message, extra) => {
    received.push(message);
    onmessage(message, extra);
  };
  const call = (name: string, args = {}, options?) => client.callTool({ name, arguments: args }, options);
  return { client, call, received };
}

export function overHttp(url: string, user?: string) {
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: user ? { authorization: user } : {} },
  });
}

/** Serves the toolbox on a loopback port until the test ends, and gives the URL. */
export async function listen(box: Toolbox, options?: HandlerOptions) {
  const handler = createHandler(box, options);
  const serve = toNodeHandler(handler);
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    await handler.close();
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

/** One client of a server of its own. */
export async function open(box: Toolbox, way: string, version: string, onForm?: OnForm, options = {}) {
  if (way === 'HTTP') {
    const url = await listen(box, { caller: () => ({ id: 'someone' }), ...options });
    return connect(overHttp(url), version, onForm);
  }
  const [input, output] = [new PassThrough(), new PassThrough()];
  const server = serveStdio(box, { input, output, ...options });
  onTestFinished(() => server.close());
  // The framing is the same both ways, and the client's own transport can only start a process.
  return connect(new StdioServerTransport(output, input), version, onForm);
}

/** One `tools/call` of the 2026 protocol by hand, which the official client would follow up by itself. */
export async function post(url: string, user: string | undefined, params, send = fetch) {
  const response = await send(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': NEW,
      'mcp-method': 'tools/call',
      'mcp-name': params.name,
      ...(user && { authorization: user }),
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: {
        ...params,
        _meta: {
          'io.modelcontextprotocol/protocolVersion': NEW,
          'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
        },
      },
    }),
  });
  return response.json();
}
