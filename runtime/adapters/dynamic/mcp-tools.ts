// The tools of an MCP server, as tools of a toolbox.

import type { ToolContext } from '../../host.js';
import { canonical } from '../../schema/canonical.js';
import { formatIssues } from '../../schema/issues.js';
import { isObject } from '../../schema/kinds.js';
import type { DynamicTool } from '../../tool/registered-tool.js';
import { foreignTool, type Treatment } from './dynamic-tool.js';
import { Followers } from './followers.js';
import { mended, validatorOf } from './json-schema.js';
import { badOutput, type ListedTool, type McpClient, notRun, send } from './mcp-client.js';
import { type Connect, Connection } from './mcp-connection.js';
import { valueOf } from './mcp-results.js';
import { toolNames } from './names.js';

/** Options of `importTools`. */
export interface ImportOptions extends Pick<Treatment, 'timeoutMs' | 'tags' | 'untrusted'> {
  /** Believes the server's hints and its text. Otherwise each tool is destructive, and its results are untrusted. */
  readonly trusted?: boolean;
  /** Tools are named `prefix_name`. */
  readonly prefix?: string;
  /** The server's names of the tools to take. Defaults to all. */
  readonly include?: readonly string[];
}

/**
 * The tools of an MCP server, for a toolbox's `tools`. That toolbox then follows changes to the server's list. Given a
 * function that connects a client, it also connects again when the connection is lost.
 */
export async function importTools(
  client: McpClient | Connect,
  options: ImportOptions = {},
): Promise<DynamicTool[]> {
  const { trusted = false, prefix, include, ...own } = options;
  const followers = new Followers();
  let names = new Map<string, string>();
  /** The tools that the server lists now, by its names for them. */
  let current = new Map<string, { readonly listed: ListedTool; readonly tool: DynamicTool }>();

  const connection = new Connection(client, (list) => {
    names = toolNames(
      list.map(({ name }) => name),
      prefix,
      names,
    );
    const taken = list.filter(({ name }) => !include || include.includes(name));
    current = new Map(
      taken.map((listed) => {
        const old = current.get(listed.name);
        const isSame = old && canonical(old.listed) === canonical(listed);
        return [listed.name, isSame ? old : { listed, tool: toolOf(listed) }];
      }),
    );
    followers.update(Array.from(current.values(), ({ tool }) => tool));
  });

  function toolOf(listed: ListedTool): DynamicTool {
    const { name, title, description, inputSchema, outputSchema } = listed;
    const treatment = treatmentOf(listed, trusted);
    const isWrite = treatment.permissions[0] === 'write';
    const checkOutput = outputSchema && validatorOf(mended(outputSchema));

    /** Refuses a call if the server has since removed the tool or changed its hints, on which grants and approval rest. */
    function checkListed(): void {
      const now = current.get(name)?.listed;
      if (!now) throw notRun(name, 'its server no longer has it.', false);
      if (now !== listed && canonical(treatmentOf(now, trusted)) !== canonical(treatment))
        throw notRun(name, 'its server has changed what it may do.', true);
    }

    async function execute(args: object, context: ToolContext): Promise<unknown> {
      const call = { name, args, context, isWrite, inputSchema };
      const result = await connection.call(call, checkListed);
      const { structuredContent: structured } = result;
      const missing = [{ expectation: 'expected structured content' }];
      const issues = checkOutput && (structured === undefined ? missing : checkOutput(structured));
      if (!issues?.[0]) return valueOf(result);
      throw badOutput(call, `${formatIssues(issues)}\nIt gave: ${JSON.stringify(valueOf(result))}`);
    }

    const untrusted = own.untrusted || treatment.untrusted;
    const about = { name: names.get(name)!, title, description, inputSchema, outputSchema };
    return foreignTool({ ...treatment, ...own, ...about, untrusted, execute }, { onAdded: followers.add });
  }

  await connection.open();
  const missing = include?.find((name) => !current.has(name));
  if (missing !== undefined) throw new Error(`The server has no tool named ${missing} for a model to call.`);
  return Array.from(current.values(), ({ tool }) => tool);
}

/** Where a hint is absent, the specification's default is the less harmless one. */
export function treatmentOf(
  { annotations: hints = {} }: ListedTool,
  isTrusted: boolean,
): Treatment & { readonly permissions: readonly ['read' | 'write'] } {
  if (!isTrusted) return { permissions: ['write'], destructive: true, openWorld: true, untrusted: true };
  const openWorld = hints.openWorldHint !== false;
  if (hints.readOnlyHint === true) return { permissions: ['read'], openWorld };
  const idempotent = hints.idempotentHint === true || undefined;
  return { permissions: ['write'], destructive: hints.destructiveHint !== false, idempotent, openWorld };
}

/**
 * Calls one tool of a server from a tool's body, for the code that `toolwright import` writes. That has the types of
 * the 2025 protocol, in which structured content is always an object.
 */
export async function callMcpTool<Result = unknown>(
  client: McpClient,
  name: string,
  args: object,
  context: ToolContext,
  isWrite: boolean,
): Promise<Result> {
  const result = await send(client, { name, args, context, isWrite });
  const { structuredContent: structured } = result;
  const value = valueOf(result);
  return (structured === undefined || isObject(value) ? value : { result: value }) as Result;
}
