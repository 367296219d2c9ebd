// The 2026 protocol has no sessions. A client that the host does not identify holds its conversation's
// unguessable name instead, and its model passes that from one call to the next.

import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import type { ToolGraph } from '../../graph/tool-graph.js';

const TICKET = 'use_conversation';

const TICKET_SCHEMA = {
  type: 'string',
  description:
    'The value that an earlier result gave for this argument, if any. Without it, earlier calls are not seen.',
};

export function takesTicket(graph: ToolGraph, name: string): boolean {
  return graph.isWired(name) && !graph.entry(name)?.inputSchema.properties?.[TICKET];
}

export function offerTicket(tool: Tool): Tool {
  const properties = { ...tool.inputSchema.properties, [TICKET]: TICKET_SCHEMA };
  return { ...tool, inputSchema: { ...tool.inputSchema, properties } };
}

export function readTicket(given: Record<string, unknown>): { ticket?: string; args: unknown } {
  const { [TICKET]: ticket, ...args } = given;
  return typeof ticket === 'string' ? { ticket, args } : { args };
}

export function withTicket(result: CallToolResult, ticket: string): CallToolResult {
  const text = `Pass ${TICKET}: "${ticket}" to every later call that takes it.`;
  return {
    ...result,
    content: [...result.content, { type: 'text', text }],
    _meta: { [`toolwright/${TICKET}`]: ticket },
  };
}
