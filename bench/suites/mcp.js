import { valid } from '../lib/generate.js';
import { median, runOnce, table, target, worker } from '../lib/measure.js';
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
  const args = [worker('mcp'), JSON.stringify(valid(0)), 5000, ...Object.values(programs)];
  const runs = Array.from({ length: rounds }, () => runOnce(args).costs);
  const mediansOf = (figureOf) =>
    Object.fromEntries(
      ['wall', 'cpu'].map((key) => [key, median(runs.map((costs) => figureOf(costs, key)))]),
    );
  const rows = Object.keys(programs).map((name, at) => [name, mediansOf((costs, key) => costs[at][key])]);
  table("One MCP call over stdio: the round trip, and the server's CPU time (µs)", Object.fromEntries(rows));
  const ratios = mediansOf(([own, theirs], key) => own[key] / theirs[key]);
  for (const key in ratios) target(`${key} time against the SDK with zod`, ratios[key], 1.1);
}
