// The one place where a call's end becomes what a model is told.

import { type CallError, callError, clip } from '../errors.js';
import { isObject } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { Media } from '../secrets/blobs.js';
import type { ToolGraph } from '../tool/graph.js';
import { RESULT_HANDLE } from './naming.js';
import type { Ending } from './job.js';
import { isToolResult, partBlobs, partToolResult } from './media.js';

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
  if (!ending)
    return notice(
      `This call has not finished${call.interrupts?.[0] ? ': it is waiting for an answer from a person' : ''}.`,
    );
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
