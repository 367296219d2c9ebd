import { valid } from '../lib/generate.js';
import { interleaved, table, target, worker } from '../lib/measure.js';
import { ours, zod } from '../lib/programs.js';

const REPORT = "process.on('message', () => process.send(process.cpuUsage()));";

export async function mcp(rounds) {
  const programs = {
    toolwright: await ours(
      'mcp',
      1,
      `import { Toolbox } from 'toolwright';
      import { serveStdio } from 'toolwright/mcp';
      serveStdio(new Toolbox({ tools }));
      ${REPORT}`,
    ),
    'SDK with zod': await zod(
      'mcp',
      1,
      `import { McpServer } from '@modelcontextprotocol/server';
      import { serveStdio } from '@modelcontextprotocol/server/stdio';
      import * as z from 'zod';
      serveStdio(() => {
        const server = new McpServer({ name: 'bench', version: '1' });
        server.registerTool('F0_tool0', { inputSchema: tools[0], outputSchema: z.string() }, async ({ id }) => ({
          content: [{ type: 'text', text: id }],
          structuredContent: id,
        }));
        return server;
      });
      ${REPORT}`,
    ),
  };
  const run = (file) => [worker('mcp'), file, JSON.stringify(valid(0)), 5000];
  const results = interleaved(
    Object.fromEntries(Object.entries(programs).map(([name, file]) => [name, run(file)])),
    rounds,
  );
  table("One MCP call over stdio: the round trip, and the server's CPU time (µs)", results);
  for (const key of ['wall', 'cpu'])
    target(
      `${key} time against the SDK with zod`,
      results.toolwright[key] / results['SDK with zod'][key],
      1.1,
    );
}
