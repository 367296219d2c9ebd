// What a body returned or threw, as the ending of its call.

import { callError, clip, isFromCall, isToolError, isToolValidationError, messageOf } from '../errors.js';
import { formatIssues } from '../schema/issues.js';
import { isError, isObject } from '../schema/kinds.js';
import { projectResult, trimResult } from '../schema/results.js';
import { ANY, Rule } from '../schema/rule.js';
import type { Json } from '../schema/schema.js';
import { readBlobs } from '../secrets/blobs.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Vault } from '../secrets/vault.js';
import { isDryRunOutcome } from '../tool/dry-run.js';
import { isReadOnly, type RegisteredTool } from '../tool/registered-tool.js';
import { type Ending, failure } from './job.js';

const MAX_MESSAGE = 4000;
const MAX_CAUSES = 8;

export async function endingOf(
  tool: RegisteredTool,
  returned: unknown,
  dryRun: boolean,
  vault: Vault,
  call?: ShapedCall,
): Promise<Ending> {
  const { entry, optionalOutput } = tool.spec;
  const isPlan = isDryRunOutcome(returned);
  if (isPlan !== (dryRun && entry.dryRunCapable)) {
    const what = isPlan ? 'a DryRunOutcome outside a dry run' : 'no DryRunOutcome in a dry run';
    return failure('invalid_output', `${tool.name} ran, so do not repeat the call, but it returned ${what}`);
  }
  const rule = isPlan ? new Rule(ANY) : tool.output;
  if (!rule || (returned === undefined && optionalOutput)) return { status: 'ok' };

  const projected = (entry.outputUnchecked && !isPlan ? trimResult : projectResult)(rule, returned);
  const { value, blobs } = projected;
  if (blobs) await readBlobs(blobs);
  const output = value === undefined ? undefined : vault.seal(value, projected.ok ? rule.schema : ANY);
  const shape = !isPlan && (tool.origin.live.toModelOutput as Shaper | undefined);
  const shown = output && shape ? await shaped(() => shape(value, call), vault) : undefined;
  if (projected.ok)
    return { status: 'ok', ...(output && { output }), ...(shown && { shown }), ...(isPlan && { isPlan }) };

  const effect = dryRun || isReadOnly(entry) ? 'ran and changed nothing' : 'ran and its changes took effect';
  const lines = [
    `${tool.name} ${effect}, so do not repeat the call, but it returned what its type does not allow:`,
    vault.redactText(formatIssues(projected.issues)),
  ];
  if (output && !entry.withhold) lines.push(`Its declared fields: ${excerptOf((shown ?? output).json)}`);
  return { ...failure('invalid_output', lines.join('\n')), ...(output && { salvaged: output }) };
}

/** The shortest fields come first, so that an id is not what gets cut off. */
function excerptOf(json: Json): string {
  const text = JSON.stringify(json);
  if (text.length <= MAX_MESSAGE || !isObject(json)) return clip(text, MAX_MESSAGE);
  const fields = Object.entries(json).map(
    ([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`,
  );
  return clip(`{${fields.sort((a, b) => a.length - b.length).join()}}`, MAX_MESSAGE);
}

/** The AI SDK's `toModelOutput` is also told of the call. */
interface ShapedCall {
  readonly callId: string;
  readonly args: unknown;
}

type Shaper = (result: unknown, call: ShapedCall | undefined) => unknown;

/** If `toModelOutput` fails, the model is told that, since the whole result may hold what it was not meant to see. */
async function shaped(shape: () => unknown, vault: Vault): Promise<Sealed> {
  try {
    const projected = projectResult(new Rule(ANY), (await shape()) ?? 'Done.');
    if (!projected.ok) throw new Error(formatIssues(projected.issues));
    await readBlobs(projected.blobs);
    return vault.seal(projected.value, ANY);
  } catch (thrown) {
    return vault.seal(`The call succeeded, but its toModelOutput failed: ${messageOf(thrown)}`, ANY);
  }
}

export function failureOf(thrown: unknown, vault: Vault): Ending {
  const message = clip(vault.redactText(reasonOf(thrown)), MAX_MESSAGE) || 'The tool gave no reason.';
  return {
    status: 'error',
    // If the code of a call that the body made were passed on, a model could think that this tool did not run.
    error:
      isToolError(thrown) && !isFromCall(thrown)
        ? callError(thrown.code, message, thrown.retryable)
        : callError('tool_failed', message),
    cause: vault.redactError(thrown),
    rejected: isToolValidationError(thrown) || undefined,
  };
}

/** A `ToolError` says what its author wants a model to know. Any other error often says why only in its causes. */
function reasonOf(thrown: unknown): string {
  let reason = '';
  const errors = [thrown];
  for (const error of errors) {
    const message = messageOf(error);
    if (!reason.includes(message)) reason += (reason && ': ') + message;
    if (!isError(error) || isToolError(error) || errors.length > MAX_CAUSES) continue;
    const causes = [error.cause, (error as AggregateError).errors].flat().slice(0, MAX_CAUSES);
    errors.push(...causes.filter((cause) => isError(cause) || typeof cause === 'string'));
  }
  return reason;
}
