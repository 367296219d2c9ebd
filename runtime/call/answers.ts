// Turns what a person answered into a value of the parameter's type, or into a decision on an approval.

import { callError, messageOf } from '../errors.js';
import { formatIssues } from '../schema/issues.js';
import { isObject } from '../schema/kinds.js';
import type { JsonSchema } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';
import { edges } from './edges.js';
import type { Admission, Question, ReadAnswer } from './job.js';
import { booleanOf } from './typed-answers.js';

/** Converts and validates an answer. `admit` reads the arguments with which an approval replaces the model's. */
export function readAnswer(
  question: Omit<Question, 'id'>,
  schema: JsonSchema,
  answer: unknown,
  seal: (value: unknown) => Sealed,
  admit: (args: unknown) => Admission,
): ReadAnswer {
  if (question.kind === 'input') {
    const read = edges!.convert(question, schema, answer);
    if (!read.ok) return invalidAnswer(formatIssues(read.issues));
    return read.value === undefined ? {} : { value: seal(read.value) };
  }
  const { approve, reason, args, always, ...rest } = isObject(answer) ? answer : { approve: answer };
  // A key that was ignored might have been meant as an edit, and the old arguments would run.
  if (Object.keys(rest)[0]) return invalidAnswer('expected { approve, reason, args, always }');
  const isYes = typeof approve === 'object' ? undefined : booleanOf(String(approve as string).trim());
  if (isYes === undefined) return invalidAnswer('expected yes or no');
  const value = { json: isYes };
  if (!isYes) return { value, reason: reason ? messageOf(seal(reason).json) : undefined };
  const edit = args === undefined ? {} : admit(args);
  // The first and the last of several lines speak to a model.
  if (edit.error) return invalidAnswer(edit.error.message.replace(/^.*\n|\n.*$/g, ''));
  if (edit.inputs ?? edit.useResults) return invalidAnswer('an edit must leave out what other tools give');
  return { value, args: edit.args, always: always === true || undefined };
}

export function invalidAnswer(why: string): ReadAnswer {
  return { error: callError('invalid_answer', `Invalid answer: ${why.replace(/\.$/, '')}.`, true) };
}
