// What a body returned or threw, as the result of its call.

import { callError, clip, isFromCall, isToolError, isToolValidationError, messageOf } from '../errors.js';
import { formatIssues } from '../schema/issues.js';
import { projectResult } from '../schema/results.js';
import { ANY, Rule } from '../schema/rule.js';
import { readBlobs } from '../secrets/blobs.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Vault } from '../secrets/vault.js';
import { isDryRunOutcome } from '../tool/dry-run.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import { failure, type Result } from './job.js';

const MAX_MESSAGE = 4000;

export async function resultOf(
  tool: RegisteredTool,
  returned: unknown,
  dryRun: boolean,
  vault: Vault,
): Promise<Result> {
  const { entry, optionalOutput } = tool.spec;
  const isPlan = isDryRunOutcome(returned);
  if (isPlan !== (dryRun && entry.dryRunCapable)) {
    return invalidOutput(
      tool,
      isPlan ? 'a DryRunOutcome outside a dry run' : 'no DryRunOutcome in a dry run',
    );
  }
  const rule = isPlan ? new Rule(ANY) : tool.output;
  if (!rule || (returned === undefined && optionalOutput)) return { status: 'ok' };

  const projected = projectResult(rule, returned);
  if (!projected.ok) {
    return invalidOutput(
      tool,
      `what its type does not allow:\n${vault.redactText(formatIssues(projected.issues))}`,
    );
  }
  if (projected.value === undefined) return { status: 'ok' };
  const reading = readBlobs(projected.value);
  if (reading) await reading;
  const output = vault.seal(projected.value);
  if (isPlan) return { status: 'ok', output, isPlan };
  const shape = tool.origin.live.toModelOutput as Shaper | undefined;
  return shape
    ? { status: 'ok', output, shown: await shaped(shape, projected.value, vault) }
    : { status: 'ok', output };
}

type Shaper = (result: unknown) => unknown;

/** The call has succeeded whatever this does, and the model must not get what its author meant to keep from it. */
async function shaped(shape: Shaper, result: unknown, vault: Vault): Promise<Sealed> {
  try {
    const projected = projectResult(new Rule(ANY), (await shape(result)) ?? 'Done.');
    if (!projected.ok) throw new Error(formatIssues(projected.issues));
    await readBlobs(projected.value);
    return vault.seal(projected.value);
  } catch (thrown) {
    return vault.seal(`The call succeeded, but its toModelOutput failed: ${messageOf(thrown)}`);
  }
}

export function failureOf(thrown: unknown, vault: Vault): Result {
  const message = clip(vault.redactText(messageOf(thrown)), MAX_MESSAGE) || 'The tool gave no reason.';
  return {
    status: 'error',
    // An inner call's `invalid_arguments` would tell a model that this tool did not run.
    error:
      isToolError(thrown) && !isFromCall(thrown)
        ? callError(thrown.code, message, thrown.retryable)
        : callError('tool_failed', message),
    cause: vault.redactError(thrown),
    rejected: isToolValidationError(thrown) || undefined,
  };
}

function invalidOutput(tool: RegisteredTool, what: string): Result {
  return failure('invalid_output', `${tool.name} ran, so do not repeat the call, but it returned ${what}`);
}
