// A server's tool list must not change because of a call. So under `toolSearch` a search gives whole definitions, and
// the model calls what it has found through one fixed tool.

import type { Tool } from '@modelcontextprotocol/server';
import type { Rendered, ToolDefinition } from '../../run/index.js';
import type { Json } from '../../schema/schema.js';
import { isReadOnly } from '../../tool/registered-tool.js';

export const CALL_TOOL = 'call_tool';

/** The fixed tool through which found tools are called. Its hints are those of the most harmful tool behind it. */
export function callTool(granted: readonly ToolDefinition[]): Tool {
  return {
    name: CALL_TOOL,
    description: 'Call a tool that search_tools has found. Such tools are never added to your list.',
    inputSchema: {
      type: 'object',
      properties: {
        name: { type: 'string', description: 'The name of the tool.' },
        arguments: {
          type: 'object',
          additionalProperties: true,
          description: 'What its inputSchema asks for.',
        },
      },
      required: ['name'],
      additionalProperties: false,
    },
    annotations: { readOnlyHint: granted.every(({ entry }) => isReadOnly(entry)) },
  };
}

export function searchResult(found: readonly Tool[]): Rendered {
  const tools = found.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const value = { tools, advice: `Call these with ${CALL_TOOL}.` } as Json;
  return { value, output: value, media: [] };
}
