// Requests to an MCP server, through a connected client of either generation of the official SDK.

import { messageOf, ToolError } from '../../errors.js';
import type { ToolContext } from '../../host.js';
import { type Fields, isObject } from '../../schema/kinds.js';
import { isForModels } from '../mcp/listing.js';
import { propagation } from '../tracing/propagation.js';
import { errorTextOf, type McpResult } from './mcp-results.js';

/** A connected `Client` of `@modelcontextprotocol/client` or `@modelcontextprotocol/sdk`. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: readonly object[]; nextCursor?: string }>;
  callTool(...args: never[]): Promise<unknown>;
}

/** What else the official clients have. The last two are only in the 2.x client. */
export interface OfficialClient extends McpClient {
  readonly transport?: { readonly sessionId?: string; onmessage?: (message: Fields, extra: unknown) => void };
  request?(request: object, resultSchema: object): ReturnType<McpClient['listTools']>;
  close?(): Promise<void>;
  getServerCapabilities?(): { readonly tools?: { readonly listChanged?: boolean } } | undefined;
  getProtocolEra?(): string;
  listen?(filter: object): Promise<{ readonly closed: Promise<unknown> }>;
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

/** A result schema, for either client, that takes anything. With their own, one odd tool fails the whole list. */
const ANY_RESULT = {
  safeParse: (data: unknown) => ({ success: true, data }),
  '~standard': { version: 1, vendor: 'toolwright', validate: (value: unknown) => ({ value }) },
};

/** JSON-RPC's and MCP's codes for a request that was turned away before any tool ran. */
const REFUSALS: readonly unknown[] = [-32700, -32600, -32601, -32602, -32020, -32021, -32022];

const SIGN_IN_REQUIRED = -32042;

/** The codes with which Node and the SDK say that no connection was made. */
const UNREACHED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|NOT_CONNECTED)$/;

/** How the official clients and servers say, after a tool has run, that its result misses its schema. */
const BAD_OUTPUT =
  /^(MCP error -\d+: )*(Output validation error|Structured content does not match|Failed to validate structured|Tool \S+ has an output schema but)/;

/** The longest wait that a timer takes. A tool's own `timeoutMs` is the limit, not the SDK's minute. */
const NO_TIMEOUT = 2 ** 31 - 1;

/** The tools that a model may be offered, each once. */
export async function listAll(client: OfficialClient): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<string | undefined>();
  const capabilities = client.getServerCapabilities?.();
  if (capabilities && !capabilities.tools) return [];
  for (let cursor: string | undefined; !cursors.has(cursor);) {
    cursors.add(cursor);
    const params = cursor === undefined ? undefined : { cursor };
    const page = await (client.request?.({ method: 'tools/list', params }, ANY_RESULT) ??
      client.listTools(params));
    for (const tool of page.tools)
      if (isOffered(tool) && !tools.has(tool.name)) tools.set(tool.name, tidied(tool));
    cursor = page.nextCursor ?? undefined;
  }
  return [...tools.values()];
}

function isOffered(tool: unknown): tool is Fields & { name: string } {
  return isObject(tool) && typeof tool.name === 'string' && isForModels(tool._meta);
}

function tidied(tool: Fields & { name: string }): ListedTool {
  const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  const fieldsOf = (value: unknown): Fields | undefined => (isObject(value) ? value : undefined);
  return {
    name: tool.name,
    title: textOf(tool.title),
    description: textOf(tool.description),
    inputSchema: { ...fieldsOf(tool.inputSchema), type: 'object' },
    outputSchema: fieldsOf(tool.outputSchema),
    annotations: fieldsOf(tool.annotations),
  };
}

export interface McpCall {
  readonly name: string;
  readonly args: object;
  readonly context: ToolContext;
  readonly isWrite: boolean;
  /** On the 2026 protocol, the client copies into headers the arguments that this schema marks. */
  readonly inputSchema?: Fields;
}

/** Passes on cancellation, progress and the trace. What it throws says whether the call may have taken effect. */
export async function send(client: OfficialClient, call: McpCall): Promise<McpResult> {
  const { name, args, context, inputSchema } = call;
  if (isClosed(client)) throw notRun(name, 'the connection to its server is closed', true);
  const options = {
    signal: context.signal,
    onprogress: (step: { progress: number }) => context.progress({ ...step, done: step.progress }),
    timeout: NO_TIMEOUT,
    toolDefinition: inputSchema && { name, inputSchema },
  };
  const _meta = propagation.current?.inject();
  // The 1.x client takes a result's schema before the options.
  const rest = client.callTool.length === 2 ? [options] : [undefined, options];
  let result: McpResult;
  try {
    const params = { name, arguments: args, ...(_meta && { _meta }) };
    result = (await client.callTool(...([params, ...rest] as never[]))) as McpResult;
  } catch (thrown) {
    throw fateOf(call, thrown);
  }

  if (!result.isError) return result;
  const text = errorTextOf(result);
  if (BAD_OUTPUT.test(text)) throw badOutput(call, text);
  // A Toolwright server begins an error with its code.
  const code = (['outcome_unknown', 'invalid_output'] as const).find((one) => text.startsWith(`${one}: `));
  throw code ? new ToolError(code, text.slice(code.length + 2)) : new Error(text);
}

export function isClosed(client: OfficialClient): boolean {
  return 'transport' in client && !client.transport;
}

/** The HTTP status that a request got. The 1.x client has it as the `code`, or for SSE only in the message. */
export function statusOf(thrown: unknown): number {
  const { status, code } = Object(thrown) as Fields;
  return Number(status ?? code ?? /^Error POSTing to endpoint \(HTTP (\d+)/.exec(messageOf(thrown))?.[1]);
}

function fateOf(call: McpCall, thrown: unknown): unknown {
  const { name, isWrite } = call;
  const { code, data, cause, constructor } = Object(thrown) as Fields;
  const reason = messageOf(thrown);
  if (BAD_OUTPUT.test(reason)) return badOutput(call, reason);
  if (code === SIGN_IN_REQUIRED) {
    const pages = [(data as Fields | undefined)?.elicitations ?? []].flat() as Fields[];
    const steps = pages.map(({ message, url }) => `${String(url)} (${String(message)})`).join(' and ');
    return notRun(name, `the user must first open ${steps || `a page: ${reason}`}`, true, thrown);
  }
  const status = statusOf(thrown);
  const isUnauthorized = /Unauthorized|InsufficientScope|OAuth/.test((constructor as { name: string }).name);
  if (
    isUnauthorized ||
    [code, (cause as Fields | undefined)?.code].some((one) => UNREACHED.test(String(one)))
  )
    return notRun(name, reason, true, thrown);
  // A proxy's 408 or 499 may come after the server had the request.
  if (status >= 400 && status < 499 && status !== 408)
    return notRun(name, `HTTP ${status}, ${reason}`, [401, 404, 429].includes(status), thrown);
  if (!isWrite || REFUSALS.includes(code)) return thrown;
  const message = `${name} was sent and may have taken effect, but no usable answer came: ${reason}. Do not repeat it; tell the user.`;
  return new ToolError('outcome_unknown', message, { cause: thrown });
}

export function notRun(name: string, reason: string, retryable: boolean, cause?: unknown): ToolError {
  return new ToolError('tool_failed', `${name} did not run: ${reason}`, { retryable, cause });
}

export function badOutput({ name, isWrite }: McpCall, details: string): ToolError {
  const effect = isWrite ? 'its changes took effect' : 'changed nothing';
  const message = `${name} ran and ${effect}, so do not repeat the call, but its result does not fit the server's own schema:\n${details}`;
  return new ToolError('invalid_output', message);
}
