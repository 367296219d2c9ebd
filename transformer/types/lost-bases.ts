// The checker leaves out a base that it cannot find, and the base's fields with it.

import { type Declaration, type Node, SyntaxKind } from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { listed, nameOf } from '../project/syntax.js';
import { invalid, type TypeModel } from './model.js';

type Heir = Node & { heritageClauses?: readonly (Node & { token: SyntaxKind; types: readonly Node[] })[] };

const baseCount = ({ heritageClauses }: Heir): number =>
  listed(heritageClauses).find(({ token }) => token === SyntaxKind.ExtendsKeyword)?.types.length ?? 0;

/**
 * The error, if a class or an interface that an object type takes its properties from has lost a base. A package's types
 * are left alone, as its user cannot mend them.
 */
export function* lostBase(
  symbols: Symbols,
  type: TsSymbol | undefined,
  properties: readonly TsSymbol[],
): Ask<TypeModel | undefined> {
  const { checker } = symbols;
  const owners = properties.flatMap((one) => symbols.ownDeclarationsOf(one).map(({ parent }) => parent));
  const heirs = new Set([...symbols.ownDeclarationsOf(type), ...owners]);
  for (const heir of heirs) {
    if (baseCount(heir) === 0) continue;
    const declared = yield* checker.getDeclaredTypeOfSymbol.gen(
      yield* checker.getSymbolOfDeclaration.gen(heir as Declaration),
    );
    const bases = (yield* declared.getBaseTypes.gen()) ?? [];
    if (bases.length < baseCount(heir))
      return invalid('unresolved', `built on ${nameOf(heir) ?? 'a class'}, whose base does not resolve`);
    for (const base of bases)
      for (const next of symbols.ownDeclarationsOf(yield* base.getSymbol.gen())) heirs.add(next);
  }
  return undefined;
}
