import { ToolError } from '../../errors.js';
import type { CallOutcome } from '../../host.js';
import type { Json } from '../../schema/schema.js';

/** What a model is told of a call. */
export type Reply = { readonly value: Json; readonly error?: undefined } | { readonly error: ToolError };

export function replyTo({ tool, status, output, error }: CallOutcome): Reply {
  // Frameworks pass on only the message, so that has the code too.
  if (error) return { error: new ToolError(error.code, `${error.code}: ${error.message}`, error) };
  if (status === 'skipped') return { value: `${tool} was skipped: a dry run gave it only a plan.` };
  return { value: JSON.parse(JSON.stringify(output ?? null)) as Json };
}

export function textOf(reply: Reply): string {
  if (reply.error) return reply.error.message;
  return typeof reply.value === 'string' ? reply.value : JSON.stringify(reply.value);
}
