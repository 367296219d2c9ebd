// Turns the parameters of a function into the named inputs of a tool.

import {
  type CallExpression,
  isIdentifier,
  isObjectBindingPattern,
  type Node,
  type ParameterDeclaration,
} from 'typescript/ast';
import { type Signature as TsSignature, ElementFlags, type Type, TypeFlags } from 'typescript/sync';
import type { Parameter } from '../../runtime/compiled.js';
import type { Argument, Signature } from '../declarations.js';
import { type Ask, each } from '../project/requests.js';
import { listed, nameOf } from '../project/syntax.js';
import type { Location } from '../source.js';
import { elementOf, type Find, parameterOf, typeAt } from '../types/find.js';
import { type Hints, NO_SCOPE, type Scope } from '../types/hint.js';
import { documented, invalid, type TypeModel, UNKNOWN } from '../types/model.js';
import { newPath } from '../types/reading.js';
import type { Scan } from './context.js';
import { readPattern } from './destructuring.js';
import { type Inputs, isContextAt, unsupported, withDefault } from './inputs.js';
import { type Typed, warnOfRefinements } from './refinements.js';
import { byInputName, withFieldDocs } from './tool-docs.js';

export interface Callable {
  readonly declaration: Node & {
    readonly parameters: readonly ParameterDeclaration[];
    readonly type?: Node | undefined;
  };
  /** Where the declaration's syntax is not the whole truth, as in a method of a generic base class. */
  readonly signature?: Find<TsSignature>;
  readonly scope?: Scope;
  /** The call that made the function, where a wrapper did. */
  readonly wrapping?: CallExpression | undefined;
}

interface Slot {
  readonly node: ParameterDeclaration;
  /** Where it is not simply what the node says. */
  readonly type?: Find<Type> | undefined;
}

export function* readParameters(inputs: Inputs, callable: Callable, tool: Location): Ask<Signature> {
  const slots = yield* slotsOf(inputs.scan, callable);
  const docs = byInputName(inputs.docs, (name) => slots.some(({ node }) => nameOf(node) === name));
  const parts = yield* each(slots, (slot, index) =>
    readParameter({ ...inputs, docs }, callable, slot, index),
  );
  const signature = parts.length === 1 ? parts[0]! : joined(parts);
  yield* warnOfRefinements(inputs.scan, typedInputs(inputs, callable, slots, tool), callable.declaration);
  return docs.size === 0
    ? signature
    : { ...signature, arguments: withFieldDocs(inputs.scan, docs, signature.arguments) };
}

/** The parameter of a generic wrapper is the same node for all its tools, so a warning then stands at the `tool`. */
function typedInputs(
  { scan, unread }: Inputs,
  { wrapping }: Callable,
  slots: readonly Slot[],
  tool: Location,
): Typed[] {
  return slots
    .filter(({ node }) => !unread.has(nameOf(node) ?? ''))
    .map(({ node, type }) => ({
      written: node.type,
      wrapping,
      find: type ?? typeAt(node),
      location: type ? tool : scan.symbols.locate(node.type ?? node.name),
    }));
}

function joined(parts: readonly Signature[]): Signature {
  const openInput = parts.find((part) => part.openInput)?.openInput;
  return {
    arguments: parts.flatMap((part) => part.arguments),
    parameters: parts.flatMap((part) => part.parameters),
    ...(openInput && { openInput }),
  };
}

/** A wrapper's `...args: A` stands for the parameters of the function that it wraps. */
function* slotsOf(scan: Scan, { declaration, signature }: Callable): Ask<Slot[]> {
  const nodes = listed(declaration.parameters).filter((parameter) => nameOf(parameter) !== 'this');
  const slots = nodes.map((node, index): Slot => ({
    node,
    type: signature && parameterOf(signature, index),
  }));
  const last = slots.at(-1);
  if (!last?.node.dotDotDotToken) return slots;
  const findRest = last.type ?? typeAt(last.node);
  const rest = yield* findRest(scan.types.real);
  if (!rest?.isTupleType()) return slots;
  const { elementFlags, labeledElementDeclarations: labels = [] } = yield* rest.getTarget.gen();
  const named = labels.flatMap((label) => (label?.resolve() as ParameterDeclaration | undefined) ?? []);
  if (named.length < elementFlags.length || elementFlags.some((flags) => flags & ElementFlags.Variable))
    return slots;
  return [...slots.slice(0, -1), ...named.map((node, index) => ({ node, type: elementOf(findRest, index) }))];
}

function* readParameter(
  inputs: Inputs,
  callable: Callable,
  { node, type: given }: Slot,
  index: number,
): Ask<Signature> {
  const { scan, docs, unread } = inputs;
  const location = scan.symbols.locate(node.name);
  const written = given ? undefined : node.type;
  const find = given ?? typeAt(node);
  const checked = (): Ask<Type> => find(scan.types.real) as Ask<Type>;
  const hints = (): Ask<Hints> => scan.types.walk().hints(node.type, callable.scope ?? NO_SCOPE);
  const path = node.type ? newPath() : { ...newPath('aliases'), isDefault: node.initializer !== undefined };
  const optional = Boolean(node.questionToken ?? node.initializer);
  const only = (argument: Argument, parameter: Parameter = argument.name): Signature => ({
    arguments: [argument],
    parameters: [parameter],
  });

  if (yield* isContextAt(scan, written, checked)) {
    return only({
      name: nameOf(node) ?? `context ${index}`,
      type: UNKNOWN,
      optional,
      location,
      isContext: true,
    });
  }
  if (isObjectBindingPattern(node.name))
    return yield* readPattern(inputs, node.name, { written, find, hints, path });
  if (!isIdentifier(node.name))
    return unsupported(scan, node.name, 'An array pattern has no name to give its input');

  const name = node.name.text;
  let type: TypeModel;
  if (unread.has(name)) type = UNKNOWN;
  else if (written) type = yield* scan.types.node(written);
  else {
    const resolved = yield* checked();
    // In a function written inside `toolify(…)`, a parameter without a type gets `never` from the context.
    const isImplicit = !node.type && resolved.flags & (TypeFlags.Any | TypeFlags.Never);
    type = isImplicit
      ? invalid('unresolved', 'an implicit any')
      : yield* scan.types.type(resolved, { hints: yield* hints(), twins: scan.types.twins.of(find) }, path);
  }
  type = documented(
    documented(yield* withDefault(scan, type, node.initializer), docs.get(name)),
    scan.types.docs.of(node),
  );
  if (!node.dotDotDotToken) return only({ name, type, optional, location });
  return only({ name, type, optional: !(yield* checked()).isTupleType(), location }, { spread: name });
}
