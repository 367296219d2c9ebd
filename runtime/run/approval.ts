// Whether a call needs a person's approval. Every host learns it from here.

import type { Executor } from '../call/executor.js';
import { type Ending, failure, type Job, type Question } from '../call/job.js';
import { clip } from '../errors.js';
import type { ManifestTool } from '../manifest.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Call } from './journal.js';
import type { Terms } from './terms.js';
import { isWayOut } from './untrusted.js';

/** The last moment that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

/** Of each value, so that a long one cannot push the others out of the prompt. */
const MAX_SHOWN = 500;

/** False only where no call of the tool can need approval. `mayBeExposed` says that untrusted text may have been read. */
export function mayNeedApproval(entry: ManifestTool, mayBeExposed: boolean): boolean {
  return entry.destructive || !!entry.needsApproval || (mayBeExposed && isWayOut(entry, false));
}

/**
 * Gives the untrusted tools that make approval necessary, which are none if the tool's author asks for it. Gives
 * nothing if the call may go ahead unasked, and its ending if it may not go ahead at all.
 */
export async function whyApprove(
  entry: ManifestTool,
  job: Job,
  { started, planned }: Call,
  terms: Terms,
  executor: Executor,
  exposures: () => Promise<string[]>,
): Promise<string[] | Ending | undefined> {
  const isGuarded = terms.untrusted !== 'allow' && !started && isWayOut(entry, job.dryRun);
  const untrusted = isGuarded ? await exposures() : [];
  if (untrusted[0] && terms.untrusted === 'deny') {
    const message = `${job.tool} may not run once text from strangers (${untrusted.join(', ')}) has been read. Do not retry; tell the user.`;
    return failure('permission_denied', message);
  }
  // The write that waits for this reading holds the lock, which must not wait for a person.
  if (untrusted[0] && planned.again) return failure('dependency_stale', 'Its result is out of date.', true);
  if (untrusted[0]) return untrusted;
  if (job.dryRun || terms.waivedFor === job.callId) return undefined;
  const isAlways = (entry.destructive && terms.approve) || entry.needsApproval === true;
  return isAlways || (entry.needsApproval && (await executor.needsApproval(job))) ? [] : undefined;
}

/** The question that approves a job. Its prompt shows all that the tool would act on. */
export function approvalOf(
  id: string,
  job: Job,
  plan: Sealed | undefined,
  untrusted: readonly string[],
  { approvalTtlMs: ttl }: Terms,
): Question {
  const injected = job.injected.flatMap(([arg, value]) => (value ? [[arg, value.json] as const] : []));
  const fields = [...Object.entries(job.args.json!), ...injected].map(
    ([name, value]) => `${JSON.stringify(name)}:${clip(JSON.stringify(value), MAX_SHOWN)}`,
  );
  const warning = untrusted[0] && ` The model has read text from strangers, through ${untrusted.join(', ')}.`;
  return {
    id,
    kind: 'approval',
    inputType: 'boolean',
    prompt: `Allow ${job.tool}${fields[0] ? ` with {${clip(fields.join(), 8 * MAX_SHOWN)}}` : ''}?${warning ?? ''}`,
    ...(warning && { untrusted }),
    plan,
    ...(ttl && { expiresAt: new Date(Math.min(Date.now() + ttl, END_OF_TIME)).toISOString() }),
  };
}

/** The ending of a call whose approval was declined or has expired. A retry goes on with a call that went ahead in time. */
export function denialOf({ approval, answers, started, tool }: Call): Ending | undefined {
  if (!approval) return undefined;
  const isExpired = !started && Date.now() > Date.parse(approval.expiresAt ?? '');
  if (!isExpired && (!answers?.has(approval.id) || answers.get(approval.id)?.json === true)) return undefined;
  const why = isExpired ? 'The approval expired for' : 'A person declined';
  return failure('approval_denied', `${why} this call of ${tool.name}. Do not retry it unless asked to.`);
}
