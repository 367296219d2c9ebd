import {
  type ClassLikeDeclaration,
  isClassLikeDeclaration,
  isVariableDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { nameOf } from '../project/syntax.js';
import { intersectionParts } from '../project/type-parts.js';
import { NO_SCOPE, type Scope } from '../types/hint.js';
import type { Find, View } from '../types/find.js';
import type { Scan } from './context.js';

/** A class, or one of its bases. */
export interface Level {
  readonly declaration: ClassLikeDeclaration;
  readonly scope: Scope;
  /** Its instance type. A class without a base needs none. */
  readonly type?: Find<Type>;
}

export function className(node: ClassLikeDeclaration): string | undefined {
  return nameOf(node) ?? (isVariableDeclaration(node.parent) ? nameOf(node.parent) : undefined);
}

export function instanceOf(node: ClassLikeDeclaration): (view: View) => Ask<Type> {
  return function* (view) {
    const { checker } = view;
    return yield* checker.getDeclaredTypeOfSymbol.gen(
      yield* checker.getSymbolOfDeclaration.gen(view.node(node)),
    );
  };
}

export function instanceType(scan: Scan, node: ClassLikeDeclaration): Ask<Type> {
  return instanceOf(node)(scan.types.real);
}

function* basesOf(node: ClassLikeDeclaration, view: View): Ask<Type[]> {
  const bases = (yield* (yield* instanceOf(node)(view)).getBaseTypes.gen()) ?? [];
  return (yield* each(bases, intersectionParts)).flat();
}

export function extendsClause(node: ClassLikeDeclaration): Node | undefined {
  return node.heritageClauses?.find(({ token }) => token === SyntaxKind.ExtendsKeyword)?.types[0];
}

/** The class and then its bases, the nearest first. Mixins count. */
export function* lineageOf(scan: Scan, node: ClassLikeDeclaration): Ask<Level[]> {
  if (!extendsClause(node)) return [{ declaration: node, scope: NO_SCOPE }];
  const levels: Level[] = [{ declaration: node, scope: NO_SCOPE, type: instanceOf(node) }];
  for (const level of levels) {
    const clause = extendsClause(level.declaration);
    if (!clause) continue;
    for (const [index, base] of (yield* basesOf(level.declaration, scan.types.real)).entries()) {
      const symbol = yield* base.getSymbol.gen();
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
        *type(view) {
          return (yield* basesOf(level.declaration, view))[index];
        },
        scope: yield* scan.types.withNewBudget().walk().bind(declaration, clause, level.scope),
      });
    }
  }
  return levels;
}
