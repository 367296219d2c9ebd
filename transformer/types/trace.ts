// Follows type syntax through aliases and type arguments to its origin.

import {
  type ImportTypeNode,
  isConditionalTypeNode,
  isEnumDeclaration,
  isEnumMember,
  isExpressionWithTypeArguments,
  isIndexedAccessTypeNode,
  isIntersectionTypeNode,
  isLiteralTypeNode,
  isMappedTypeNode,
  isTemplateLiteralTypeNode,
  isTypeAliasDeclaration,
  isTypeOperatorNode,
  isTypeQueryNode,
  isTypeReferenceNode,
  isUnionTypeNode,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags, TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, literalValue } from '../project/syntax.js';
import type { Docs } from './docs.js';
import {
  intersect,
  type Leaf,
  leaf,
  NO_ORIGIN,
  NO_SCOPE,
  noted,
  type Origin,
  type Scope,
  unite,
  withGaps,
} from './origin.js';
import { literalMembers } from './trace-constraints.js';
import { unwrap, UNWRAPPERS } from './trace-inference.js';
import { indexed, keysOf, type Member, type Tracer } from './trace-members.js';
import { CASE_CHANGES, changeCase, conditional, mapped, template } from './trace-operators.js';
import { defaultOrigin, HOLDERS, valueOrigin } from './trace-values.js';

const KEYWORDS: ReadonlyMap<SyntaxKind, string> = new Map([
  [SyntaxKind.StringKeyword, 'string'],
  [SyntaxKind.NumberKeyword, 'number'],
  [SyntaxKind.BooleanKeyword, 'boolean'],
  [SyntaxKind.UndefinedKeyword, 'undefined'],
  [SyntaxKind.AnyKeyword, 'any'],
  [SyntaxKind.UnknownKeyword, 'unknown'],
  [SyntaxKind.ObjectKeyword, 'object'],
]);

const TRANSPARENT: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ParenthesizedType,
  SyntaxKind.NamedTupleMember,
  SyntaxKind.OptionalType,
  SyntaxKind.Parameter,
  SyntaxKind.RestType,
  SyntaxKind.TypeOperator,
]);

const STRUCTURES: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ArrayType,
  SyntaxKind.TupleType,
  SyntaxKind.TypeLiteral,
]);

/** Recursive utility types never end by syntax alone, so a trace stops after this many generic aliases. */
const MAX_EXPANSIONS = 256;

/** One trace. It is cheap to make, and counts its own steps. */
export class Trace implements Tracer {
  readonly symbols: Symbols;
  readonly docs: Docs;
  readonly #open: Node[] = [];
  #expansions = 0;

  constructor(symbols: Symbols, docs: Docs) {
    this.symbols = symbols;
    this.docs = docs;
  }

  *origin(node: Node | undefined, scope: Scope): Ask<Origin> {
    if (!node) return NO_ORIGIN;
    const keyword = KEYWORDS.get(node.kind);
    if (keyword) return leaf({ kind: 'keyword', name: keyword });
    if (STRUCTURES.has(node.kind)) return leaf({ kind: 'syntax', node, scope });
    if (node.kind === SyntaxKind.FunctionType) return leaf({ kind: 'value', node });
    if (isLiteralTypeNode(node)) {
      const value = literalValue(node.literal);
      return value === undefined ? NO_ORIGIN : leaf({ kind: 'literal', value });
    }
    if (isUnionTypeNode(node)) return yield* this.#union(node.types, scope);
    if (isIntersectionTypeNode(node)) return intersect(yield* this.all(node.types, scope));
    if (isTypeOperatorNode(node) && node.operator === SyntaxKind.KeyOfKeyword) {
      return yield* keysOf(this, yield* this.origin(node.type, scope));
    }
    if (node.kind === SyntaxKind.Parameter && !annotationOf(node))
      return yield* defaultOrigin(this, node, scope);
    if (TRANSPARENT.has(node.kind)) return yield* this.origin(annotationOf(node), scope);
    if (isIndexedAccessTypeNode(node)) {
      return yield* indexed(
        this,
        yield* this.origin(node.objectType, scope),
        yield* this.origin(node.indexType, scope),
      );
    }
    if (isConditionalTypeNode(node)) return yield* conditional(this, node, scope);
    if (isMappedTypeNode(node)) return yield* mapped(this, node, scope);
    if (isTemplateLiteralTypeNode(node)) return yield* template(this, node, scope);
    if (isTypeQueryNode(node)) return yield* this.#typeOf(node.exprName);
    const name = referencedName(node);
    const symbol = name && (yield* this.symbols.typeNamed(name));
    return symbol ? yield* this.#reference(node, symbol, scope) : NO_ORIGIN;
  }

  /** One after another, because `#open` is a stack. */
  *all(nodes: readonly Node[], scope: Scope): Ask<Origin[]> {
    const origins: Origin[] = [];
    for (const node of nodes) origins.push(yield* this.origin(node, scope));
    return origins;
  }

  value(node: Node, scope: Scope): Ask<Origin> {
    return valueOrigin(this, node, scope);
  }

  literalMembers(literal: Node): Ask<readonly Member[]> {
    return this.within(literal, () => literalMembers(this, literal));
  }

