// Infers the kind of question from a parameter's type, and holds any override against it.

import type { Choice, InputType, InterruptDependency } from '../../runtime/manifest.js';
import { explain } from '../../runtime/schema/walk.js';
import type { Argument, InterruptEdge } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { exactSchemaOf } from '../emit/schema.js';
import { alternativesOf } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import type { TypeModel } from '../types/model.js';
import { constraintsOf, familyOf } from '../types/tags.js';

interface Inferred {
  readonly inputType: InputType;
  readonly choices?: readonly Choice[];
  /** The other input types whose answers the type can hold. */
  readonly also: readonly InputType[];
}

function infer(type: TypeModel): Inferred | undefined {
  const members = alternativesOf(type).present.filter(
    (one) => !(one.type.kind === 'literal' && one.type.value === null),
  );
  if (members.length === 0) return undefined;
  const choices = members.flatMap((one) => (one.type.kind === 'literal' ? (one.type.value as Choice) : []));
  const families = new Set(members.map((one) => familyOf(one.type)));
  const family = families.size === 1 ? [...families][0] : undefined;
  if (choices.length === members.length) {
    const isBoolean = choices.every((choice) => typeof choice === 'boolean');
    if (isBoolean && choices.length === 2) return { inputType: 'boolean', choices, also: ['choice'] };
    return {
      inputType: 'choice',
      choices,
      also: isBoolean ? ['boolean'] : family === 'number' ? ['number'] : family === 'string' ? ['text'] : [],
    };
  }
  if (family === 'number') return { inputType: 'number', also: ['choice'] };
  if (family !== 'string') return undefined;
  const formats = members.map((one) => constraintsOf(one.docs, 'string').format);
  // Asked in any other way, a password would be shown and stored.
  if (formats.includes('password')) return { inputType: 'password', also: [] };
  if (formats.every((format) => format === 'email')) return { inputType: 'email', also: ['text', 'choice'] };
  return {
    inputType: 'text',
    also: ['choice', 'password', ...(formats.some(Boolean) ? [] : (['email'] as const))],
  };
}

/** `argument` is absent for a swarm member, which has no parameter and so takes text. */
export function resolveInterrupt(
  edge: InterruptEdge,
  argument: Argument | undefined,
  tool: string,
  report: (diagnostic: Diagnostic) => void,
): InterruptDependency {
  const arg = edge.arg.value;
  const inferred = argument && infer(argument.type);
  const inputType = edge.inputType?.value ?? (edge.choices ? 'choice' : (inferred?.inputType ?? 'text'));
  const choices = inputType === 'choice' ? (edge.choices?.value ?? inferred?.choices) : undefined;
  const contradict = (problem: string): void =>
    report(
      diagnostic('contradictory_interrupt', (edge.choices ?? edge.inputType ?? edge.arg).location, {
        arg,
        problem,
      }),
    );

  if (argument && !inferred) {
    report(diagnostic('unaskable_type', edge.arg.location, { arg, tool, type: describeType(argument.type) }));
  } else if (inferred && inputType !== inferred.inputType && !inferred.also.includes(inputType)) {
    contradict(`its type is asked as '${inferred.inputType}', and cannot be asked as '${inputType}'`);
  } else if (Boolean(choices) !== (inputType === 'choice') || (edge.choices && !choices)) {
    contradict(
      edge.choices
        ? `choices were given, but the inputType is '${inputType}'`
        : "the inputType is 'choice', but there are no choices",
    );
  } else if (argument && edge.choices) {
    const schema = exactSchemaOf(argument.type);
    const stray = edge.choices.value.find((choice) => explain(schema, choice).length > 0);
    if (stray !== undefined)
      contradict(`the choice ${JSON.stringify(stray)} is not a valid ${describeType(argument.type)}`);
  }
  const described =
    argument && alternativesOf(argument.type).present[0]?.docs.find((doc) => doc.description)?.description;
  return {
    kind: 'interrupt',
    arg,
    prompt: edge.prompt ?? described ?? `Value for ${arg}?`,
    inputType,
    ...(choices && { choices }),
  };
}
