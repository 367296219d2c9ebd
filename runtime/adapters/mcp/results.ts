// A call's end in MCP's shapes.

import { type CallToolResult, fromJsonSchema, type JsonSchemaType } from '@modelcontextprotocol/server';
import type { CallError } from '../../errors.js';
import { type Rendered, RESULT_HANDLE, textOf, USE_RESULTS, withHandle } from '../../run/index.js';
import { isObject } from '../../schema/kinds.js';
import type { Json, JsonSchema } from '../../schema/schema.js';
import { hasRoomForHandle } from './listing.js';

export function errorResult({ code, message }: Pick<CallError, 'code' | 'message'>): CallToolResult {
  return { content: [{ type: 'text', text: `${code}: ${message}` }], isError: true };
}

/** `schema` is what the client was promised of the output. The 2025 protocol has `onlyObjects`. */
export async function toResult(
  { value, output, error }: Rendered,
  handle: string | undefined,
  schema: JsonSchema | undefined,
  onlyObjects: boolean,
): Promise<CallToolResult> {
  const advice = handle ? ` Then pass ${USE_RESULTS}: ["${handle}"].` : '';
  if (error) return errorResult({ ...error, message: error.message + advice });

  let structured = output;
  if (handle && schema && !hasRoomForHandle(schema))
    structured = { result: output!, [RESULT_HANDLE]: handle };
  else if (handle) structured = withHandle(output === undefined ? {} : output, handle);
  else if (onlyObjects && output !== undefined && !(schema ? schema.type === 'object' : isObject(output)))
    structured = { result: output };

  const isMirrored = typeof value !== 'string';
  const texts = [textOf(isMirrored ? structured! : value)];
  if (schema && texts[0]!.includes('{{private:') && !(await fits(schema, output!))) {
    const message = `It ran, so do not repeat the call. Redacted, its result does not fit its schema: ${texts[0]}`;
    return errorResult({ code: 'invalid_output', message });
  }
  if (handle && !isMirrored) texts.push(JSON.stringify({ [RESULT_HANDLE]: handle }));
  const content = texts.map((text) => ({ type: 'text' as const, text }));
  return { content, ...(structured !== undefined && { structuredContent: structured }) };
}

async function fits(schema: JsonSchema, value: Json): Promise<boolean> {
  return !(await fromJsonSchema(schema as JsonSchemaType)['~standard'].validate(value)).issues;
}
