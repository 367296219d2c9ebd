import { type Ending, failure, type Job, type Question } from '../call/job.js';
import { clip } from '../errors.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Call } from './journal.js';
import type { PAUSED, Questions } from './questions.js';
import type { Terms } from './terms.js';

/** The last moment that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

/** Of each value, so that a long one cannot push the others out of the prompt. */
const MAX_SHOWN = 500;

/** The question that approves a job. Its prompt shows all that the tool would act on. */
export function approvalOf(job: Job, plan: Sealed | undefined, { approvalTtlMs: ttl }: Terms): Question {
  const injected = job.injected.flatMap(([arg, value]) => (value ? [[arg, value.json] as const] : []));
  const fields = [...Object.entries(job.args.json!), ...injected].map(
    ([name, value]) => `${JSON.stringify(name)}:${clip(JSON.stringify(value), MAX_SHOWN)}`,
  );
  return {
    id: job.idempotencyKey,
    kind: 'approval',
    inputType: 'boolean',
    prompt: `Allow ${job.tool}${fields[0] ? ` with {${clip(fields.join(), 8 * MAX_SHOWN)}}` : ''}?`,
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
