import { isTypeReferenceNode, type Node, SyntaxKind } from 'typescript/ast';
import { SymbolFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { unionMembers } from '../project/union-members.js';
import { readMembers } from '../types/from-checker.js';
import type { TypeModel } from '../types/model.js';
import { type Leaf, NO_SCOPE, type Origin, unite } from '../types/origin.js';
import type { Scan } from './context.js';
import { lastValueOf } from './generators.js';
import type { Callable } from './parameters.js';

/** The awaited return type, or the last value of an async generator, less `DryRunOutcome`. */
export function* readResult(
  scan: Scan,
  { declaration, signature, scope = NO_SCOPE }: Callable,
): Ask<TypeModel> {
  const plain = declaration.type && !signature ? yield* plainResult(scan, declaration.type) : undefined;
  if (plain) return yield* scan.types.node(plain);

  const { checker } = scan.symbols;
  const returned = yield* (
    signature ?? (yield* checker.getSignatureFromDeclaration.gen(declaration))
  ).getReturnType.gen();
  const awaited = (yield* checker.getAwaitedType.gen(returned)) ?? returned;
  const last = yield* lastValueOf(scan, awaited, declaration.type);
  const members = last?.members ?? (yield* unionMembers(awaited));
  const arePlans = yield* each(members, (member) => scan.symbols.isOurType(member, 'DryRunOutcome'));
  const origin = yield* awaitedOrigin(
    scan,
    yield* scan.types.trace().origin(last ? last.written : declaration.type, scope),
  );
  const whole = last ? last.whole : awaited;
  if (whole && !arePlans.includes(true)) return yield* scan.types.type(whole, origin);
  return yield* readMembers(
    scan.types,
    members.filter((_, index) => !arePlans[index]),
    origin,
    scan.types.newPath(),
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

function* awaitedOrigin(scan: Scan, written: Origin): Ask<Origin> {
  return unite(yield* each(written, (one) => awaitedLeaf(scan, one)), written);
}

function* awaitedLeaf(scan: Scan, one: Leaf): Ask<Origin> {
  if (one.kind !== 'named') return [one];
  if (yield* scan.symbols.isOurs(one.symbol, 'DryRunOutcome')) return [];
  if (!/^Promise(Like)?$/.test(one.symbol.name)) return [one];
  const inner = yield* scan.types
    .trace()
    .origin((one.node as { typeArguments?: readonly Node[] }).typeArguments?.[0], one.scope);
  return yield* awaitedOrigin(scan, inner);
}
