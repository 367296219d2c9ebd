// `z.infer` gives the shape of a zod schema and none of its checks. Someone who moves from zod would not notice.

import {
  isCallExpression,
  isExpressionWithTypeArguments,
  isIdentifier,
  isInterfaceDeclaration,
  isPropertyAccessExpression,
  isTypeAliasDeclaration,
  isTypeQueryNode,
  isTypeReferenceNode,
  type Node,
} from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { initializerOf } from './constants.js';
import { excerpt, type Scan } from './context.js';

/** The calls of zod that narrow or change a value and leave no trace in its type. */
const UNTYPED = new Set(
  `min max length size gt gte lt lte int int32 uint32 positive negative nonnegative nonpositive multipleOf step
  nonempty regex includes startsWith endsWith lowercase uppercase email url httpUrl hostname uuid uuidv4 uuidv7 guid
  cuid cuid2 ulid nanoid emoji base64 base64url hex jwt e164 ip ipv4 ipv6 cidr cidrv4 cidrv6 datetime time duration
  refine superRefine check custom default prefault catch transform preprocess pipe trim toLowerCase toUpperCase`.split(
    /\s+/,
  ),
);

const usesZod = new WeakMap<Symbols, Memo<0, boolean>>();

/** Warns of each schema behind these declarations' types whose checks are not enforced. */
export function* warnOfRefinements(scan: Scan, declarations: readonly Node[]): Ask<void> {
  const { symbols } = scan;
  if (!usesZod.has(symbols)) usesZod.set(symbols, new Memo());
  if (!(yield* usesZod.get(symbols)!.get(0, () => symbols.hasFileIn('/node_modules/zod/')))) return;
  const seen = new Set<Node>();
  yield* each(declarations, function* visit(root: Node): Ask<void> {
    const { type = root } = root as { type?: Node };
    if (seen.has(type)) return;
    seen.add(type);
    yield* each(descendants(type), function* (node) {
      if (!isTypeReferenceNode(node) && !isExpressionWithTypeArguments(node)) return;
      const symbol = yield* symbols.typeNamed(isTypeReferenceNode(node) ? node.typeName : node.expression);
      const [query] = node.typeArguments ?? [];
      if (isZods(symbol) && query && isTypeQueryNode(query))
        return yield* warn(scan, node, query.exprName, declarations);
      const named = ownDeclarations(symbols, symbol);
      yield* each(
        named.filter((one) => isTypeAliasDeclaration(one) || isInterfaceDeclaration(one)),
        visit,
      );
    });
  });
}

function* warn(scan: Scan, type: Node, schema: Node, parameters: readonly Node[]): Ask<void> {
  // A tool that calls the schema's `parse` itself, as the warning advises, gets no warning.
  const parses = new RegExp(`\\b${schema.getText().replace(/[.$]/g, '\\$&')}\\s*\\.(safeP|p)arse(Async)?\\(`);
  if (parses.test(parameters[0]!.parent.getText())) return;
  const lost = new Set(yield* untypedCalls(scan.symbols, schema, new Set()));
  if (lost.size === 0) return;
  const details = {
    type: excerpt(type),
    schema: excerpt(schema),
    lost: [...lost].map((name) => `.${name}()`).join(', '),
  };
  scan.report(diagnostic('lost_refinement', scan.symbols.locate(type), details));
}

/** Those in an expression, and in the constants that it names. */
function* untypedCalls(symbols: Symbols, expression: Node, seen: Set<Node>): Ask<string[]> {
  if (seen.has(expression)) return [];
  seen.add(expression);
  const found = yield* each(descendants(expression), function* (node): Ask<string[]> {
    if (!isIdentifier(node)) return [];
    const symbol = yield* symbols.valueNamed(node);
    const callee = isPropertyAccessExpression(node.parent) && node.parent.name === node ? node.parent : node;
    const isCalled = isCallExpression(callee.parent) && callee.parent.expression === callee;
    const isUntyped = UNTYPED.has(node.text) || callee.getText().endsWith('iso.date');
    if (isZods(symbol)) return isCalled && isUntyped ? [node.text] : [];
    const initializer = initializerOf(ownDeclarations(symbols, symbol)[0]);
    return initializer ? yield* untypedCalls(symbols, initializer, seen) : [];
  });
  return found.flat();
}

function isZods(symbol: TsSymbol | undefined): boolean {
  return symbol?.declarations.some(({ path }) => path.includes('/node_modules/zod/')) ?? false;
}

/** A declaration file has no schema's expression, and a library's syntax tree is costly to fetch. */
function ownDeclarations(symbols: Symbols, symbol: TsSymbol | undefined): Node[] {
  return symbol?.declarations.some(({ path }) => /\.d\.[cm]?ts$/.test(path))
    ? []
    : symbols.declarationsOf(symbol);
}

function descendants(root: Node): Node[] {
  const nodes = [root];
  for (const node of nodes) node.forEachChild((child) => void nodes.push(child));
  return nodes;
}
