// `z.infer` and its kin give the shape of a schema and none of its checks. Someone who moves from zod would not notice.

import {
  isCallExpression,
  isExpressionWithTypeArguments,
  isIdentifier,
  isInterfaceDeclaration,
  isPropertyAccessExpression,
  isQualifiedName,
  isTypeAliasDeclaration,
  isTypeQueryNode,
  isTypeReferenceNode,
  type Node,
} from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { memoize } from '../memoize.js';
import { type Ask, each, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { descendants } from '../project/syntax.js';
import { CONSTRAINTS } from '../types/tags.js';
import { initializerOf } from './constants.js';
import { excerpt, type Scan } from './context.js';
import { SCHEMA_LIBRARIES, type SchemaLibrary } from './schema-libraries.js';

const libraryCheckOf = memoize((_symbols: Symbols) => new Memo<0, boolean>());

const FOLDERS = SCHEMA_LIBRARIES.map(({ folder }) => folder);

/** Warns of each schema behind these declarations' types whose checks are not enforced. */
export function* warnOfRefinements(scan: Scan, declarations: readonly Node[]): Ask<void> {
  const { symbols } = scan;
  if (!(yield* libraryCheckOf(symbols).get(0, () => symbols.hasFileIn(FOLDERS)))) return;
  const seen = new Set<Node>();
  yield* each(declarations, function* visit(root: Node): Ask<void> {
    const { type = root } = root as { type?: Node };
    if (seen.has(type)) return;
    seen.add(type);
    yield* each(descendants(type), function* (node) {
      // ArkType's `typeof schema.infer`.
      const member = isTypeQueryNode(node) && isQualifiedName(node.exprName) ? node.exprName : undefined;
      if (member?.right.text.startsWith('infer')) return yield* warn(scan, node, member.left, declarations);
      if (!isTypeReferenceNode(node) && !isExpressionWithTypeArguments(node)) return;
      const symbol = yield* symbols.typeNamed(isTypeReferenceNode(node) ? node.typeName : node.expression);
      const [query] = node.typeArguments ?? [];
      if (libraryOf(symbol) && query && isTypeQueryNode(query))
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
  if (isAppliedIn(parameters[0]!.parent, schema)) return;
  const lost = new Set(yield* untypedCalls(scan, schema, new Set()));
  if (lost.size === 0) return;
  const details = {
    type: excerpt(type),
    schema: excerpt(schema),
    lost: [...lost].join(', '),
  };
  scan.report(diagnostic('lost_refinement', scan.symbols.locate(type), details));
}

/** A tool that applies the schema itself, as the warning advises, gets no warning. */
function isAppliedIn(tool: Node, schema: Node): boolean {
  const name = schema.getText().replace(/[.$]/g, '\\$&');
  const verb = '(?:(?:safeP|[pP])arse(?:Async)?|[aA]ssert|allows|Decode|Check|is)';
  return new RegExp(`\\b${name}\\s*(?:\\.${verb})?\\(|\\b${verb}\\(\\s*${name}\\s*,`).test(tool.getText());
}

/** What is lost of the calls in an expression, and of the calls in and tags on the constants that it names. */
function* untypedCalls(scan: Scan, expression: Node, seen: Set<Node>): Ask<string[]> {
  const { symbols, types } = scan;
  if (seen.has(expression)) return [];
  seen.add(expression);
  const found = yield* each(descendants(expression), function* (node): Ask<string[]> {
    if (!isIdentifier(node)) return [];
    const symbol = yield* symbols.valueNamed(node);
    const callee = isPropertyAccessExpression(node.parent) && node.parent.name === node ? node.parent : node;
    const call = callee.parent;
    const library = libraryOf(symbol);
    if (library)
      return isCallExpression(call) && call.expression === callee ? library.lostIn(call, node.text) : [];
    const initializer = initializerOf(ownDeclarations(symbols, symbol)[0]);
    if (!initializer) return [];
    const tags = types.docs.of(initializer.parent)?.tags.filter(({ name }) => CONSTRAINTS.has(name)) ?? [];
    return [...tags.map(({ name }) => `@${name}`), ...(yield* untypedCalls(scan, initializer, seen))];
  });
  return found.flat();
}

function libraryOf(symbol: TsSymbol | undefined): SchemaLibrary | undefined {
  return SCHEMA_LIBRARIES.find(({ folder }) =>
    symbol?.declarations.some(({ path }) => path.includes(folder)),
  );
}

/** A declaration file has no schema's expression, and a library's syntax tree is costly to fetch. */
function ownDeclarations(symbols: Symbols, symbol: TsSymbol | undefined): Node[] {
  return symbol?.declarations.some(({ path }) => /\.d\.[cm]?ts$/.test(path))
    ? []
    : symbols.declarationsOf(symbol);
}
