// The tools of an MCP server, through a connected client of either generation of the official SDK.

import { messageOf, ToolError } from '../../errors.js';
import type { ToolContext } from '../../host.js';
import { type Fields, isObject } from '../../schema/kinds.js';
import { bytesOf } from '../../schema/natives.js';
import type { DynamicTool } from '../../tool/dynamic.js';
import { dynamicTool, toolName, type Treatment } from './dynamic-tool.js';

/** A connected `Client` of `@modelcontextprotocol/client` or `@modelcontextprotocol/sdk`. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: readonly object[]; nextCursor?: string }>;
  callTool(...args: never[]): Promise<unknown>;
}

/** Options of `importTools`. */
export interface ImportOptions extends Pick<Treatment, 'timeoutMs' | 'tags' | 'untrusted'> {
  /** Believes the server's hints and its text. Otherwise each tool is destructive, and its results are untrusted. */
  readonly trusted?: boolean;
  /** Tools are named `prefix_name`. */
  readonly prefix?: string;
  /** The server's names of the tools to take. Defaults to all. */
  readonly include?: readonly string[];
}

export interface ListedTool {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly inputSchema: Fields;
  readonly outputSchema?: Fields;
  readonly annotations?: Partial<
    Record<`${'readOnly' | 'destructive' | 'idempotent' | 'openWorld'}Hint`, boolean>
  >;
}

interface McpResult {
  readonly content?: readonly Fields[];
  readonly structuredContent?: unknown;
  readonly isError?: boolean;
}

/** JSON-RPC's codes for a request that was turned away before any tool ran. */
const REFUSALS: readonly unknown[] = [-32600, -32601, -32602];

/** The longest wait that a timer takes. A tool's own `timeoutMs` is the limit, not the SDK's minute. */
const NO_TIMEOUT = 2 ** 31 - 1;

/** The tools of a connected MCP client, for a toolbox's `tools`. */
export async function importTools(client: McpClient, options: ImportOptions = {}): Promise<DynamicTool[]> {
  const { trusted = false, prefix, include, ...own } = options;
  const listed = await listAll(client);
  const missing = include?.find((name) => !listed.some((tool) => tool.name === name));
  if (missing !== undefined) throw new Error(`The server has no tool named ${missing}.`);
  return listed
    .filter(({ name }) => !include || include.includes(name))
    .map((tool) => {
      const { name, title, description, inputSchema, outputSchema } = tool;
      const treatment = treatmentOf(tool, trusted);
      const isWrite = treatment.permissions[0] === 'write';
      return dynamicTool({
        ...treatment,
        ...own,
        untrusted: own.untrusted || treatment.untrusted,
        name: toolName(name, prefix),
        title,
        description,
        inputSchema,
        outputSchema,
        execute: async (args, context) => valueOf(await request(client, name, args, context, isWrite)),
      });
    });
}

export async function listAll(client: McpClient): Promise<ListedTool[]> {
  const tools: object[] = [];
  const cursors = new Set<string | undefined>();
  for (let cursor: string | undefined; !cursors.has(cursor);) {
    cursors.add(cursor);
    const page = await client.listTools(cursor === undefined ? undefined : { cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
  }
  return tools as ListedTool[];
}

/** Where a hint is absent, the specification's default is the less harmless one. */
export function treatmentOf(
  { annotations: hints = {} }: ListedTool,
  isTrusted: boolean,
): Treatment & { readonly permissions: readonly ['read' | 'write'] } {
  if (!isTrusted) return { permissions: ['write'], destructive: true, openWorld: true, untrusted: true };
  const openWorld = hints.openWorldHint !== false;
  if (hints.readOnlyHint) return { permissions: ['read'], openWorld };
  const idempotent = hints.idempotentHint || undefined;
  return { permissions: ['write'], destructive: hints.destructiveHint !== false, idempotent, openWorld };
}

/**
 * Calls one tool of a server from a tool's body, for the code that `toolwright import` writes. That has the types of
 * the 2025 protocol, in which structured content is always an object.
 */
export async function callMcpTool<Result = unknown>(...call: Parameters<typeof request>): Promise<Result> {
  const result = await request(...call);
  const { structuredContent: structured } = result;
  return (
    structured === undefined || isObject(structured) ? valueOf(result) : { result: structured }
  ) as Result;
}

/** The structured content if there is any, else the text, else the content with its media. */
function valueOf({ content = [], structuredContent: structured }: McpResult): unknown {
  if (structured === undefined)
    return content.every(({ type }) => type === 'text') ? textIn(content) : { content };
  const attachments = content.flatMap((block) => {
    const {
      data,
      blob = data,
      mimeType: type,
    } = (block.resource ?? block) as Record<string, string | undefined>;
    return blob === undefined ? [] : new Blob([bytesOf(atob(blob))], { type });
  });
  return attachments[0]
    ? { attachments, ...(isObject(structured) ? structured : { result: structured }) }
    : structured;
}

function textIn(content: readonly Fields[]): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}

/** Passes on cancellation and progress, and throws what the server reports as an error. */
async function request(
  client: McpClient,
  name: string,
  args: object,
  { signal, progress }: ToolContext,
  isWrite: boolean,
): Promise<McpResult> {
  const onprogress = (step: { progress: number }): void => progress({ ...step, done: step.progress });
  const options = { signal, onprogress, timeout: NO_TIMEOUT };
  // The 1.x client takes a result's schema before the options.
  const rest = client.callTool.length === 2 ? [options] : [undefined, options];
  let result: McpResult;
  try {
    result = (await client.callTool(...([{ name, arguments: args }, ...rest] as never[]))) as McpResult;
  } catch (thrown) {
    if (!isWrite || REFUSALS.includes((thrown as Fields | undefined)?.code)) throw thrown;
    const message = `${name} was sent and may have taken effect, but no usable answer came: ${messageOf(thrown)}. Do not repeat it; tell the user.`;
    throw new ToolError('outcome_unknown', message, { cause: thrown });
  }

  if (!result.isError) return result;
  const text = textIn(result.content ?? []);
  // A Toolwright server begins an error with its code.
  throw text.startsWith('outcome_unknown: ') ? new ToolError('outcome_unknown', text) : new Error(text);
}
