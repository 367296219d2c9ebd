import { isTypeReferenceNode, type Node, SyntaxKind } from 'typescript/ast';
import { SymbolFlags, type Type } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { unionMembers } from '../project/type-parts.js';
import type { View } from '../types/find.js';
import { readMembers } from '../types/from-checker.js';
import { awaited } from '../types/hint-helpers.js';
import { NO_SCOPE } from '../types/hint.js';
import type { TypeModel } from '../types/model.js';
import { newPath } from '../types/reading.js';
import type { Scan } from './context.js';
import { type LastValue, lastValueOf } from './generators.js';
import type { Callable } from './parameters.js';

/** The awaited return type, or the last value of an async generator, less `DryRunOutcome`. */
export function* readResult(
  scan: Scan,
  { declaration, signature, scope = NO_SCOPE }: Callable,
): Ask<TypeModel> {
  const plain = declaration.type && !signature ? yield* plainResult(scan, declaration.type) : undefined;
  if (plain) return yield* scan.types.node(plain);

  const { types } = scan;
  const valueIn = function* (view: View): Ask<LastValue | undefined> {
    const { checker } = view;
    const called = yield* signature
      ? signature(view)
      : checker.getSignatureFromDeclaration.gen(view.node(declaration));
    if (!called) return undefined;
    const returned = yield* called.getReturnType.gen();
    const whole = (yield* checker.getAwaitedType.gen(returned)) ?? returned;
    const last = yield* lastValueOf(scan, checker, whole, declaration.type);
    return last ?? { members: yield* unionMembers(whole), whole, written: declaration.type };
  };
  const { members, whole, written } = (yield* valueIn(types.real))!;
  const walk = types.walk();
  const origin = {
    hints: yield* awaited(walk, yield* walk.hints(written, scope)),
    *twins(): Ask<readonly Type[]> {
      return (yield* valueIn(types.marks.view))?.members ?? [];
    },
  };
  const path = declaration.type
    ? { ...newPath(), source: signature ? undefined : declaration.type }
    : { ...newPath('aliases'), body: declaration };
  const arePlans = yield* each(members, (member) => scan.symbols.isOurType(member, 'DryRunOutcome'));
  if (whole && !arePlans.includes(true)) return yield* types.type(whole, origin, path);
  return yield* readMembers(
    types,
    members.filter((_, index) => !arePlans[index]),
    origin,
    path,
  );
}

const PLAIN: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.StringKeyword,
  SyntaxKind.NumberKeyword,
  SyntaxKind.BooleanKeyword,
  SyntaxKind.VoidKeyword,
  SyntaxKind.ArrayType,
  SyntaxKind.TypeLiteral,
]);

/** The syntax of the result, where it can hide neither a promise nor a plan. */
function* plainResult(scan: Scan, node: Node): Ask<Node | undefined> {
  if (PLAIN.has(node.kind)) return node;
  if (!isTypeReferenceNode(node)) return undefined;
  const symbol = yield* scan.symbols.typeNamed(node.typeName);
  if (!symbol || !(symbol.flags & SymbolFlags.Interface) || symbol.flags & SymbolFlags.Class)
    return undefined;
  if (!node.typeArguments) return node;
  return symbol.name === 'Promise' && scan.symbols.isBuiltIn(symbol)
    ? yield* plainResult(scan, node.typeArguments[0]!)
    : undefined;
}
