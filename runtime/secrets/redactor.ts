// Decides what to replace at each place of a value, given its declared type.

import { Rule, rulesAt } from '../schema/rule.js';
import type { JsonSchema } from '../schema/schema.js';
import { type Found, redact, type Search } from './finder.js';
import { isShort, type Secret } from './secret.js';

type Path = readonly (string | number)[];

export interface Redactor extends Search {
  /** The secrets that the value's call had. */
  readonly given: readonly Secret[];
  /**
   * It is absent for a value that was redacted by its type once already. Whatever could be a declared key, a literal or
   * a short number is then left alone.
   */
  readonly schema?: JsonSchema;
  rule?: Rule;
}

export function redactString(redactor: Redactor, text: string, path: Path): Found {
  const found = redact(
    redactor,
    text,
    (secret) => !redactor.schema && secret.isPlain && secret.text === text,
  );
  return found && isLiteral(redactor, text, path) ? undefined : found;
}

export function redactKey(redactor: Redactor, name: string, path: Path): Found {
  const found = redact(redactor, name, (secret) => !redactor.schema && secret.isPlain);
  const declares = ({ fields }: Rule): boolean => fields.some(({ key }) => key === name);
  return found && typesAt(redactor, path).some(declares) ? undefined : found;
}

/** A number is redacted only if it is a secret as a whole. */
export function redactNumber(redactor: Redactor, value: number, path: Path): Found {
  const { finders, given } = redactor;
  const text = String(value);
  const secret = finders.find(({ secrets }) => secrets.has(text))?.secrets.get(text);
  if (!secret || isLiteral(redactor, value, path)) return undefined;
  const field = path.findLast((step) => typeof step === 'string');
  const isGiven = given.some(
    (one) => one.text === text && (path.length === 0 || (one.name ?? field) === field),
  );
  // Where the type is `unknown`, a placeholder can take a number's place without breaking the type.
  const isOpen = !(secret.isLocal && isShort(text)) && typesAt(redactor, path).some(({ type }) => !type);
  return !secret.isPlain || isGiven || isOpen ? redact(redactor, text) : undefined;
}

function isLiteral(redactor: Redactor, value: string | number, path: Path): boolean {
  return typesAt(redactor, path).some(({ literals }) => literals?.includes(value));
}

/** Every type that may apply at `path`. Only asked once something has been found. */
function typesAt(redactor: Redactor, path: Path): readonly Rule[] {
  const { schema } = redactor;
  return schema ? path.reduce(rulesAt, (redactor.rule ??= new Rule(schema)).members) : [];
}
