import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { cli } from '../../../support/cli.js';

/** Starts `toolwright mcp FILE --http` on a free port. */
export async function startCommand(cwd: string, args: string[], node = process.execPath) {
  const child = spawn(node, [cli, 'mcp', ...args, '--http', '--port', '0'], { cwd });
  const lines: string[] = [];
  for await (const line of createInterface(child.stderr)) {
    const url = /^Serving MCP at (.*)/.exec(line)?.[1];
    if (url) return { url, stop: () => void child.kill() };
    lines.push(line);
  }
  throw new Error(lines.join('\n'));
}
