// The hints for what TypeScript's own helper types and `infer` take out of another type.

import { type ConditionalTypeNode, type Node, SyntaxKind } from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import { annotationOf, listed, nameOf } from '../project/syntax.js';
import { elementHints, elementsOf, hintsOfMembers, isSpread, membersOf } from './hint-members.js';
import { type Hints, isShape, relaxed, typeArgumentsOf, type Walk } from './hint.js';

const CASE_CHANGES: ReadonlyMap<string, (text: string) => string> = new Map([
  ['Uppercase', (text: string) => text.toUpperCase()],
  ['Lowercase', (text: string) => text.toLowerCase()],
  ['Capitalize', (text: string) => text.charAt(0).toUpperCase() + text.slice(1)],
  ['Uncapitalize', (text: string) => text.charAt(0).toLowerCase() + text.slice(1)],
]);

/** `Partial`, `Omit`, `Exclude` and the rest keep the order of their first argument. */
export function* builtInHints(walk: Walk, name: string, [first = []]: readonly Hints[]): Ask<Hints> {
  const change = CASE_CHANGES.get(name);
  if (change) return first.map((one) => (one.kind === 'word' ? { ...one, text: change(one.text) } : one));
  if (name === 'Awaited') return yield* awaited(walk, first);
  return name === 'ReturnType' ? yield* returned(walk, first) : relaxed(first);
}

export function* awaited(walk: Walk, hints: Hints): Ask<Hints> {
  const found: Hints[] = [];
  for (const one of hints) {
    if (!isShape(one) || !/^Promise(Like)?$/.test(one.symbol?.name ?? '')) found.push([one]);
    else {
      const inner = yield* walk.enter(one.node, function* () {
        return yield* awaited(walk, yield* walk.hints(typeArgumentsOf(one.node)[0], one.scope));
      });
      found.push(inner);
    }
  }
  return found.flat();
}

function* returned(walk: Walk, functions: Hints): Ask<Hints> {
  const found: Hints[] = [];
  for (const { node, scope } of functions.filter(isShape))
    found.push(yield* walk.enter(node, () => walk.hints(annotationOf(node), scope)));
  return found.flat();
}

/** Goes down into `checked` by the way that leads from the top of the `extends` clause to `part`. */
export function* inferred(
  walk: Walk,
  part: Node,
  condition: ConditionalTypeNode,
  checked: Hints,
): Ask<Hints> {
  const { parent } = part;
  if (parent === condition) return checked;
  const outer = yield* inferred(walk, parent, condition, checked);
  if (parent.kind === SyntaxKind.TypeLiteral)
    return yield* hintsOfMembers(walk, yield* membersOf(walk, outer, new Set([nameOf(part)])));
  if (parent.kind === SyntaxKind.FunctionType && annotationOf(parent) === part)
    return yield* returned(walk, outer);
  const position = listed(typeArgumentsOf(parent)).indexOf(part);
  const isElement =
    parent.kind === SyntaxKind.ArrayType ||
    parent.kind === SyntaxKind.TupleType ||
    parent.kind === SyntaxKind.FunctionType;
  if (isSpread(part) || (position < 0 && !isElement)) return outer;
  const found: Hints[] = [];
  for (const shape of outer.filter(isShape)) {
    if (elementsOf(shape)) found.push((yield* elementHints(walk, [shape])).flat());
    else if (position < 0) continue;
    else if (shape.symbol) found.push(yield* walk.hints(typeArgumentsOf(shape.node)[position], shape.scope));
    else found.push([...shape.scope.values()][position] ?? []);
  }
  return found.flat();
}
