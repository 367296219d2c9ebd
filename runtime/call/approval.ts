import type { Call } from '../graph/journal.js';
import type { Ending, Question } from '../graph/records.js';
import { failure } from '../graph/verdict.js';
import type { Questions } from './questions.js';
import type { PAUSED, RunContext } from './run-context.js';

/** The last moment that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

/** Raises a call's approval if that is still to do. Resolves to nothing once the call may go ahead. */
export async function seekApproval(
  run: RunContext,
  call: Call,
  questions: Questions,
  request: Pick<Question, 'id' | 'prompt' | 'plan'>,
): Promise<Ending | typeof PAUSED | undefined> {
  const ttl = run.settings.approvalTtlMs;
  const question: Question = call.questions?.get(request.id) ?? {
    ...request,
    kind: 'approval',
    inputType: 'boolean',
    ...(ttl && { expiresAt: new Date(Math.min(Date.now() + ttl, END_OF_TIME)).toISOString() }),
  };
  const deny = (why: string): Ending =>
    failure('approval_denied', `${why} this call of ${call.tool.name}. Do not retry it unless asked to.`);
  // A retry goes on with a call that went ahead in time.
  const expiry = (): Ending | undefined =>
    !call.started && Date.now() > Date.parse(question.expiresAt ?? '')
      ? deny('The approval expired for')
      : undefined;

  const stop = expiry() ?? (await questions.ask([question]));
  return stop ?? (questions.answerTo(question.id)?.json === true ? expiry() : deny('A person declined'));
}
