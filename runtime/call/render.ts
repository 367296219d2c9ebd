// The one place where a call's end becomes what a model is told.

import { type CallError, callError, clip } from '../errors.js';
import { type Fields, isObject, setField } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { Media } from '../secrets/blobs.js';
import type { Sealed } from '../secrets/sealed.js';
import { copyOf } from '../secrets/sealing.js';
import type { ToolGraph } from '../tool/graph.js';
import { RESULT_HANDLE } from '../tool/inputs.js';
import type { Ending } from './job.js';

// What a model is told of an open call. A stored thread has only these words to show that its call was open.
export const NOT_FINISHED = 'This call has not finished.';
export const ASKING = 'This call has not finished: it is waiting for an answer from a person.';

/** As much of a call as a model may be told of. */
export interface Renderable {
  readonly tool: string;
  readonly handle?: string;
  /** Absent while the call waits or runs. */
  readonly ending: Ending | undefined;
  readonly interrupts?: readonly unknown[];
  readonly graph: ToolGraph;
  readonly maxResultChars: number;
}

export interface Rendered {
  /** What the model reads, clipped and without the handle. A string is plain text, and for a failure `code: message`. */
  readonly value: Json;
  /** The whole result as JSON, for a protocol that also has structured content. Absent if it is withheld. */
  readonly output?: Json;
  /** The `Blob`s, for each of which `value` and `output` have a note. */
  readonly media: readonly Media[];
  /** The result itself if it is MCP's `CallToolResult`. `value` and `media` then have its content. */
  readonly passed?: Json;
  readonly error?: CallError;
  /** Present if the result is withheld, or some parameter is filled with its tool's results. */
  readonly handle?: string;
}

export function render(call: Renderable, maxResultChars = call.maxResultChars): Rendered {
  const rendered = renderEnding(call, maxResultChars);
  const { value: result, error } = rendered;
  const edited = call.ending?.edited?.json;
  if (!edited) return rendered;
  const note = `A person changed the arguments to ${textOf(clipped(edited, maxResultChars))}.`;
  return { ...rendered, value: error ? `${result as string}\n${note}` : { note, result } };
}

function renderEnding(call: Renderable, maxResultChars: number): Rendered {
  const { tool, handle, ending, graph } = call;
  if (!ending) return notice(call.interrupts?.[0] ? ASKING : NOT_FINISHED);
  const { status, error, output, shown, isPlan, withheld } = ending;
  if (error) return { ...notice(`${error.code}: ${error.message}`), error };
  if (status === 'skipped') return notice(`${tool} was skipped: a dry run gave it only a plan.`);
  if (withheld)
    return { ...notice('The result is withheld from you. Tools that use it are given it.'), handle };
  if (!output) return notice(graph.entry(tool)?.outputSchema ? `${tool} gave no result.` : 'Done.');

  const whole = partBlobs(output);
  const seen = shown ? partBlobs(shown) : whole;
  const passed = isToolResult(seen.json) ? seen.json : undefined;
  const { json, media } = passed ? partToolResult(passed) : seen;
  const value = clipped(isPlan ? { dryRun: true, outcome: json } : json, maxResultChars);
  return {
    value,
    output: whole.json,
    media,
    ...(passed && { passed }),
    ...(passed?.isError && { error: callError('tool_failed', textOf(value)) }),
    ...(!isPlan && graph.node(tool).isProducer && { handle }),
  };
}

function clipped(value: Json, limit: number): Json {
  const text = textOf(value);
  if (text.length <= limit) return value;
  const start = clip(text, limit).slice(0, -1);
  return `${start}\n[Clipped: this is the first ${start.length} of ${text.length} characters. Tools that use this result get all of it. Ask for less to see the rest.]`;
}

/** A value with the handle by which a consumer can ask for it. Anything but an object is wrapped as `result`. */
export function withHandle(value: Json, handle: string | undefined): Json {
  if (handle === undefined) return value;
  const fields = isObject(value) && !Object.hasOwn(value, RESULT_HANDLE) ? value : { result: value };
  return { ...fields, [RESULT_HANDLE]: handle } as Json;
}

export function textOf(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function notice(text: string): Rendered {
  return { value: text, media: [] };
}

export interface Parted {
  /** With a short note in the place of each part. */
  readonly json: Json;
  readonly media: Media[];
}

interface ToolResult {
  readonly content: Fields[];
  readonly isError?: boolean;
  readonly structuredContent?: Json;
}

const MCP_FIELDS = ['content', 'isError', 'structuredContent', '_meta'];
const MCP_BLOCKS = ['text', 'image', 'audio', 'resource', 'resource_link'];

/** Takes the `Blob`s out of a result, so that a model gets each as a part of its own. */
export function partBlobs({ json, marks = [] }: Sealed): Parted {
  const paths = marks.filter(({ was }) => was === 'Blob').map(({ path }) => ['json', ...path]);
  if (!paths[0]) return { json, media: [] };
  const parted: Parted = { json: copyOf(json), media: [] };
  for (const path of paths) {
    const parent = path
      .slice(0, -1)
      .reduce((outer, key) => outer[key] as Fields, parted as unknown as Fields);
    setField(parent, path.at(-1)!, attach(parted.media, parent[path.at(-1)!] as Media));
  }
  return parted;
}

/** Whether a result has the shape of MCP's `CallToolResult`, and nothing else. */
function isToolResult(json: Json | undefined): json is Json & ToolResult {
  if (
    !isObject(json) ||
    !Array.isArray(json.content) ||
    Object.keys(json).some((key) => !MCP_FIELDS.includes(key))
  )
    return false;
  const isBlock = (block: unknown): boolean => isObject(block) && MCP_BLOCKS.includes(block.type as string);
  return (
    json.content.every(isBlock) &&
    (json.content.length > 0 || 'structuredContent' in json || 'isError' in json)
  );
}

/** The text and the media of a `CallToolResult`. */
function partToolResult({ content, structuredContent }: ToolResult): Parted {
  const media: Media[] = [];
  const lines = content.map((block) => {
    const {
      text,
      data,
      blob = data,
      mimeType,
    } = (block.resource ?? block) as Record<string, string | undefined>;
    if (blob === undefined) return text ?? JSON.stringify(block);
    return attach(media, { mediaType: mimeType ?? 'application/octet-stream', data: blob });
  });
  return {
    json: content[0] || structuredContent === undefined ? lines.join('\n') : structuredContent,
    media,
  };
}

function attach(media: Media[], part: Media): string {
  return `[attachment ${media.push(part)}: ${part.name ? `${part.name}, ` : ''}${part.mediaType}]`;
}
