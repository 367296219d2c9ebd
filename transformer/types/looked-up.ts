// `Row['name']` and `typeof limit` take a type out of a property or a variable. A tag there that is no mark, such as one on
// a zod field or on a base's declaration of the property, stays behind.

import {
  type IndexedAccessTypeNode,
  isIndexedAccessTypeNode,
  isTypeQueryNode,
  type Node,
  type TypeQueryNode,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import { isInstalled } from '../project/locate.js';
import { type Ask, each } from '../project/requests.js';
import { literalOf, unionMembers } from '../project/type-parts.js';
import { typeWritten } from './find.js';
import type { Hints } from './hint.js';
import { documented, restating, type TypeModel } from './model.js';
import { readOriginal } from './properties.js';
import { newPath, type Reading } from './reading.js';
import { familyOfType } from './stranded.js';
import { constrains } from './tags.js';

/** Notes on `model` what each place that its `members` were taken from allows, for the check to compare. */
export function* withHolders(
  reader: Reading,
  model: TypeModel,
  members: readonly Type[],
  hints: Hints,
): Ask<TypeModel> {
  const { symbols } = reader;
  const lookups = hints
    .flatMap((one) => (one.kind === 'opaque' && one.type) || [])
    .filter((node) => isIndexedAccessTypeNode(node) || isTypeQueryNode(node))
    .filter((node) => !isInstalled(symbols.sourceOf(node).path));
  const holders = yield* each([...new Set(lookups)], function* (node) {
    const shared = (yield* unionMembers(yield* symbols.typeOfNode(node))).filter(
      (type) => literalOf(type) === undefined && members.includes(type),
    );
    if (!(yield* each(shared, (type) => familyOfType(reader, type))).some(Boolean)) return [];
    if (isTypeQueryNode(node)) return yield* variable(reader, node, model);
    return [yield* reader.define(node, undefined, () => properties(reader, node))];
  });
  return holders.flat().reduce((type, holder) => restating(type, holder, true), model);
}

function* variable(
  { symbols, docs }: Reading,
  { exprName }: TypeQueryNode,
  model: TypeModel,
): Ask<TypeModel[]> {
  return symbols
    .declarationsOf(yield* symbols.valueNamed(exprName))
    .flatMap((declaration) => docs.of(declaration) ?? [])
    .filter(constrains)
    .map((doc) => documented(model, doc, true));
}

function* properties(reader: Reading, { objectType, indexType }: IndexedAccessTypeNode): Ask<TypeModel> {
  const [object, key] = yield* each<Node, Type>([objectType, indexType], (node) =>
    reader.symbols.typeOfNode(node),
  );
  const names = (yield* unionMembers(key!)).map(literalOf).filter((name) => typeof name === 'string');
  const found = (yield* each(names, (name) => object!.getProperty.gen(name))).filter(
    (one) => one !== undefined,
  );
  const source = object!.isClassOrInterface() ? yield* object!.getSymbol.gen() : objectType;
  return yield* readOriginal(reader, found, objectType, typeWritten(objectType), { ...newPath(), source });
}
