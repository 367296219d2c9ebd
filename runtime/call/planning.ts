// The first steps of the path, which need no other call: grants, then validation.

import { type CallError, callError } from '../errors.js';
import type { Planned } from '../graph/records.js';
import { clip } from '../graph/verdict.js';
import type { CallRequest } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import { permissionFlags, permissionNames } from '../tools/permissions.js';
import { isReadOnly } from '../tools/registered-tool.js';
import type { RunContext } from './run-context.js';

export interface NamedRequest extends CallRequest {
  readonly tool: string;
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
  const base = { type: 'planned', turn, tool, id: request.id, hash: entry?.hash } as const;
  if (!entry) {
    const message = `There is no tool named ${tool}. Use the exact name of a tool that you were given.`;
    return { planned: base, error: callError('unknown_tool', message, true) };
  }
  const denial = checkGrants(entry, run.settings.grants);
  if (denial) return { planned: base, error: denial };

  const admission = executor.admit(tool, request.args);
  const useResults = (request.useResults ?? admission.useResults)?.map((handle) =>
    executor.redactText(handle),
  );
  let { error } = admission;
  if (admission.args && run.journal.header.dryRun && !entry.dryRunCapable && !isReadOnly(entry)) {
    error = callError('dry_run_unsupported', `${tool} cannot dry-run, so it did not run. Go on without it.`);
  }
  return { planned: { ...base, args: admission.args, useResults }, error };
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
