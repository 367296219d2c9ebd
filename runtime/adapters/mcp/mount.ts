import {
  type CallToolRequest,
  type ListToolsResult,
  type McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { coreOf } from '../../run/index.js';
import type { Toolbox } from '../../toolbox.js';
import { announceTo, identifier, type Identify } from './clients.js';
import type { McpOptions } from './options.js';
import { Service, unknownTool } from './service.js';

/** Options of `mount`. */
export interface MountOptions extends Pick<McpOptions, 'dryRun' | 'locals' | 'onError'> {
  /** Says who is making each request for the toolbox's tools. Return nothing to hide and refuse them. */
  readonly caller?: Identify;
}

/** Adds the toolbox's tools to your own server, beside its tools, resources and prompts. Call it before `connect`. */
export function mount(mcp: McpServer, box: Toolbox, options: MountOptions = {}): void {
  const { server } = mcp;
  const core = coreOf(box);
  const service = new Service(box, options);
  const identify = identifier(core, options.caller);
  const taken = core.registry.tools.find(({ name }) => mcp.toolInputSchemaJson(name));
  if (taken) throw new Error(`Duplicate tool name ${taken.name}: the server has a tool of that name too.`);
  if (!server.getCapabilities().tools?.listChanged)
    server.registerCapabilities({ tools: { listChanged: true } });
  announceTo(core, server);

  server.use('tools/list', async (request, context, next) => {
    const theirs = ((await next(request, context).catch(unlessNoTools)) ?? { tools: [] }) as ListToolsResult;
    const caller = theirs.nextCursor === undefined && (await identify(context));
    const others = theirs.tools.filter(({ name }) => !core.graph.entry(name));
    return { ...theirs, tools: [...others, ...(caller ? service.list(caller) : [])] };
  });
  server.use('tools/call', async (request, context: ServerContext, next) => {
    const params = (request.params ?? {}) as CallToolRequest['params'];
    if (core.graph.entry(params.name)) return service.call(server, params, context, await identify(context));
    const result = await next(request, context).catch(unlessNoTools);
    if (!result) throw unknownTool(String(params.name));
    return result;
  });
}

/** A server that has registered no tool of its own has no handler for them. */
function unlessNoTools(thrown: unknown): undefined {
  if (thrown instanceof ProtocolError && thrown.code === (ProtocolErrorCode.MethodNotFound as number))
    return undefined;
  throw thrown;
}
