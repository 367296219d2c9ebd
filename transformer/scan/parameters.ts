// Turns the parameters of a function into the named inputs of a tool.

import { isIdentifier, isObjectBindingPattern, type Node, type ParameterDeclaration } from 'typescript/ast';
import {
  type Signature as TsSignature,
  type Symbol as TsSymbol,
  type Type,
  TypeFlags,
} from 'typescript/sync';
import type { Parameter } from '../../runtime/compiled.js';
import type { Argument, Signature } from '../declarations.js';
import { type Ask, each } from '../project/requests.js';
import { nameOf } from '../project/syntax.js';
import { documented, invalid, type TypeModel, UNKNOWN } from '../types/model.js';
import { NO_SCOPE, type Origin, type Scope } from '../types/origin.js';
import { readPattern } from './destructuring.js';
import { type Inputs, isContextAt, unsupported, withDefault } from './inputs.js';

export interface Callable {
  readonly declaration: Node & {
    readonly parameters: readonly ParameterDeclaration[];
    readonly type?: Node | undefined;
  };
  /** Where the declaration's syntax is not the whole truth, as in a method of a generic base class. */
  readonly signature?: TsSignature;
  readonly scope?: Scope;
}

export function* readParameters(inputs: Inputs, callable: Callable): Ask<Signature> {
  const declared = callable.declaration.parameters.filter((parameter) => nameOf(parameter) !== 'this');
  const symbols = callable.signature && (yield* callable.signature.getParameters.gen());
  const parts = yield* each(declared, (parameter, index) =>
    readParameter(inputs, callable, parameter, symbols?.[index], index),
  );
  const openInput = parts.find((part) => part.openInput)?.openInput;
  return {
    arguments: parts.flatMap((part) => part.arguments),
    parameters: parts.flatMap((part) => part.parameters),
    ...(openInput && { openInput }),
  };
}

function* readParameter(
  inputs: Inputs,
  callable: Callable,
  node: ParameterDeclaration,
  symbol: TsSymbol | undefined,
  index: number,
): Ask<Signature> {
  const { scan, docs, unread } = inputs;
  const { checker } = scan.symbols;
  const location = scan.symbols.locate(node.name);
  const checked = (): Ask<Type> =>
    symbol ? checker.getTypeOfSymbol.gen(symbol) : checker.getTypeAtLocation.gen(node);
  const origin = (): Ask<Origin> => scan.types.trace().origin(node.type, callable.scope ?? NO_SCOPE);
  const optional = Boolean(node.questionToken ?? node.initializer ?? node.dotDotDotToken);
  const only = (argument: Argument, parameter: Parameter = argument.name): Signature => ({
    arguments: [argument],
    parameters: [parameter],
  });

  if (yield* isContextAt(scan, symbol ? undefined : node.type, checked)) {
    return only({
      name: nameOf(node) ?? `context ${index}`,
      type: UNKNOWN,
      optional,
      location,
      isContext: true,
    });
  }
  if (isObjectBindingPattern(node.name))
    return yield* readPattern(inputs, node.name, symbol ? undefined : node.type, checked, origin);
  if (!isIdentifier(node.name))
    return unsupported(scan, node.name, 'An array pattern has no name to give its input');

  const name = node.name.text;
  let type: TypeModel;
  if (unread.has(name)) type = UNKNOWN;
  else if (node.type && !symbol) type = yield* scan.types.node(node.type);
  else {
    const resolved = yield* checked();
    // In a function written inside `toolify(…)`, a parameter without a type gets `never` from the context.
    const isImplicit = !node.type && resolved.flags & (TypeFlags.Any | TypeFlags.Never);
    type = isImplicit
      ? invalid('unresolved', 'an implicit any')
      : yield* scan.types.type(resolved, yield* origin());
  }
  type = documented(
    documented(yield* withDefault(scan, type, node.initializer), docs.get(name)),
    scan.types.docs.of(node),
  );
  return only({ name, type, optional, location }, node.dotDotDotToken ? { spread: name } : name);
}
