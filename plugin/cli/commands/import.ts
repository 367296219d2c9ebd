import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, parse as parsePath } from 'node:path';
import { listAll, type ListedTool, type McpClient } from '../../../runtime/adapters/dynamic/mcp-client.js';
import { messageOf } from '../../../runtime/errors.js';
import { needing, parse, UsageError } from '../command.js';
import { changesSince, toolsetText } from '../import/toolset-text.js';
import { identifierOf } from '../import/type-text.js';
import { printable } from '../views/words.js';

const OPTIONS = {
  out: { type: 'string', short: 'o' },
  name: { type: 'string' },
  prefix: { type: 'string' },
  header: { type: 'string', multiple: true },
  trusted: { type: 'boolean' },
  check: { type: 'boolean' },
} as const;

export async function run(args: string[]): Promise<number> {
  const { values, positionals: server } = parse(args, OPTIONS, [1, Infinity]);
  const { out, prefix, header = [], trusted = false, check } = values;
  if (check && !out) throw new UsageError('--check needs the file to check: give it as --out FILE.');
  const before = out && existsSync(out) ? readFileSync(out, 'utf8') : undefined;
  const tools = await toolsOf(server, header);
  const changes = before === undefined ? undefined : changesSince(before, tools);
  if (!changes && (check || before?.trim()))
    throw new UsageError(`${out} is not a file that this command wrote.`);
  if (check) {
    console.log(changes!.map(printable).join('\n') || 'No changes.');
    return changes![0] ? 1 : 0;
  }

  const words = values.name ?? (out ? parsePath(out).name : 'server');
  const className = identifierOf(
    words.replace(/(?:^|[-_. ]+)(\w)/g, (_, first: string) => first.toUpperCase()),
  );
  const text = toolsetText(tools, { className, prefix, isTrusted: trusted });
  if (!out) {
    process.stdout.write(text);
    return 0;
  }
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(out, text);
  console.log(`Wrote ${tools.length} tools to ${out}, as the toolset ${className}.`);
  return 0;
}

/** `server` is a URL, or a command with its arguments. */
async function toolsOf([first, ...args]: string[], headerLines: readonly string[]): Promise<ListedTool[]> {
  const { Client, StreamableHTTPClientTransport } = await needing(
    'client',
    import('@modelcontextprotocol/client'),
  );
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const headers = headerLines.map((line) => line.split(/:\s*(.*)/s, 2) as [string, string]);
  const client = new Client({ name: 'toolwright', version: '0' }, { versionNegotiation: { mode: 'auto' } });
  try {
    await client.connect(
      /^https?:\/\//.test(first!)
        ? new StreamableHTTPClientTransport(new URL(first!), { requestInit: { headers } })
        : new StdioClientTransport({ command: first!, args, env: process.env as Record<string, string> }),
    );
    return await listAll(client as McpClient);
  } catch (thrown) {
    throw new UsageError(`Could not list the tools of ${first}: ${printable(messageOf(thrown))}`);
  } finally {
    await client.close();
  }
}
