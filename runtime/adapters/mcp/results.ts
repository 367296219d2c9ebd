// Tools and their outcomes in MCP's shapes.

import {
  type CallToolResult,
  fromJsonSchema,
  type JsonSchemaType,
  type Server,
  type Tool,
} from '@modelcontextprotocol/server';
import type { ToolDefinition } from '../../call/definitions.js';
import { type CallError, callError } from '../../errors.js';
import type { CallOutcome } from '../../host.js';
import { isReadOnly, type RegisteredTool } from '../../tools/registered-tool.js';

type OutputSchema = Tool['outputSchema'];

/** A published schema is a promise about every result, which a plan or a missing result would break. */
export function outputSchemaOf({ entry, data }: RegisteredTool, dryRun: boolean): OutputSchema {
  return dryRun || data.optionalOutput ? undefined : entry.outputSchema;
}

export function toTool(definition: ToolDefinition, outputSchema: OutputSchema): Tool {
  const { name, description, inputSchema, entry } = definition;
  return {
    name,
    description,
    inputSchema: inputSchema as Tool['inputSchema'],
    ...(outputSchema && { outputSchema }),
    annotations: { readOnlyHint: isReadOnly(entry), destructiveHint: entry.destructive },
  };
}

export function errorResult({ code, message }: CallError): CallToolResult {
  return { ...textResult(`${code}: ${message}`), isError: true };
}

export async function toResult(
  server: Server,
  { tool, status, output, error }: CallOutcome,
  schema: OutputSchema,
): Promise<CallToolResult> {
  if (error) return errorResult(error);
  if (status === 'skipped') return textResult(`${tool} was skipped: a dry run gave it only a plan.`);
  if (output === undefined) return textResult('Done.');

  const json = JSON.stringify(output);
  const value: unknown = JSON.parse(json);
  if (schema && json.includes('{{private:') && !(await fits(schema, value))) {
    const message = `${tool} ran, so do not repeat the call. Redacted, its result does not fit its schema: ${json}`;
    return errorResult(callError('invalid_output', message));
  }
  // The 2025 protocol has only objects, so there the SDK wraps anything else as `{ result }`.
  const { structuredContent } = server.projectCallToolResult(
    { content: [], structuredContent: value },
    schema,
  );
  return { ...textResult(JSON.stringify(structuredContent)), structuredContent };
}

function textResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

async function fits(schema: NonNullable<OutputSchema>, value: unknown): Promise<boolean> {
  return !(await fromJsonSchema(schema as JsonSchemaType)['~standard'].validate(value)).issues;
}
