// The validators of updates. An update that one refuses leaves no trace in the history.

import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';
import { messageOf } from '../../../errors.js';
import { readSealed } from '../forms.js';
import type { Decision, ResumeInput } from '../protocol.js';
import { Read } from './activity-executor.js';
import type { WorkflowRun } from './workflow-run.js';

/** Throws unless every answer is good. */
export function readAnswers(run: WorkflowRun, input: ResumeInput | undefined): Record<string, Read> {
  const read = Object.entries(input?.answers ?? {}).map(([id, json]) => {
    const form = run.formOf(id);
    if (!form) throw refuse(`This run has no interrupt "${id}". Give each answer under its interrupt's id.`);
    const answer = readSealed(form, { json, marks: input?.marks?.[id] });
    if (answer.error) throw refuse(`${id}: ${answer.error.message}`);
    return [id, new Read(answer)] as const;
  });
  return Object.fromEntries(read);
}

/** Has workers check the edits among the answers, which a validator cannot. */
export async function readEdits(
  run: WorkflowRun,
  answers: Record<string, Read>,
  input: ResumeInput = {},
): Promise<void> {
  for (const [id, { answer }] of Object.entries(answers)) {
    if (!answer.args) continue;
    const edit = await run.readEdit(id, { json: input.answers![id]!, marks: input.marks?.[id] });
    if (edit.error) throw refuse(`${id}: ${edit.error.message}`);
    answers[id] = new Read(edit);
  }
}

function refuse(message: string): Error {
  return ApplicationFailure.nonRetryable(message, 'invalid_answer');
}

export function checkDecision(run: WorkflowRun, { callId, retry, error, output }: Decision): void {
  if ([retry === true, typeof error === 'string', !!output].filter(Boolean).length !== 1) {
    throw ApplicationFailure.nonRetryable('Settle a call with either { output } or { error }.');
  }
  run.checkStarted(callId);
}

/** Any other kind of error would have Temporal try the workflow task again for ever. */
export function asFailure(thrown: unknown): ApplicationFailure {
  const cause = thrown instanceof ActivityFailure ? thrown.cause : thrown;
  return cause instanceof ApplicationFailure ? cause : ApplicationFailure.nonRetryable(messageOf(cause));
}
