// A destructured object parameter is flattened into the tool's input.

import { type BindingElement, isIdentifier, type Node, type ObjectBindingPattern } from 'typescript/ast';
import { type Type, TypeFlags } from 'typescript/sync';
import type { Argument, Signature } from '../declarations.js';
import type { Ask } from '../project/requests.js';
import { annotationOf, listed, literalValue } from '../project/syntax.js';
import type { Find } from '../types/find.js';
import { plainMembers, plainProperties } from '../types/from-syntax.js';
import type { Hints } from '../types/hint.js';
import { documented } from '../types/model.js';
import { type Path } from '../types/reading.js';
import { type Field, type Inputs, mayNameContext, readFields, unsupported, withDefault } from './inputs.js';

/** The type of a parameter. */
export interface ParameterType {
  /** Its syntax, where that does not depend on type arguments. */
  readonly written: Node | undefined;
  readonly find: Find<Type>;
  readonly hints: () => Ask<Hints>;
  readonly path: Path;
}

export function* readPattern(
  inputs: Inputs,
  pattern: ObjectBindingPattern,
  { written, find, hints, path }: ParameterType,
): Ask<Signature> {
  const { scan, unread } = inputs;
  const members =
    written && scan.types.syntaxFastPath && unread.size === 0
      ? yield* plainMembers(scan.types, written)
      : undefined;
  if (members && !members.some((member) => mayNameContext(annotationOf(member)!))) {
    return yield* flattened(inputs, pattern, yield* plainProperties(scan.types, members, path));
  }

  const declared = (yield* find(scan.types.real))!;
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
      value: yield* scan.types.type(type, { hints: yield* hints(), twins: scan.types.twins.of(find) }, path),
      location: scan.symbols.locate(pattern),
    };
    return { arguments: [], parameters: [{ fields: true }], openInput };
  }
  const twin: Find<Type> = function* (view) {
    const whole = yield* find(view);
    return whole && (yield* whole.getNonNullableType.gen());
  };
  const inside = { hints: yield* hints(), twin };
  return yield* flattened(
    inputs,
    pattern,
    yield* readFields(inputs, yield* type.getProperties.gen(), inside, path),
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
  for (const { name, type, optional, isContext, initializer: ofClass } of fields) {
    const element = elements.get(name);
    const initializer = element?.initializer;
    const defaulted = initializer ? yield* withDefault(scan, type, initializer) : type;
    args.push({
      name,
      type: documented(documented(defaulted, docs.get(name)), element && scan.types.docs.of(element)),
      optional: optional || initializer !== undefined,
      location: element ? scan.symbols.locate(element) : whole,
      isContext,
      initializer: initializer ? undefined : ofClass,
    });
  }
  return { arguments: args, parameters: [{ fields: args.map(({ name }) => name) }] };
}
