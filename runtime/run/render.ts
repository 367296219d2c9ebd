// The one place where a call's end becomes what a model is told.

import type { CallError } from '../errors.js';
import { isObject } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import type { CallStatus } from './call-status.js';

/** The field in which a result carries its handle. */
export const RESULT_HANDLE = 'result_handle';

/** A part of a result that is not text. */
export interface Media {
  readonly mediaType: string;
  /** In base64. */
  readonly data: string;
  readonly name?: string;
}

export interface Rendered {
  /** What the model reads, without the handle. A string is plain text, and for a failure `code: message`. */
  readonly value: Json;
  /** The whole result as JSON, for a protocol that also has structured content. Absent if there is none. */
  readonly output?: Json;
  readonly media: readonly Media[];
  readonly error?: CallError;
  /** Present if the call succeeded and some parameter is filled with its tool's results. */
  readonly handle?: string;
}

export function render({ tool, handle, ending, graph }: CallStatus): Rendered {
  if (!ending) return notice('This call has not finished: it is waiting for an answer from a person.');
  const { status, error, output, isPlan } = ending;
  if (error) return { ...notice(`${error.code}: ${error.message}`), error };
  if (status === 'skipped') return notice(`${tool} was skipped: a dry run gave it only a plan.`);
  if (!output) return notice(graph.entry(tool)?.outputSchema ? `${tool} gave no result.` : 'Done.');
  const value = isPlan ? { dryRun: true, outcome: output.json } : output.json;
  return { value, output: output.json, media: [], ...(!isPlan && graph.node(tool).isProducer && { handle }) };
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
