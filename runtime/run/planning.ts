// The first steps of a call, which need no other call: grants, then validation.

import type { Executor } from '../call/executor.js';
import type { Admission } from '../call/job.js';
import { type CallError, callError, clip } from '../errors.js';
import type { CallRequest } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import { permissionFlags, permissionNames } from '../tool/permissions.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { unknownTool } from './nearest.js';
import type { Planned } from './records.js';
import type { Scheduler } from './scheduler.js';
import type { Scope } from './scope.js';
import type { Terms } from './terms.js';

/** A call as a planner asks a session for it. */
export interface PlannedCall extends CallRequest, Pick<Planned, 'handle' | 'after' | 'added'> {
  readonly tool: string;
  /** The planner's own reason why the call must not run. */
  readonly refusal?: CallError;
  /** Where its body runs. Defaults to the async context in which its turn was asked for. */
  readonly scope?: Scope;
  /** Stand in for its session's. */
  readonly terms?: Pick<Terms, 'locals' | 'mustApprove'>;
}

/** A call's record, and why it ends at once if it does. */
export function planCall(
  { graph, journal }: Scheduler,
  executor: Executor,
  grants: number,
  request: PlannedCall,
  turn: number,
): { planned: Planned; error?: CallError } {
  const { vault } = executor;
  const { id, handle, after, added } = request;
  const entry = graph.entry(request.tool);
  const tool = entry ? request.tool : clip(vault.redactText(request.tool), 100);
  const granted = grants & journal.header.grants;
  const refusal = entry
    ? checkGrants(entry, granted)
    : unknownTool(tool, executor.names?.() ?? [], (name) => !checkGrants(graph.entry(name)!, granted));
  const admission: Admission = refusal ? { error: refusal } : executor.admit(tool, request.args);
  const { args } = admission;
  const useResults = (request.useResults ?? admission.useResults)?.map((one) => vault.redactText(one));
  return {
    planned: { type: 'planned', turn, tool, id, hash: entry?.hash, args, useResults, handle, after, added },
    error:
      request.refusal ?? (args && journal.header.dryRun ? checkDryRun(entry!) : undefined) ?? admission.error,
  };
}

function checkDryRun(entry: ManifestTool): CallError | undefined {
  if (entry.dryRunCapable || isReadOnly(entry)) return undefined;
  return callError(
    'dry_run_unsupported',
    `${entry.name} cannot dry-run, so it did not run. Go on without it.`,
  );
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
