// What a body returned or threw, as the result of its call.

import { callError, clip, isFromCall, isToolError, isToolValidationError, messageOf } from '../errors.js';
import { formatIssues } from '../schema/issues.js';
import { projectResult } from '../schema/results.js';
import { ANY, Rule } from '../schema/rule.js';
import type { Vault } from '../secrets/vault.js';
import { isDryRunOutcome } from '../tool/dry-run.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import { failure, type Result } from './job.js';

const MAX_MESSAGE = 4000;

export function resultOf(tool: RegisteredTool, returned: unknown, dryRun: boolean, vault: Vault): Result {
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
  return { status: 'ok', output: vault.seal(projected.value), ...(isPlan && { isPlan }) };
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
