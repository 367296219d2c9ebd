// Turns what a person typed into a value of the parameter's type.

import type { Checked } from '../schema/issues.js';
import { checkInjected } from '../schema/results.js';
import type { JsonSchema } from '../schema/schema.js';
import type { Question } from './job.js';

export function convert(question: Omit<Question, 'id'>, schema: JsonSchema, answer: unknown): Checked {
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
export function booleanOf(text: string): boolean | undefined {
  const [whole, yes] =
    /^(?:(y|yes|true|1)|n|no|false|0)(,? (please|thanks|thank you))?[.!]*$/i.exec(text) ?? [];
  return whole ? !!yes : undefined;
}

/** Decimal only: `Number` would also read an empty string, hexadecimal and `Infinity`. */
function numberOf(word: string): number | undefined {
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(word) ? Number(word) : undefined;
}
