// Collects hints by following names. No condition is decided and no alias is entered twice, as the checker has
// already evaluated the type.

import {
  type ConditionalTypeNode,
  type ImportTypeNode,
  isConditionalTypeNode,
  isEnumDeclaration,
  isEnumMember,
  isExpressionWithTypeArguments,
  isFunctionTypeNode,
  isIndexedAccessTypeNode,
  isInferTypeNode,
  isIntersectionTypeNode,
  isLiteralTypeNode,
  isMappedTypeNode,
  isTemplateLiteralTypeNode,
  isTupleTypeNode,
  isTypeAliasDeclaration,
  isTypeOperatorNode,
  isTypeQueryNode,
  isTypeReferenceNode,
  isUnionTypeNode,
  type Node,
  SyntaxKind,
  type TemplateLiteralTypeNode,
} from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags } from 'typescript/sync';
import { isInstalled } from '../project/locate.js';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, listed, literalValue } from '../project/syntax.js';
import { type Budget, COST } from './budget.js';
import type { Docs } from './docs.js';
import { builtInHints, inferred } from './hint-helpers.js';
import { indexed, isSpread, membersOf } from './hint-members.js';
import {
  given,
  hint,
  type Hints,
  isConstrained,
  isUnsure,
  NO_SCOPE,
  noted,
  relaxed,
  type Scope,
  typeArgumentsOf,
  UNSURE,
  valueHints,
  type Walk,
  word,
} from './hint.js';

const KEYWORDS: ReadonlyMap<SyntaxKind, Hints> = new Map([
  [SyntaxKind.StringKeyword, [hint({ kind: 'keyword', name: 'string' })]],
  [SyntaxKind.NumberKeyword, [hint({ kind: 'keyword', name: 'number' })]],
  [SyntaxKind.BigIntKeyword, [hint({ kind: 'keyword', name: 'bigint' })]],
  [SyntaxKind.ObjectKeyword, [hint({ kind: 'keyword', name: 'object' })]],
  [SyntaxKind.AnyKeyword, [hint({ kind: 'keyword', name: 'unknown' })]],
  [SyntaxKind.UnknownKeyword, [hint({ kind: 'keyword', name: 'unknown' })]],
  [SyntaxKind.BooleanKeyword, [word('true'), word('false')]],
]);

const SHAPES: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ArrayType,
  SyntaxKind.TupleType,
  SyntaxKind.TypeLiteral,
  SyntaxKind.FunctionType,
]);

/** What one walk may spend on entering declarations, and how long a list it keeps. */
const MAX_ENTRIES = 2000;
const MAX_HINTS = 10_000;

export class HintWalk implements Walk {
  readonly symbols: Symbols;
  readonly docs: Docs;
  readonly #open = new Set<Node>();
  readonly #budget: Budget;
  #entries = 0;

  constructor(symbols: Symbols, docs: Docs, budget: Budget) {
    this.#budget = budget;
    this.symbols = symbols;
    this.docs = docs;
  }

