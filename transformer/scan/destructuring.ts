// A destructured object parameter is flattened into the tool's input.

import { type BindingElement, isIdentifier, type Node, type ObjectBindingPattern } from 'typescript/ast';
import { type Type, TypeFlags } from 'typescript/sync';
import type { Argument, Signature } from '../declarations.js';
import type { Ask } from '../project/requests.js';
import { annotationOf, listed, literalValue } from '../project/syntax.js';
import { plainMembers, plainProperties } from '../types/from-syntax.js';
import { documented } from '../types/model.js';
import type { Origin } from '../types/origin.js';
import { type Field, type Inputs, mayNameContext, readFields, unsupported, withDefault } from './inputs.js';

/** `written` is the type's syntax, where that does not depend on type arguments. */
export function* readPattern(
  inputs: Inputs,
  pattern: ObjectBindingPattern,
  written: Node | undefined,
  checked: () => Ask<Type>,
  origin: () => Ask<Origin>,
): Ask<Signature> {
  const { scan, unread } = inputs;
  const members =
    written && scan.types.syntaxFastPath && unread.size === 0
      ? yield* plainMembers(scan.types, written)
      : undefined;
  if (members && !members.some((member) => mayNameContext(annotationOf(member)!))) {
    return yield* flattened(
      inputs,
      pattern,
      yield* plainProperties(scan.types, members, scan.types.newPath()),
    );
  }

  const declared = yield* checked();
  const isUnknown =
    declared.isErrorType() || declared.flags & (TypeFlags.TypeParameter | TypeFlags.Conditional);
  const type = isUnknown ? declared : yield* declared.getNonNullableType.gen();
  if (!isUnknown && !type.isObjectType() && !type.isIntersectionType()) {
    return unsupported(
      scan,
      pattern,
      'Only one object type can be flattened into the input, and this is not one',
    );
  }
  if (isUnknown || (yield* type.getIndexInfos.gen()).length > 0) {
    const openInput = {
      value: yield* scan.types.type(type, yield* origin()),
      location: scan.symbols.locate(pattern),
    };
    return { arguments: [], parameters: [{ fields: true }], openInput };
  }
  return yield* flattened(
    inputs,
    pattern,
    yield* readFields(inputs, yield* type.getProperties.gen(), yield* origin()),
  );
}

function keyOf({ propertyName, name }: BindingElement): string {
  const key = propertyName ?? name!;
  return isIdentifier(key) ? key.text : String(literalValue(key));
}

function* flattened(
  { scan, docs }: Inputs,
  pattern: ObjectBindingPattern,
  fields: readonly Field[],
): Ask<Signature> {
  const elements = new Map(listed(pattern.elements).map((element) => [keyOf(element), element]));
  const whole = scan.symbols.locate(pattern);
  const args: Argument[] = [];
  for (const { name, type, optional, isContext } of fields) {
    const element = elements.get(name);
    const initializer = element?.initializer;
    const defaulted = initializer ? yield* withDefault(scan, type, initializer) : type;
    args.push({
      name,
      type: documented(documented(defaulted, docs.get(name)), element && scan.types.docs.of(element)),
      optional: optional || initializer !== undefined,
      location: element ? scan.symbols.locate(element) : whole,
      isContext,
    });
  }
  return { arguments: args, parameters: [{ fields: args.map(({ name }) => name) }] };
}
