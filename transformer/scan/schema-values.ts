// Finds the schemas of zod and its kin that a type was inferred from.

import {
  type IndexedAccessTypeNode,
  isIndexedAccessTypeNode,
  isExpressionWithTypeArguments,
  isInterfaceDeclaration,
  isObjectLiteralExpression,
  isQualifiedName,
  isTypeAliasDeclaration,
  isTypeOperatorNode,
  isTypeQueryNode,
  isTypeReferenceNode,
  type Node,
  SyntaxKind,
  type TypeQueryNode,
} from 'typescript/ast';
import {
  CheckFlags,
  ObjectFlags,
  type Symbol as TsSymbol,
  type Type,
  type TypeReference,
} from 'typescript/sync';
import { isDeclarationFile } from '../project/candidates.js';
import { isInstalled } from '../project/locate.js';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, unwrap } from '../project/syntax.js';
import { intersectionParts, isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import { nodesIn } from '../project/walk.js';
import { Budget, COST, MAX_GENERIC_DEPTH } from '../types/budget.js';
import type { Scan } from './context.js';
import { libraryAt, libraryOf, SCHEMA_LIBRARIES } from './schema-libraries.js';

/**
 * The declarations of the fields that the type's properties were made from. The checker keeps those through every
 * helper, lookup and type argument.
 */
export function* fieldsBehind(scan: Scan, root: Type): Ask<Node[]> {
  const { symbols } = scan;
  const budget = new Budget();
  const seen = new Set([root]);
  const fields = new Set<Node>();
  const inside = function* (type: Type): Ask<readonly Type[]> {
    if (type.isUnionType()) return yield* unionMembers(type);
    if (!isStructure(type) || !budget.spend(COST.structure)) return [];
    if (!type.isObjectType()) return yield* intersectionParts(type);
    const symbol = yield* type.getSymbol.gen();
    const isClosed = symbol?.declarations.some(({ path }) => !mayHoldSchemas(scan, path));
    // What any other package declares can hold a schema only through its type arguments.
    if ((isClosed || !symbol) && !(type.objectFlags & ObjectFlags.Instantiated) && !type.isMappedType())
      return type.objectFlags & ObjectFlags.Reference
        ? yield* symbols.checker.getTypeArguments.gen(type as TypeReference)
        : [];
    if (type.isTupleType() || (yield* symbols.checker.isArrayType.gen(type)))
      return yield* symbols.checker.getTypeArguments.gen(type as TypeReference);
    const properties = yield* type.getProperties.gen();
    if (!budget.spend(properties.length * COST.property)) return [];
    const types = yield* each(properties, function* (property) {
      for (const field of yield* fieldsOf(scan, property)) fields.add(field);
      return yield* symbols.checker.getTypeOfSymbol.gen(property);
    });
    return [...types, ...(yield* type.getIndexInfos.gen()).map(({ valueType }) => valueType)];
  };
  let level = [root];
  for (let depth = 0; level.length > 0 && depth < MAX_GENERIC_DEPTH; depth += 1)
    level = (yield* each(level, inside)).flat().filter((type) => !seen.has(type) && seen.add(type));
  return [...fields];
}

/** The members of an object of schemas that a mapped type made this property from. */
function* fieldsOf(scan: Scan, property: TsSymbol): Ask<Node[]> {
  const { symbols } = scan;
  if (!(property.checkFlags & CheckFlags.Mapped)) return [];
  const roots =
    property.declarations.length > 0 ? [property] : yield* symbols.checker.getRootSymbols.gen(property);
  const handles = roots
    .flatMap(({ declarations }) => declarations)
    .filter(({ path }) => mayHoldSchemas(scan, path));
  const found = yield* each(handles, function* (handle): Ask<Node[]> {
    const isWritten =
      handle.kind === SyntaxKind.PropertyAssignment || handle.kind === SyntaxKind.ShorthandPropertyAssignment;
    if (!isWritten && !isDeclarationFile(handle.path)) return [];
    const node = symbols.resolve(handle)!;
    return isWritten || (yield* isSchema(symbols, node)) ? [node] : [];
  });
  return found.flat();
}

export interface Named {
  /** The declarations of the values that the type names with `typeof`. */
  readonly values: Node[];
  /** Those of tables of schemas in which it looks one up by a type parameter. */
  readonly tables: Node[];
  /** Whether it has a lookup, which can take a field's type and leave no property behind. */
  hasLookup: boolean;
}

/** A primitive, a list and a check on a whole object leave no property behind, so the names in the type are followed too. */
export function* valuesNamedBy(scan: Scan, root: Node | undefined): Ask<Named> {
  const { symbols } = scan;
  const named: Named = { values: [], tables: [], hasLookup: false };
  const seen = new Set<Node>();
  const visit = function* (type: Node | undefined): Ask<void> {
    if (!type || seen.has(type)) return;
    seen.add(type);
    yield* each(nodesIn(type), function* (node) {
      if (isTypeQueryNode(node)) return yield* query(node);
      if (isIndexedAccessTypeNode(node)) {
        named.hasLookup = true;
        named.values.push(...(yield* schemaLookedUp(scan, node)));
      }
      if (!isTypeReferenceNode(node) && !isExpressionWithTypeArguments(node)) return;
      const symbol = yield* symbols.typeNamed(isTypeReferenceNode(node) ? node.typeName : node.expression);
      yield* each(schemaSources(scan, symbol), function* (one) {
        if (isTypeAliasDeclaration(one) || isInterfaceDeclaration(one)) yield* visit(one);
      });
    });
  };
  const query = function* (node: TypeQueryNode): Ask<void> {
    const { exprName } = node;
    // ArkType writes `typeof schema.infer`, and zod 3 has `typeof schema._output`.
    const isMember =
      isQualifiedName(exprName) && /^(infer|_(in|out)put$|_type$|parse(Async)?$)/.test(exprName.right.text);
    let symbol = yield* symbols.valueNamed(isMember ? exprName.left : exprName);
    for (let user = outerOf(node); symbol; user = outerOf(user)) {
      const [declaration] = symbols.isBuiltIn(symbol) ? [] : symbols.declarationsOf(symbol);
      if (!declaration || (isTypeOperatorNode(user) && user.operator === SyntaxKind.KeyOfKeyword)) return;
      const { initializer } = declaration as { initializer?: Node };
      const value = initializer ? unwrap(initializer) : declaration;
      const { parameters } = value as { parameters?: readonly Node[] };
      if (parameters) {
        const isResult = isTypeReferenceNode(user) && user.typeName.getText() === 'ReturnType';
        if (isResult && (yield* returnsSchema(symbols, symbol))) named.values.push(declaration);
        if (!isResult) yield* each([...parameters], (one) => visit(annotationOf(one)));
        return;
      }
      const isWritten = initializer
        ? !isObjectLiteralExpression(value)
        : yield* isSchema(symbols, declaration);
      if (isWritten) return void named.values.push(declaration);
      if (!isIndexedAccessTypeNode(user)) return;
      const key = literalOf(yield* symbols.typeOfNode(user.indexType));
      if (typeof key !== 'string') return void named.tables.push(declaration);
      symbol = yield* (yield* symbols.checker.getTypeOfSymbol.gen(symbol)).getProperty.gen(key);
    }
  };
  yield* visit(root);
  return named;
}

function outerOf({ parent }: Node): Node {
  return parent.kind === SyntaxKind.ParenthesizedType ? outerOf(parent) : parent;
}

/** Whether the type of a declaration or an expression is one of a schema library. */
export function* isSchema(symbols: Symbols, node: Node): Ask<boolean> {
  return yield* isSchemaType(symbols, yield* symbols.checker.getTypeAtLocation.gen(node));
}

function* isSchemaType({ checker }: Symbols, given: Type): Ask<boolean> {
  const type = yield* checker.getApparentType.gen(given);
  if (!type?.isObjectType() || type.isMappedType()) return false;
  return libraryOf(yield* type.getSymbol.gen()) !== undefined;
}

function* returnsSchema(symbols: Symbols, callable: TsSymbol): Ask<boolean> {
  const [signature] = yield* (yield* symbols.checker.getTypeOfSymbol.gen(callable)).getCallSignatures.gen();
  return signature !== undefined && (yield* isSchemaType(symbols, yield* signature.getReturnType.gen()));
}

/** The declaration of the schema that a lookup such as `Forms['email']` gives, if it gives one. */
function* schemaLookedUp(scan: Scan, node: IndexedAccessTypeNode): Ask<Node[]> {
  const { symbols } = scan;
  if (!(yield* isSchemaType(symbols, yield* symbols.typeOfNode(node)))) return [];
  const key = literalOf(yield* symbols.typeOfNode(node.indexType));
  const owner = yield* symbols.typeOfNode(node.objectType);
  return typeof key === 'string' ? schemaSources(scan, yield* owner.getProperty.gen(key)) : [];
}

/** A package's syntax tree is costly to fetch, so only one that uses a schema library is looked into. */
function mayHoldSchemas({ packages }: Scan, path: string): boolean {
  if (!isInstalled(path)) return true;
  if (libraryAt(path)) return false;
  return SCHEMA_LIBRARIES.some(({ name }) => packages.dependsOn(path, name));
}

/** The declarations of a name, unless they are where no schema can be. */
export function schemaSources(scan: Scan, symbol: TsSymbol | undefined): Node[] {
  const isOpen = symbol?.declarations.every(({ path }) => mayHoldSchemas(scan, path));
  return isOpen && !scan.symbols.isBuiltIn(symbol!) ? scan.symbols.declarationsOf(symbol) : [];
}
