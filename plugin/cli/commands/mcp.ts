import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { needing, parse, portOf, UsageError } from '../command.js';
import { loadToolbox } from '../load-toolbox.js';
import { reserveStdout } from '../streams.js';

const OPTIONS = {
  'dry-run': { type: 'boolean' },
  http: { type: 'boolean' },
  port: { type: 'string' },
  host: { type: 'string' },
  'allow-host': { type: 'string', multiple: true },
} as const;

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

export async function run(args: string[]): Promise<number> {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const { values, positionals } = parse(args.slice(0, end), OPTIONS, [1, 1]);
  const { 'dry-run': dryRun, http, port = '3000', host = '127.0.0.1', 'allow-host': allowed = [] } = values;
  if (!http && (values.port ?? values.host ?? allowed[0]) !== undefined) {
    throw new UsageError('--port, --host and --allow-host need --http.');
  }
  const file = positionals[0]!;
  // The file reads its arguments as it would under `node FILE ARGS`.
  process.argv = [process.execPath, resolve(file), ...args.slice(end + 1)];
  return http ? overHttp(file, dryRun, portOf(port), host, allowed) : overStdio(file, dryRun);
}

async function overStdio(file: string, dryRun: boolean | undefined): Promise<number> {
  const { serveStdio } = await needing('server', import('../../../runtime/adapters/mcp/index.js'));
  const output = reserveStdout();
  const server = serveStdio(await loadToolbox(file), { dryRun, output });
  await Promise.race([once(process.stdin, 'end'), once(process.stdin, 'pause')]);
  await server.close();
  // The file may hold a database open, and the client has gone. Aborted tools get a moment to clean up.
  setTimeout(() => process.exit(), 1000).unref();
  return 0;
}

async function overHttp(
  file: string,
  dryRun: boolean | undefined,
  port: number,
  host: string,
  allowed: string[],
): Promise<number> {
  const hostname = hostnameOf(host);
  const names = [...LOOPBACK, hostname, ...allowed.map(hostnameOf)];
  const { createHandler } = await needing('server', import('../../../runtime/adapters/mcp/index.js'));
  const sdk = await needing('node', import('@modelcontextprotocol/node'));
  // Listing loopback would let every local page read the answers of a server that has no authentication.
  const allowedOrigins = [
    ...[hostname].filter((name) => !LOOPBACK.includes(name)),
    ...allowed.map(hostnameOf),
  ];
  const serve = sdk.toNodeHandler(createHandler(await loadToolbox(file), { dryRun, allowedOrigins }));
  // A web page can reach a local port, under its own name if that is rebound to this address.
  const checkHost = sdk.hostHeaderValidation(names);
  const server = createServer((request, response) => {
    if (!checkHost(request, response)) return;
    if (request.url?.split('?')[0] === '/mcp') void serve(request, response);
    else response.writeHead(404).end('The MCP endpoint is /mcp.\n');
  });
  await once(server.listen(port, host), 'listening').catch((error: Error) => {
    throw new UsageError(`Cannot listen on ${hostname}:${port}: ${error.message}`);
  });
  console.error(`Serving MCP at http://${hostname}:${(server.address() as AddressInfo).port}/mcp`);
  if (!LOOPBACK.includes(hostname)) {
    console.error('Warning: there is no authentication. Whoever can reach this address can call the tools.');
  }
  return 0;
}

function hostnameOf(host: string): string {
  const url = `http://${isIPv6(host) ? `[${host}]` : host}`;
  if (!URL.canParse(url) || host.includes('/')) throw new UsageError(`"${host}" is not a host name.`);
  return new URL(url).hostname;
}
