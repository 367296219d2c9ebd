// Whether a call needs a person's approval. Every host learns it from here.

import { type Ending, failure, type Job, type Question } from '../call/job.js';
import { clip } from '../errors.js';
import type { ManifestTool } from '../manifest.js';
import type { Sealed } from '../secrets/sealed.js';
import { MAX_SHOWN, shownValues } from '../shown-values.js';
import { after } from '../stores/lifetimes.js';
import type { DryRunOutcome } from '../tool/dry-run.js';
import type { Call } from './journal.js';
import type { Run } from './run.js';
import type { Terms } from './terms.js';
import { isWayOut } from './untrusted.js';

/** How many of a plan's changes a prompt lists. */
const MAX_LINES = 4;

/** False only where no call of the tool can need approval. `mayBeExposed` says that untrusted text may have been read. */
export function mayNeedApproval(entry: ManifestTool, mayBeExposed: boolean): boolean {
  return entry.destructive || !!entry.needsApproval || (mayBeExposed && isWayOut(entry, false));
}

/** Gives the untrusted tools that make approval necessary, or the call's ending if it may not go ahead at all. */
export async function untrustedRule(
  entry: ManifestTool,
  { started, planned }: Call,
  dryRun: boolean,
  terms: Terms,
  exposures: () => Promise<string[]>,
): Promise<string[] | Ending> {
  const isGuarded = terms.untrusted !== 'allow' && !started && isWayOut(entry, dryRun);
  const untrusted = isGuarded ? await exposures() : [];
  if (untrusted[0] && terms.untrusted === 'deny') {
    const message = `${entry.name} may not run once text from strangers (${untrusted.join(', ')}) has been read. Do not retry; tell the user.`;
    return failure('permission_denied', message);
  }
  // A reading that is taken again cannot ask a person, because the write that waits for it holds the lock.
  return untrusted[0] && planned.again
    ? failure('dependency_stale', 'Its result is out of date.', true)
    : untrusted;
}

/** Whether the tool's author asks for approval of this call, and no person has given that in advance. */
export async function authorsRule(
  { executor, memory }: Run,
  entry: ManifestTool,
  call: Call,
  job: Job,
  terms: Terms,
  abort: AbortController,
): Promise<boolean> {
  if (job.dryRun || terms.waivedFor === job.callId) return false;
  const isAlways = (entry.destructive && terms.approve) || entry.needsApproval === true;
  const asks =
    isAlways || (entry.needsApproval && (await executor.needsApproval(job, { abort, locals: terms.locals })));
  return !!asks && !(await memory.isAllowed(call));
}

/** The question that approves a job. `own` is the prompt that the tool's author has written. */
export function approvalOf(
  id: string,
  { title, name }: ManifestTool,
  job: Job,
  plan: Sealed | undefined,
  untrusted: readonly string[],
  own: string | undefined,
  { approvalTtlMs: ttl }: Terms,
): Question {
  const warning = untrusted[0] && `The model has read text from strangers, through ${untrusted.join(', ')}.`;
  const lines = [...(own ? [own] : [`Allow ${title ?? name}?`, ...linesOf(plan), valuesOf(job)]), warning];
  return {
    id,
    kind: 'approval',
    inputType: 'boolean',
    prompt: lines.filter(Boolean).join('\n'),
    ...(warning && { untrusted }),
    plan,
    ...(ttl && { expiresAt: after(ttl).toISOString() }),
  };
}

/** A plan as a few lines. Line breaks in it are removed, since it may quote a model that would forge a line. */
function linesOf(plan: Sealed | undefined): string[] {
  const { plans = [], warnings = [] } = (plan?.json ?? {}) as Partial<DryRunOutcome>;
  const changes = plans.map(({ operation, target, before, after }) => {
    const values = [before, after].flatMap((value) => JSON.stringify(value) ?? []);
    return `${operation} ${target}${values[0] ? ': ' : ''}${values.join(' → ')}`;
  });
  return [changes, warnings].flatMap((all) =>
    all
      .slice(0, MAX_LINES + 1)
      .map(
        (line, at) =>
          `- ${at < MAX_LINES ? clip(line.replace(/\s+/g, ' '), 100) : `and ${all.length - at} more`}`,
      ),
  );
}

function valuesOf({ args, injected }: Job): string {
  const given = injected.flatMap(([arg, value]) => (value ? [[arg, value.json] as const] : []));
  const texts = shownValues([...Object.entries(args.json!), ...given]);
  return clip(texts.join(', ').replace(/\s/g, ' '), 2 * MAX_SHOWN);
}

/** The ending of a call whose approval was declined or has expired. A retry goes on with a call that went ahead in time. */
export function denialOf({ approval, isDeclined, started, tool, reason }: Call): Ending | undefined {
  const isExpired = !started && Date.now() > Date.parse(approval?.expiresAt ?? '');
  return isExpired || isDeclined ? declined(tool.name, reason, isExpired) : undefined;
}

export function declined(tool: string, reason?: string, isExpired?: boolean): Ending {
  const why = isExpired ? 'The approval expired for' : 'A person declined';
  const message = `${why} this call of ${tool}. Do not retry it unless asked to.`;
  return failure('approval_denied', reason ? `${message} Their reason: ${reason}` : message);
}
