// The first steps of the path, which need no other call: grants, then validation.

import { type CallError, callError } from '../errors.js';
import type { Planned } from '../graph/records.js';
import { clip } from '../graph/verdict.js';
import type { CallRequest } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import { permissionFlags, permissionNames } from '../tools/permissions.js';
import { isReadOnly } from '../tools/registered-tool.js';
import type { Admission } from './executor.js';
import type { RunContext } from './run-context.js';

export interface NamedRequest extends CallRequest {
  readonly tool: string;
  /** The planner's own reason why the call must not run. */
  readonly refusal?: CallError;
}

/** A call's record, and why it ends at once if it does. */
export function planCall(
  run: RunContext,
  request: NamedRequest,
  turn: number,
): { planned: Planned; error?: CallError } {
  const { executor } = run;
  const entry = run.graph.entry(request.tool);
  const tool = entry ? request.tool : clip(executor.redactText(request.tool), 100);
  const admission = entry ? admitCall(run, entry, request.args) : unknownTool(tool);
  const { args, error } = admission;
  const useResults = (request.useResults ?? admission.useResults)?.map((handle) =>
    executor.redactText(handle),
  );
  return {
    planned: { type: 'planned', turn, tool, id: request.id, hash: entry?.hash, args, useResults },
    error: request.refusal ?? error,
  };
}

function unknownTool(name: string): Admission {
  const message = `There is no tool named ${name}. Use the exact name of a tool that you were given.`;
  return { error: callError('unknown_tool', message, true) };
}

function admitCall(run: RunContext, entry: ManifestTool, given: unknown): Admission {
  const error = checkGrants(entry, run.settings.grants);
  if (error) return { error };
  const admission = run.executor.admit(entry.name, given);
  if (!admission.args || !run.journal.header.dryRun || entry.dryRunCapable || isReadOnly(entry))
    return admission;
  const message = `${entry.name} cannot dry-run, so it did not run. Go on without it.`;
  return { args: admission.args, error: callError('dry_run_unsupported', message) };
}

export function checkGrants(entry: ManifestTool, grants: number): CallError | undefined {
  const missing = permissionFlags(entry.permissions) & ~grants;
  if (!missing) return undefined;
  const names = permissionNames(missing).join(', ');
  return callError(
    'permission_denied',
    `${entry.name} needs permissions that were not granted: ${names}. Do not retry.`,
  );
}
