// node --import toolwright/register src/server.ts FOLDER...

import { realpath } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { Toolbox } from 'toolwright';
import { mount } from 'toolwright/mcp';
import { Files } from './files.js';
import { isInside, type Workspace } from './roots.js';

const folders = await Promise.all(process.argv.slice(2).map((folder) => realpath(folder)));
const box = new Toolbox({ tools: [new Files()] });

/** A client's roots narrow the folders of the command line, and stand alone where that names none. */
async function workspaceOf({ server }: McpServer, canAsk: boolean): Promise<Workspace> {
  if (!canAsk || !server.getClientCapabilities()?.roots) return { roots: folders };
  const { roots } = await server.listRoots();
  const offered = await Promise.all(roots.map(({ uri }) => realpath(fileURLToPath(uri))));
  if (!folders[0]) return { roots: offered };
  const within = (paths: string[], outer: string[]) =>
    paths.filter((path) => outer.some((one) => isInside(one, path)));
  return { roots: [...new Set([...within(offered, folders), ...within(folders, offered)])] };
}

serveStdio(({ era }) => {
  const server = new McpServer({ name: 'files', version: '1.0.0' });
  // Only the 2025 protocol lets a server ask for roots while it serves a request.
  const workspace = () => workspaceOf(server, era === 'legacy');
  server.registerResource('roots', 'files://roots', { mimeType: 'text/plain' }, async ({ href }) => ({
    contents: [{ uri: href, text: (await workspace()).roots.join('\n') }],
  }));
  mount(server, box, { caller: async () => ({ locals: await workspace() }) });
  return server;
});
