import {
  type ClassLikeDeclaration,
  isClassLikeDeclaration,
  isVariableDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import { nameOf } from '../project/syntax.js';
import { NO_SCOPE, type Scope } from '../types/origin.js';
import type { Scan } from './context.js';

/** A class, or one of its bases. */
export interface Level {
  readonly declaration: ClassLikeDeclaration;
  readonly scope: Scope;
  /** Its instance type. A class without a base needs none. */
  readonly type?: Type;
}

export function className(node: ClassLikeDeclaration): string | undefined {
  return nameOf(node) ?? (isVariableDeclaration(node.parent) ? nameOf(node.parent) : undefined);
}

export function* instanceType(scan: Scan, node: ClassLikeDeclaration): Ask<Type> {
  const { checker } = scan.symbols;
  return yield* checker.getDeclaredTypeOfSymbol.gen(yield* checker.getSymbolOfDeclaration.gen(node));
}

function extendsClause(node: ClassLikeDeclaration): Node | undefined {
  return node.heritageClauses?.find(({ token }) => token === SyntaxKind.ExtendsKeyword)?.types[0];
}

/** The class and then its bases, the nearest first. Mixins count. */
export function* lineageOf(scan: Scan, node: ClassLikeDeclaration): Ask<Level[]> {
  if (!extendsClause(node)) return [{ declaration: node, scope: NO_SCOPE }];
  const levels: Level[] = [{ declaration: node, scope: NO_SCOPE, type: yield* instanceType(scan, node) }];
  for (const level of levels) {
    const clause = extendsClause(level.declaration);
    const bases = clause
      ? ((yield* (yield* instanceType(scan, level.declaration)).getBaseTypes.gen()) ?? [])
      : [];
    for (const base of bases) {
      for (const type of base.isIntersectionType() ? yield* base.getTypes.gen() : [base]) {
        const symbol = yield* type.getSymbol.gen();
        const declaration =
          symbol && !scan.symbols.isBuiltIn(symbol) ? symbol.valueDeclaration?.resolve() : undefined;
        if (
          !declaration ||
          !isClassLikeDeclaration(declaration) ||
          levels.some((one) => one.declaration === declaration)
        )
          continue;
        levels.push({
          declaration,
          type,
          scope: yield* scan.types.trace().bind(declaration, clause!, level.scope),
        });
      }
    }
  }
  return levels;
}
