// What an MCP client is sent of a call: its result, and before that its progress.

import {
  type CallToolResult,
  type ContentBlock,
  fromJsonSchema,
  isCallToolResult,
  type JsonSchemaType,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { CallError } from '../../errors.js';
import type { ToolEvent } from '../../host.js';
import { type Rendered, RESULT_HANDLE, textOf, withHandle } from '../../run/index.js';
import { isObject } from '../../schema/kinds.js';
import type { Json, JsonSchema } from '../../schema/schema.js';
import { hasRoomForHandle } from './output-schema.js';

/** How a tool's results are sent. */
export interface Output {
  /** The output schema that the client was given. */
  readonly schema?: JsonSchema;
  /** The model is shown something in place of the result, so that must not travel as structured content. */
  readonly isHidden: boolean;
  readonly isDryRun: boolean;
}

export function errorResult({ code, message }: Pick<CallError, 'code' | 'message'>): CallToolResult {
  return { content: [textBlock(`${code}: ${message}`)], isError: true };
}

/** `onlyObjects` is for the 2025 protocol, whose structured content must be an object. */
export async function toResult(
  { value, output, media, passed, error, handle }: Rendered,
  { schema, isHidden, isDryRun }: Output,
  onlyObjects: boolean,
): Promise<CallToolResult> {
  // A tool's own `CallToolResult` is passed on only if the SDK accepts it. Otherwise its text and media are sent.
  const own = passed && isCallToolResult(passed) ? (passed as CallToolResult) : undefined;
  if (own?.isError) return own;
  if (error) return errorResult(error);

  // A result that is nothing but media needs no notes of where they stood.
  const isOnlyMedia =
    media.length > 0 &&
    [value].flat().every((one) => typeof one === 'string' && /^\[attachment \d+: .*\]$/.test(one));
  let data = isHidden || isOnlyMedia ? undefined : output;
  if (own) data = own.structuredContent as Json | undefined;
  if (schema) data = output;
  const structured = structure(data, handle, schema, onlyObjects);
  const isMirrored =
    !own && data !== undefined && typeof value !== 'string' && (value === output || isDryRun);
  // Only structured content must be an object, so the text is wrapped only where it has a handle to carry.
  const text = textOf(isMirrored ? structure(data, handle, schema, false)! : value);
  const isRedacted = schema && (isMirrored ? text : textOf(output!)).includes('{{private:');
  if (isRedacted && !(await fits(schema, output!))) {
    const message = `It ran, so do not repeat the call. Redacted, its result does not fit its schema: ${text}`;
    return errorResult({ code: 'invalid_output', message });
  }
  const content = own
    ? [...own.content]
    : [...(isOnlyMedia ? [] : [textBlock(text)]), ...media.map(mediaBlock)];
  if (handle && !isMirrored) content.push(textBlock(JSON.stringify({ [RESULT_HANDLE]: handle })));
  const result: CallToolResult = own ? { ...own, content } : { content };
  if (structured !== undefined) result.structuredContent = structured;
  return result;
}

function structure(
  data: Json | undefined,
  handle: string | undefined,
  schema: JsonSchema | undefined,
  onlyObjects: boolean,
): Json | undefined {
  if (data === undefined) return handle && { [RESULT_HANDLE]: handle };
  if (handle)
    return schema && !hasRoomForHandle(schema)
      ? { result: data, [RESULT_HANDLE]: handle }
      : withHandle(data, handle);
  const isObjectRoot = schema ? schema.type === 'object' : isObject(data);
  return onlyObjects && !isObjectRoot ? { result: data } : data;
}

function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}

function mediaBlock({ mediaType, data, name }: Rendered['media'][number], at: number): ContentBlock {
  const mimeType = mediaType || 'application/octet-stream';
  const [type] = mimeType.split('/');
  if (type === 'image' || type === 'audio') return { type, data, mimeType };
  const uri = `attachment:${at + 1}${name ? `/${encodeURIComponent(name)}` : ''}`;
  return { type: 'resource', resource: { uri, mimeType, blob: data } };
}

async function fits(schema: JsonSchema, value: Json): Promise<boolean> {
  return !(await fromJsonSchema(schema as JsonSchemaType)['~standard'].validate(value)).issues;
}

/** The protocol wants each report's progress to be higher than the last. This is added where it is not, as after a retry. */
const NUDGE = 1e-6;

/** Passes a tool's progress on to the client, if that asked for it. */
export function progressListener(
  tool: string,
  { _meta, notify }: ServerContext['mcpReq'],
): ((event: ToolEvent) => unknown) | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress: number | undefined;
  let isMeasured = false;
  return (event) => {
    if (event.type !== 'progress' || event.tool !== tool) return;
    const { done, total, message } = event;
    isMeasured ||= done !== undefined;
    const least = progress === undefined ? -Infinity : progress + Math.max(NUDGE, progress * 2 ** -50);
    progress = isMeasured ? Math.max(done ?? least, least) : (progress ?? 0) + 1;
    const params = { progressToken, progress, total, message };
    // A client that has gone must not fail the tool.
    notify({ method: 'notifications/progress', params }).catch(() => undefined);
  };
}
