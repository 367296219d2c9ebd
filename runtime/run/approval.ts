import type { Executor } from '../call/executor.js';
import { type Ending, failure, type Job, type Question } from '../call/job.js';
import { clip } from '../errors.js';
import type { ManifestTool } from '../manifest.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Call } from './journal.js';
import type { PAUSED, Questions } from './questions.js';
import type { Terms } from './terms.js';
import { isWayOut } from './untrusted.js';

/** The last moment that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

/** Of each value, so that a long one cannot push the others out of the prompt. */
const MAX_SHOWN = 500;

/** A quick synchronous test, which lets plain read-only calls skip the approval step. */
export function mayNeedApproval(entry: ManifestTool, { questions }: Call): boolean {
  return !!(questions || entry.needsApproval) || isWayOut(entry, false);
}

/** Whether the tool's author asks for this job to be approved. */
export function needsApproval(
  entry: ManifestTool,
  job: Job,
  terms: Terms,
  executor: Executor,
): boolean | Promise<boolean> {
  if (job.dryRun) return false;
  if (terms.mustApprove) return true;
  if ((entry.destructive && terms.approve) || entry.needsApproval === true) return true;
  return entry.needsApproval === 'conditional' && executor.needsApproval(job);
}

export function distrusted({ tool }: Job, sources: readonly string[]): Ending {
  return failure(
    'permission_denied',
    `${tool} may not run once text from strangers (${sources.join(', ')}) has been read. Do not retry; tell the user.`,
  );
}

/** The question that approves a job. Its prompt shows all that the tool would act on. */
export function approvalOf(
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
    id: job.idempotencyKey,
    kind: 'approval',
    inputType: 'boolean',
    prompt: `Allow ${job.tool}${fields[0] ? ` with {${clip(fields.join(), 8 * MAX_SHOWN)}}` : ''}?${warning ?? ''}`,
    ...(warning && { untrusted }),
    plan,
    ...(ttl && { expiresAt: new Date(Math.min(Date.now() + ttl, END_OF_TIME)).toISOString() }),
  };
}

/** Raises a call's approval if that is still to do. Resolves to nothing once the call may go ahead. */
export async function seekApproval(
  call: Call,
  questions: Questions,
  approval: Question,
  terms: Terms,
): Promise<Ending | typeof PAUSED | undefined> {
  const deny = (why: string): Ending =>
    failure('approval_denied', `${why} this call of ${call.tool.name}. Do not retry it unless asked to.`);
  // A retry goes on with a call that went ahead in time.
  const expiry = (): Ending | undefined =>
    !call.started && Date.now() > Date.parse(approval.expiresAt ?? '')
      ? deny('The approval expired for')
      : undefined;

  const stop = expiry() ?? (await questions.ask([approval], terms));
  return stop ?? (questions.answerTo(approval.id)?.json === true ? expiry() : deny('A person declined'));
}
