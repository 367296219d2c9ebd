import type { McpServer } from '@modelcontextprotocol/server';
import type { Toolbox } from '../../toolbox.js';
import { announceTo, identifier, type Identify } from './clients.js';
import { CALL_TOOL } from './listing.js';
import type { McpOptions } from './options.js';
import { Service } from './service.js';

/** Options of `mount`. */
export interface MountOptions extends Pick<McpOptions, 'dryRun' | 'locals' | 'offer' | 'onError' | 'target'> {
  /** Says who is making each request for the toolbox's tools. Return nothing to hide and refuse them. */
  readonly caller?: Identify;
}

/** Adds the toolbox's tools to your own server, beside its tools, resources and prompts. Call it before `connect`. */
export function mount(mcp: McpServer, box: Toolbox, options: MountOptions = {}): void {
  const { server } = mcp;
  const service = new Service(box, options);
  const { core, offering } = service;
  const names = [...core.registry.tools, ...offering.parts.map(({ entry }) => entry)].map(({ name }) => name);
  const taken = [...names, ...(offering.grows ? [CALL_TOOL] : [])].find((name) =>
    mcp.toolInputSchemaJson(name),
  );
  if (taken) throw new Error(`Duplicate tool name ${taken}: the server has a tool of that name too.`);
  if (!server.getCapabilities().tools?.listChanged)
    server.registerCapabilities({ tools: { listChanged: true } });
  announceTo(core, service.attach(server, identifier(core, options.caller)));
}
