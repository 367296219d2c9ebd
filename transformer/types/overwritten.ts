// Any number is assignable to a tagged one, so a variable, a list or a type argument keeps its mark whatever a body
// puts in it. Such a mark promises nothing of the result that is inferred from the body.

import {
  type Expression,
  isArrayLiteralExpression,
  isBinaryExpression,
  isCallExpression,
  isIdentifier,
  isNewExpression,
  isObjectLiteralExpression,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import { ObjectFlags, type Symbol as TsSymbol, type Type, type TypeReference } from 'typescript/sync';
import { isDeclarationFile } from '../project/candidates.js';
import { type Ask, each, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, listed } from '../project/syntax.js';
import { coreOf, isStructure, unionMembers } from '../project/type-parts.js';
import { nodesIn } from '../project/walk.js';
import type { Marks } from './marks.js';
import type { Doc } from './model.js';
import { mayStore, targetOf } from './stores.js';
import type { Twins } from './twins.js';

/** How deep in a type marks are looked for. */
const MAX_DEPTH = 4;

const PLAIN_ASSIGNMENTS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.EqualsToken,
  SyntaxKind.QuestionQuestionEqualsToken,
  SyntaxKind.BarBarEqualsToken,
  SyntaxKind.AmpersandAmpersandEqualsToken,
]);

const INFERRED: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.FunctionDeclaration,
  SyntaxKind.MethodDeclaration,
  SyntaxKind.GetAccessor,
  SyntaxKind.VariableDeclaration,
  SyntaxKind.PropertyDeclaration,
  SyntaxKind.PropertyAssignment,
]);

export class Overwrites {
  readonly #symbols: Symbols;
  readonly #marks: Marks;
  readonly #twins: Twins;
  readonly #byBody = new Memo<Node, ReadonlySet<Doc>>();
  readonly #written = new Memo<Node, readonly Doc[]>();
  readonly #sources = new Memo<Node, readonly Node[]>();
  readonly #byType = new Memo<Type, readonly Doc[]>();
  readonly #parts = new Memo<Type, readonly Type[]>();

  constructor(symbols: Symbols, marks: Marks, twins: Twins) {
    this.#symbols = symbols;
    this.#marks = marks;
    this.#twins = twins;
  }

  /** The marks of the places into which the function, or one that it has its type from, writes a value that lacks them. */
  in(body: Node): Ask<ReadonlySet<Doc>> {
    return this.#byBody.get(body, () => this.#search(body));
  }