  *hints(node: Node | undefined, scope: Scope): Ask<Hints> {
    if (!node || !this.#budget.spend(COST.hint)) return [];
    const hints = KEYWORDS.get(node.kind) ?? (yield* this.#hints(node, scope));
    if (!this.#budget.spend(hints.length * COST.hint)) return [];
    return hints.length > MAX_HINTS ? hints.slice(0, MAX_HINTS) : hints;
  }

  /** Walks the nodes in sequence, so that the budget runs out at the same place in every build. */
  *all(nodes: readonly Node[], scope: Scope): Ask<Hints[]> {
    const found: Hints[] = [];
    for (const node of listed(nodes)) found.push(yield* this.hints(node, scope));
    return found;
  }

  *bind(declaration: Node, reference: Node, scope: Scope): Ask<Scope> {
    const { typeParameters } = declaration as { typeParameters?: readonly (Node & { defaultType?: Node })[] };
    if (!typeParameters) return NO_SCOPE;
    const args = yield* this.all(typeArgumentsOf(reference), scope);
    const bound = new Map<Node, Hints>();
    for (const [index, parameter] of listed(typeParameters).entries()) {
      const byDefault = (): Ask<Hints> => this.hints(parameter.defaultType, new Map(bound));
      bound.set(parameter, args[index] ?? (yield* this.enter(parameter, byDefault)));
    }
    return bound;
  }

  *enter<T>(declaration: Node, work: () => Ask<readonly T[]>): Ask<readonly T[]> {
    if (this.#open.has(declaration) || ++this.#entries > MAX_ENTRIES) return [];
    this.#open.add(declaration);
    const result = yield* work();
    this.#open.delete(declaration);
    return result;
  }

  *#hints(node: Node, scope: Scope): Ask<Hints> {
    if (SHAPES.has(node.kind))
      return [hint({ kind: 'shape', node, scope }), ...(yield* this.#doubts(node, scope))];
    if (isLiteralTypeNode(node)) return [word(String(literalValue(node.literal)))];
    if (isUnionTypeNode(node)) return (yield* this.all(node.types, scope)).flat();
    if (isIntersectionTypeNode(node)) {
      // The comment on one part does not describe the whole object.
      const parts = (yield* this.all(node.types, scope)).flat();
      return parts.flatMap((one) =>
        one.kind === 'shape' || one.kind === 'opaque' ? [{ ...one, notes: [] }, ...given([one])] : one,
      );
    }
    if (isMappedTypeNode(node)) {
      // `{ [K in keyof T]: … }` goes over each member of `T`, and leaves primitives and lists what they are.
      const { constraint } = node.typeParameter;
      const source = constraint && isTypeOperatorNode(constraint) ? constraint.type : undefined;
      const sources = relaxed(yield* this.hints(source, scope)).map((one) => ({ ...one, isSource: true }));
      return [...sources, hint({ kind: 'shape', node, scope })];
    }
    if (isTemplateLiteralTypeNode(node)) return yield* this.#template(node, scope);
    if (isTypeOperatorNode(node) && node.operator === SyntaxKind.KeyOfKeyword)
      return computed(yield* this.#keys(yield* this.hints(node.type, scope)), node, scope);
    if (isIndexedAccessTypeNode(node)) {
      const [objects, keys] = yield* this.all([node.objectType, node.indexType], scope);
      const found = yield* indexed(this, objects!, keys!);
      return computed(keys!.some(isUnsure) ? [...found, UNSURE, ...given(found, true)] : found, node, scope);
    }
    if (isConditionalTypeNode(node)) return computed(yield* this.#conditional(node, scope), node, scope);
    if (isTypeQueryNode(node)) return computed(yield* this.#typeOf(node.exprName), node, scope);
    const name = referencedName(node);
    // Parentheses, `readonly`, an element of a tuple and a parameter have the type that they hold.
    if (!name) return yield* this.hints(annotationOf(node), scope);
    const symbol = yield* this.symbols.typeNamed(name);
    return symbol ? yield* this.#reference(node, symbol, scope) : [];
  }

  /** A spread drops the mark of a list. A generic function type is how helpers test that two types are identical. */
  *#doubts(node: Node, scope: Scope): Ask<Hints> {
    if (isFunctionTypeNode(node)) return node.typeParameters ? doubtsOf(scope) : [];
    const spreads = isTupleTypeNode(node) ? listed(node.elements).filter(isSpread) : [];
    return spreads.length > 0 ? given((yield* this.all(spreads, scope)).flat(), true) : [];
  }

  *#reference(node: Node, symbol: TsSymbol, scope: Scope): Ask<Hints> {
    const isBuiltIn = this.symbols.isBuiltIn(symbol);
    if (symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class) || (isBuiltIn && symbol.name === 'Record'))
      return [{ ...hint({ kind: 'shape', node, scope, symbol }), ...(scope.size === 0 && { within: node }) }];
    if (isBuiltIn) {
      const args = yield* this.all(typeArgumentsOf(node), scope);
      // The properties of a value's type, such as a table's row, may have no order but that in which they are picked.
      const isOfValue = args[0]?.some(
        (one) => one.kind === 'opaque' && one.type && isTypeQueryNode(one.type),
      );
      const picked =
        symbol.name === 'Pick' && isOfValue ? [hint({ kind: 'shape', node, scope, symbol })] : [];
      return computed([...(yield* builtInHints(this, symbol.name, args)), ...picked], node, scope);
    }
    const declarations = this.symbols.declarationsOf(symbol);
    if (symbol.flags & SymbolFlags.TypeParameter)
      return declarations.map((one) => scope.get(one)).find(Boolean) ?? [];
    const alias = declarations.find(isTypeAliasDeclaration);
    if (!alias) return yield* this.#enum(declarations);
    const bound = yield* this.bind(alias, node, scope);
    // A library's conditions are many and deep. Such a helper, and one that calls itself, is taken to keep the order
    // of its arguments.
    const isLibrary = isConditionalTypeNode(alias.type) && isInstalled(this.symbols.sourceOf(alias).path);
    const inner =
      bound.size > 0 && (isLibrary || this.#open.has(alias))
        ? unopened(bound)
        : yield* this.enter(alias, () => this.hints(alias.type, bound));
    return noted(bound.size > 0 ? computed(inner, node, scope) : inner, this.docs.of(alias));
  }

  /**
   * The hints of both branches, since the walk decides no condition. They follow the order of the checked type's
   * members.
   */
  *#conditional(node: ConditionalTypeNode, outer: Scope): Ask<Hints> {
    const checked = yield* this.hints(node.checkType, outer);
    const scope = new Map(outer);
    const visit = (child: Node): void =>
      isInferTypeNode(child) ? void variables.push(child.typeParameter) : child.forEachChild(visit);
    const variables: Node[] = [];
    visit(node.extendsType);
    for (const variable of variables)
      scope.set(variable, yield* inferred(this, variable.parent, node, checked));
    const branches = [yield* this.hints(node.trueType, scope), yield* this.hints(node.falseType, outer)];
    const isDistributed = isTypeReferenceNode(node.checkType) && !node.checkType.typeArguments;
    const doubts = checked.some(isUnsure) ? [UNSURE, ...given(branches.flat(), true)] : [];
    return relaxed([...new Set([isDistributed ? checked : [], ...branches, given(checked), doubts].flat())]);
  }

  *#keys(objects: Hints): Ask<Hints> {
    const names = new Set((yield* membersOf(this, objects)).map(({ name }) => name));
    return [
      ...[...names].map((name) =>
        name === undefined ? hint({ kind: 'keyword', name: 'string' }) : word(name),
      ),
      ...objects.filter((one) => one.kind === 'word' && one.from),
      // A mark is one more key.
      ...(objects.some(isConstrained) ? [UNSURE] : []),
    ];
  }

  *#template(node: TemplateLiteralTypeNode, scope: Scope): Ask<Hints> {
    let texts = [node.head.text];
    for (const span of listed(node.templateSpans)) {
      const holes = yield* this.hints(span.type, scope);
      const values = holes.flatMap((one) => (one.kind === 'word' && !one.from ? one.text : []));
      if (texts.length * values.length > MAX_HINTS) texts = [];
      texts = texts.flatMap((text) => values.map((value) => text + value + span.literal.text));
    }
    return texts.length > 0 ? texts.map(word) : [hint({ kind: 'shape', node, scope })];
  }

  *#enum(declarations: readonly Node[]): Ask<Hints> {
    const whole = declarations.filter(isEnumDeclaration);
    const members = [...whole.flatMap((one) => listed(one.members)), ...declarations.filter(isEnumMember)];
    const values = yield* each(members, (member) => this.symbols.checker.getConstantValue.gen(member));
    const hints = values.map((value) =>
      value === undefined ? hint({ kind: 'keyword', name: 'number' }) : word(String(value)),
    );
    return noted(hints, whole[0] && this.docs.of(whole[0]));
  }

  *#typeOf(name: Node): Ask<Hints> {
    const symbol = yield* this.symbols.valueNamed(name);
    const [declaration] =
      symbol && !this.symbols.isBuiltIn(symbol) ? this.symbols.declarationsOf(symbol) : [];
    if (!declaration) return [];
    const callable = [declaration, (declaration as { initializer?: Node }).initializer].find(
      (node) => node && (node as { parameters?: unknown }).parameters,
    );
    const annotation = callable === declaration ? undefined : annotationOf(declaration);
    if (annotation) return yield* this.enter(declaration, () => this.hints(annotation, NO_SCOPE));
    return callable
      ? [hint({ kind: 'shape', node: callable, scope: NO_SCOPE })]
      : valueHints(declaration).slice(0, -1);
  }
}

/** The hints of a helper that the walk does not enter. */
function unopened(bound: Scope): Hints {
  const args = relaxed([...bound.values()].flat()).map((one) =>
    one.kind === 'word' && one.from ? { ...one, from: 'inside' as const } : one,
  );
  return [...args, ...given(args), ...(args.some(isUnsure) ? given(args, true) : []), ...doubtsOf(bound)];
}

/** A literal takes no mark, so a test of literals alone comes out the same in both programs. */
function doubtsOf(scope: Scope): Hints {
  return [...scope.values()].some((hints) => hints.some(({ kind }) => kind !== 'word')) ? [UNSURE] : [];
}

/** Where no type parameter is in scope, the checker can say which members the node has. */
function computed(inner: Hints, node: Node, scope: Scope): Hints {
  if (scope.size > 0) return inner;
  return [...inner.map((one) => ({ ...one, within: node })), hint({ kind: 'opaque', type: node })];
}

function referencedName(node: Node): Node | undefined {
  if (isTypeReferenceNode(node)) return node.typeName;
  if (isExpressionWithTypeArguments(node)) return node.expression;
  return node.kind === SyntaxKind.ImportType ? (node as ImportTypeNode).qualifier : undefined;
}
