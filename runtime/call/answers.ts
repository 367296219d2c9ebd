// Turns what a person answered into a value of the parameter's type, or into a decision on an approval.

import { callError, messageOf } from '../errors.js';
import { formatIssues, type Checked } from '../schema/issues.js';
import { isObject } from '../schema/kinds.js';
import { checkInjected } from '../schema/results.js';
import type { JsonSchema } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Admission, Question, ReadAnswer } from './job.js';

/** Converts and validates an answer. `admit` reads the arguments with which an approval replaces the model's. */
export function readAnswer(
  question: Omit<Question, 'id'>,
  schema: JsonSchema,
  answer: unknown,
  seal: (value: unknown) => Sealed,
  admit: (args: unknown) => Admission,
): ReadAnswer {
  const isDecision = question.kind === 'approval' && isObject(answer);
  const { approve, reason, args, always, ...rest } = isDecision ? answer : { approve: answer };
  // A key that was ignored might have been meant as an edit, and the old arguments would run.
  if (Object.keys(rest)[0]) return invalidAnswer('expected { approve, reason, args, always }');
  const read = convert(question, schema, approve);
  if (!read.ok) return invalidAnswer(formatIssues(read.issues));
  if (read.value === undefined) return {};
  const value = seal(read.value);
  if (!read.value) return { value, reason: reason ? messageOf(seal(reason).json) : undefined };
  const edit = args === undefined ? {} : admit(args);
  if (edit.error) return invalidAnswer(edit.error.message);
  if (edit.inputs ?? edit.useResults) return invalidAnswer('an edit cannot choose other results to act on');
  return { value, args: edit.args, always: always === true || undefined };
}

export function invalidAnswer(why: string): ReadAnswer {
  return { error: callError('invalid_answer', `Invalid answer: ${why.replace(/\.$/, '')}.`, true) };
}

function convert(question: Omit<Question, 'id'>, schema: JsonSchema, answer: unknown): Checked {
  const { inputType, choices = [], optional } = question;
  const isBlank = answer == null || (typeof answer === 'string' && answer.trim() === '');
  if (isBlank && optional) return { ok: true, value: undefined };
  if (isBlank && (schema.type || schema.anyOf) && checkInjected(schema, null).ok)
    return { ok: true, value: null };

  const text = ['string', 'number', 'boolean'].includes(typeof answer) ? String(answer) : undefined;
  const word = text?.trim() ?? '';
  let value: unknown;
  let expected: string;
  if (inputType === 'boolean') {
    value = booleanOf(word);
    expected = 'yes or no';
  } else if (inputType === 'number') {
    value = numberOf(word);
    expected = 'a number';
  } else if (inputType === 'choice') {
    const alike = choices.filter((choice) => String(choice).toLowerCase() === word.toLowerCase());
    const readings = [answer, word, numberOf(word), alike.length === 1 ? alike[0] : booleanOf(word)];
    value = readings.find((reading) => (choices as readonly unknown[]).includes(reading));
    expected = `one of ${choices.join(', ')}`;
  } else if (inputType === 'email') {
    value = checkInjected({ type: 'string', format: 'email' }, word).ok ? word : undefined;
    expected = 'an email address';
  } else {
    value = answer instanceof Date || answer instanceof URL ? answer : text;
    expected = 'text';
  }
  if (value !== undefined) return checkInjected(schema, value);
  return { ok: false, issues: [{ expectation: `expected ${expected}` }] };
}

/** Only courtesy may follow the word, since "Yes, but…" is no yes. */
function booleanOf(text: string): boolean | undefined {
  const [whole, yes] =
    /^(?:(y|yes|true|1)|n|no|false|0)(,? (please|thanks|thank you))?[.!]*$/i.exec(text) ?? [];
  return whole ? !!yes : undefined;
}

/** Decimal only: `Number` would also read an empty string, hexadecimal and `Infinity`. */
function numberOf(word: string): number | undefined {
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(word) ? Number(word) : undefined;
}