  *#search(body: Node): Ask<ReadonlySet<Doc>> {
    const bodies = new Set([body]);
    for (const one of bodies)
      for (const source of yield* this.#sources.get(one, () => this.#sourcesOf(one))) bodies.add(source);
    const written = yield* each([...bodies], (one) => this.#written.get(one, () => this.#writtenIn(one)));
    return new Set(written.flat());
  }

  /** The declarations outside a body that it names, whose types are inferred too, and hold a mark. */
  *#sourcesOf(body: Node): Ask<readonly Node[]> {
    const symbols = this.#symbols;
    const own = new Set(nodesIn(body));
    const named = yield* each([...own].filter(isIdentifier), (name) => symbols.valueNamed(name));
    const inferred = [...new Set(named)]
      .flatMap((symbol) => symbol?.declarations ?? [])
      .filter(({ kind, path }) => INFERRED.has(kind) && !isDeclarationFile(path))
      .flatMap((handle) => symbols.resolve(handle) ?? [])
      .filter((node) => !annotationOf(node) && !own.has(node));
    const marks = yield* each(inferred, (node) => this.#at(this.#marks.view.node(node)));
    return inferred.filter((_, index) => marks[index]!.length > 0);
  }

  *#writtenIn(body: Node): Ask<readonly Doc[]> {
    const writes = nodesIn(this.#marks.view.node(body)).filter(mayWrite);
    return (yield* each(writes, (node) => this.#by(node))).flat();
  }

  *#by(node: Node): Ask<readonly Doc[]> {
    if (isBinaryExpression(node)) {
      const marks = yield* this.#at(node.left);
      return PLAIN_ASSIGNMENTS.has(node.operatorToken.kind) ? yield* this.#lacking(marks, node.right) : marks;
    }
    if (!isCallExpression(node) && !isNewExpression(node)) return yield* this.#at(targetOf(node)!);
    // Its result is the intersection of its arguments, in which an earlier one's marks stay.
    if (node.expression.getText() === 'Object.assign') return yield* this.#at(node);
    const { checker } = this.#marks.view;
    const args = listed<Expression>(node.arguments);
    const hidden = (yield* each(args, (argument) => this.#hiddenIn(argument))).flat();
    const stored = hidden.length > 0 && (yield* mayStore(checker, node)) ? hidden : [];
    // A result cannot have its type from a parameter that is not generic.
    const signature = yield* checker.getResolvedSignature.gen(node);
    if (!(yield* signature.getTarget.gen())) return stored;
    const unmet = yield* each(args, (argument) => this.#unmetBy(argument));
    return [...stored, ...unmet.flat()];
  }

  /** The marks of a parameter that its argument lacks. */
  *#unmetBy(argument: Expression): Ask<readonly Doc[]> {
    return yield* this.#lacking(yield* this.#wanted(argument), argument);
  }

  /** The marks inside a list or an object that its parameter lacks, so that the callee may store anything there. */
  *#hiddenIn(argument: Expression): Ask<readonly Doc[]> {
    // The caller keeps no hold of a literal that it writes as an argument.
    if (isObjectLiteralExpression(argument) || isArrayLiteralExpression(argument)) return [];
    const members = yield* unionMembers(yield* this.#marks.view.checker.getTypeAtLocation.gen(argument));
    const holders = (yield* each(members, coreOf)).filter(isStructure);
    const marks = (yield* each(holders, (type) => this.#inside(type))).flat();
    const wanted = marks.length > 0 ? yield* this.#wanted(argument) : [];
    return marks.filter((doc) => !wanted.includes(doc));
  }

  *#wanted(argument: Expression): Ask<readonly Doc[]> {
    const type = yield* this.#marks.view.checker.getContextualType.gen(argument);
    return type ? yield* this.#inside(type) : [];
  }

  *#lacking(marks: readonly Doc[], value: Node): Ask<readonly Doc[]> {
    const given = marks.length > 0 ? yield* this.#at(value) : [];
    return marks.filter((doc) => !given.includes(doc));
  }

  *#at(node: Node): Ask<readonly Doc[]> {
    return yield* this.#inside(yield* this.#marks.view.checker.getTypeAtLocation.gen(node));
  }

  #inside(type: Type): Ask<readonly Doc[]> {
    return this.#byType.get(type, () => this.#collect(type));
  }

  *#collect(root: Type): Ask<readonly Doc[]> {
    const seen = new Set([root]);
    let level = [root];
    for (let depth = 0; depth < MAX_DEPTH && level.length > 0; depth += 1) {
      const parts = yield* each(level, (type) => this.#parts.get(type, () => this.#partsOf(type)));
      level = parts.flat().filter((type) => !seen.has(type) && seen.add(type));
    }
    return (yield* each([...seen], (type) => this.#twins.marksOn(type, 'aliases'))).flat();
  }

  /** A type's members or type arguments, or else its properties and what it returns. */
  *#partsOf(type: Type): Ask<readonly Type[]> {
    const { checker } = this.#marks.view;
    if (type.isUnionType() || type.isIntersectionType()) return yield* type.getTypes.gen();
    if (!type.isObjectType()) return [];
    const isReference = (type.objectFlags & ObjectFlags.Reference) !== 0;
    const args = isReference ? yield* checker.getTypeArguments.gen(type as TypeReference) : [];
    if (args.length > 0) return args;
    // A vendor's interface may have hundreds of properties, and none of the project's marks.
    const isWorthIt = ({ declarations }: TsSymbol): boolean =>
      !(type.objectFlags & ObjectFlags.ClassOrInterface) ||
      declarations.some(({ path }) => this.#marks.mayBeInFile(path));
    const properties = (yield* type.getProperties.gen()).filter(
      (one) => !this.#symbols.isBuiltIn(one) && isWorthIt(one),
    );
    return [
      ...(yield* each(properties, (property) => checker.getTypeOfSymbol.gen(property))),
      ...(yield* each(yield* type.getCallSignatures.gen(), (signature) => signature.getReturnType.gen())),
      ...(yield* type.getIndexInfos.gen()).map(({ valueType }) => valueType),
    ];
  }
}

function mayWrite(node: Node): boolean {
  if (isCallExpression(node) || isNewExpression(node)) return Boolean(node.arguments?.length);
  return targetOf(node) !== undefined;
}