  *bind(declaration: Node, reference: Node, scope: Scope): Ask<Scope> {
    const { typeParameters } = declaration as { typeParameters?: readonly (Node & { defaultType?: Node })[] };
    if (!typeParameters) return NO_SCOPE;
    const { typeArguments = [] } = reference as { typeArguments?: readonly Node[] };
    const bound = new Map<Node, Origin>();
    for (const [index, parameter] of typeParameters.entries()) {
      const given = typeArguments[index];
      bound.set(
        parameter,
        yield* this.#placed(given ?? parameter.defaultType, given ? scope : new Map(bound)),
      );
    }
    return bound;
  }

  *within<T>(declaration: Node, work: () => Ask<T[] | readonly T[]>): Ask<readonly T[]> {
    const isGeneric = (declaration as { typeParameters?: unknown }).typeParameters !== undefined;
    const repeats = this.#open.filter((open) => open === declaration).length;
    if (isGeneric ? repeats > 8 || ++this.#expansions > MAX_EXPANSIONS : repeats > 0) return [];
    this.#open.push(declaration);
    const result = yield* work();
    this.#open.pop();
    return result;
  }

  *#union(members: readonly Node[], scope: Scope, isNoted = false): Ask<Origin> {
    const origins: Origin[] = [];
    for (const member of members) origins.push(yield* this.#placed(member, scope, isNoted));
    return unite(origins);
  }

  /** The origin of what is, or may become, a member of a union: where syntax says too little, with a gap. */
  *#placed(node: Node | undefined, scope: Scope, isNoted = false): Ask<Origin> {
    if (node && isUnionTypeNode(node)) return yield* this.#union(node.types, scope, isNoted);
    const origin = yield* this.origin(node, scope);
    const isVague = origin.length === 0 || origin.some((one) => one.kind === 'value' || one.doubtful);
    // Inside a generic, the gaps that came with its arguments say more than an uninstantiated type.
    if (!node || !isVague || (origin.gaps && scope.size > 0)) return origin;
    const type = yield* this.symbols.typeOfNode(node);
    // A doc comment needs a leaf to travel on.
    const isBare = origin.every((one) => one.doubtful && one.kind !== 'value');
    const isEmpty = type.flags & (TypeFlags.Never | TypeFlags.Void);
    const standIn: Leaf = { kind: 'value', node, notes: [], isStandIn: true };
    const leaves = isNoted && isBare && !isEmpty && scope.size === 0 ? [...origin, standIn] : origin;
    const inner = origin.gaps?.filter((gap) => gap.type !== type) ?? [];
    return withGaps(leaves, [...inner, { type, from: 0, to: leaves.length }]);
  }

  *#reference(node: Node, symbol: TsSymbol, scope: Scope): Ask<Origin> {
    if (symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class))
      return leaf({ kind: 'named', node, scope, symbol });
    const declarations = this.symbols.declarationsOf(symbol);
    if (symbol.flags & SymbolFlags.TypeParameter) {
      return declarations.map((declaration) => scope.get(declaration)).find(Boolean) ?? NO_ORIGIN;
    }
    const alias = declarations.find(isTypeAliasDeclaration);
    if (!alias) return yield* this.#enum(declarations);
    const bound = yield* this.bind(alias, node, scope);
    if (CASE_CHANGES.has(symbol.name) && this.symbols.isBuiltIn(symbol)) {
      return changeCase(symbol.name, [...bound.values()].flat());
    }
    if (UNWRAPPERS.has(symbol.name) && this.symbols.isBuiltIn(symbol)) {
      return yield* unwrap(this, symbol.name, [...bound.values()].flat());
    }
    const doc = this.docs.of(alias);
    const traced = (): Ask<Origin> =>
      doc ? this.#placed(alias.type, bound, true) : this.origin(alias.type, bound);
    return noted(yield* this.within(alias, traced), doc);
  }

  *#enum(declarations: readonly Node[]): Ask<Origin> {
    const whole = declarations.filter(isEnumDeclaration);
    const members = [...whole.flatMap((one) => [...one.members]), ...declarations.filter(isEnumMember)];
    const values = yield* each(members, (member) => this.symbols.checker.getConstantValue.gen(member));
    const origin = values.flatMap((value) =>
      leaf(value === undefined ? { kind: 'keyword', name: 'number' } : { kind: 'literal', value }),
    );
    return noted(origin, whole[0] && this.docs.of(whole[0]));
  }

  *#typeOf(name: Node): Ask<Origin> {
    const [declaration] = this.symbols.declarationsOf(yield* this.symbols.valueNamed(name));
    if (!declaration) return NO_ORIGIN;
    const annotation = annotationOf(declaration);
    if (!annotation) return yield* this.value(declaration, NO_SCOPE);
    if (!HOLDERS.has(declaration.kind)) return leaf({ kind: 'value', node: declaration });
    return yield* this.within(declaration, () => this.origin(annotation, NO_SCOPE));
  }
}

export function referencedName(node: Node): Node | undefined {
  if (isTypeReferenceNode(node)) return node.typeName;
  if (isExpressionWithTypeArguments(node)) return node.expression;
  return node.kind === SyntaxKind.ImportType ? (node as ImportTypeNode).qualifier : undefined;
}
