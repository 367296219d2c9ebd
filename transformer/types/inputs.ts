// What a helper was given for each place in its result, as the marked program has it. The marks on those are the ones
// that should come out.

import { isMappedTypeNode, isTypeNode, type Node, SyntaxKind } from 'typescript/ast';
import type { Symbol as TsSymbol, Type } from 'typescript/sync';
import { isDefaultLibrary } from '../project/connection.js';
import { type Ask, each } from '../project/requests.js';
import { intersectionParts, isStructure, unionMembers } from '../project/type-parts.js';
import { typeWritten, type View } from './find.js';
import { type Hint, isClosed, isShape, type Shape } from './hint.js';
import type { Placed } from './order.js';
import type { Inside } from './parts.js';
import type { Origin } from './reading.js';

export type Inputs = (view: View) => Ask<readonly Type[]>;

/** Those handed down from the enclosing type, and the arguments written here. It gives the members of unions. */
export function inputsAt({ hints, inputs }: Origin): Inputs {
  let known: readonly Type[] | undefined;
  return function* (view) {
    if (known) return known;
    const nodes = new Set([
      ...hints.flatMap((one) => (one.kind === 'opaque' && one.type) || []),
      ...hints.filter(isWrittenOut).map(({ node }) => node),
    ]);
    const written = yield* each([...nodes], (node) => typeWritten(node)(view));
    const types = [...written, ...(inputs ? yield* inputs(view) : [])];
    return (known = [...new Set((yield* each(types, unionMembers)).flat())]);
  };
}

/** A structure that is written out as it stands was made from nothing else. */
export function inputsInside(member: Placed, origin: Origin): Inputs {
  const inputs = inputsAt(origin);
  let isWritten: boolean | undefined;
  return function* (view) {
    isWritten ??= (yield* writtenAs(member, view)).length > 0;
    return isWritten ? [] : yield* inputs(view);
  };
}

/** The hints that spell out this very member, marks and all. */
export function* writtenAs({ own, twin }: Placed, view: View): Ask<Shape[]> {
  const shapes = own.filter(isWrittenOut);
  const types = yield* each(shapes, ({ node }) => typeWritten(node)(view));
  return shapes.filter((_, index) => types[index] === twin);
}

function isWrittenOut(one: Hint): one is Shape {
  // A function's declaration stands for its type among the hints.
  return isShape(one) && isTypeNode(one.node) && isClosed(one.node, one.scope);
}

/** `length` is that of a tuple, whose elements are taken to have kept their places if it has kept its length. */
export function elementInputs(inputs: Inputs | undefined, index: number, length: number | undefined): Inputs {
  return partsOf(inputs, function* (type, { checker }) {
    if (length === undefined) return yield* type.getNumberIndexType.gen();
    const tuple = (yield* intersectionParts(type)).find((part) => part.isTupleType());
    const elements = tuple ? yield* checker.getTypeArguments.gen(tuple) : [];
    return elements.length === length ? elements[index] : undefined;
  });
}

export function indexInputs(inputs: Inputs | undefined): Inputs {
  return partsOf(inputs, (type) => type.getStringIndexType.gen());
}

/** A property that another of its name has replaced, as in a merge, has another declaration and is no input. */
export function propertyInputs(
  { hints, twin, inputs }: Inside,
  name: string,
  declarations: readonly Node[],
): Inputs {
  return function* (view) {
    const { checker } = view;
    const object = yield* twin(view);
    const [own] = (object && (yield* object.getSymbol.gen())?.declarations) ?? [];
    const template =
      own?.kind === SyntaxKind.MappedType && !isDefaultLibrary(own.path) ? own.resolve() : undefined;
    if ([template, ...hints.filter(isShape).map(({ node }) => node)].some(ignoresItsSource)) return [];
    const made = object && (yield* object.getProperty.gen(name));
    // The property was given one of the helper's other arguments as its type.
    if (made && inputs && (yield* inputs(view)).includes(yield* checker.getTypeOfSymbol.gen(made))) return [];
    const roots = made ? yield* checker.getRootSymbols.gen(made) : [];
    const passed = yield* partsOf(inputs, function* (type) {
      for (const root of roots) {
        const property = yield* type.getProperty.gen(root.name);
        if (property && placeOf(property) === placeOf(root))
          return yield* checker.getTypeOfSymbol.gen(property);
      }
      return undefined;
    })(view);
    return [
      ...passed,
      ...(yield* each(declarations, (node) => checker.getTypeAtLocation.gen(view.node(node)))),
    ];
  };
}

/** As `{ [K in keyof T]: V }` does, whose template never names the key. */
function ignoresItsSource(node: Node | undefined): boolean {
  if (!node || !isMappedTypeNode(node) || !node.type) return false;
  return isClosed(node.type, new Map([[node.typeParameter, []]]));
}

function placeOf({ declarations: [first] }: TsSymbol): string | undefined {
  return first && `${first.path} ${first.index}`;
}

function partsOf(
  inputs: Inputs | undefined,
  part: (type: Type, view: View) => Ask<Type | undefined>,
): Inputs {
  return function* (view) {
    const structures = inputs ? (yield* inputs(view)).filter(isStructure) : [];
    return (yield* each(structures, (type) => part(type, view))).filter((type) => type !== undefined);
  };
}
