// Any number is assignable to a tagged one, so a variable, a list or a type argument keeps its mark whatever a body
// puts in it. Such a mark promises nothing of the result that is inferred from the body.

import {
  type CallExpression,
  type Expression,
  isBinaryExpression,
  isCallExpression,
  isNewExpression,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import { ObjectFlags, type Type, type TypeReference } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { listed } from '../project/syntax.js';
import { isStructure } from '../project/type-parts.js';
import type { Doc } from './model.js';
import type { Reading } from './reading.js';

/** How deep in a type marks are looked for. */
const MAX_DEPTH = 4;

const PLAIN_ASSIGNMENTS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.EqualsToken,
  SyntaxKind.QuestionQuestionEqualsToken,
  SyntaxKind.BarBarEqualsToken,
  SyntaxKind.AmpersandAmpersandEqualsToken,
]);

/** The marks of the places into which the function writes a value that lacks them. */
export function* overwrittenIn(reader: Reading, declaration: Node): Ask<ReadonlySet<Doc>> {
  const { view } = reader.marks;
  const { checker } = view;
  const marksAt = function* (node: Node | undefined): Ask<Doc[]> {
    return node ? yield* marksInside(reader, yield* checker.getTypeAtLocation.gen(node)) : [];
  };
  const lacking = function* (marks: Doc[], value: Node | undefined): Ask<Doc[]> {
    const given = marks.length > 0 ? yield* marksAt(value) : [];
    return marks.filter((doc) => !given.includes(doc));
  };
  const nodes: Node[] = [view.node(declaration)];
  for (const node of nodes) node.forEachChild((child) => void nodes.push(child));
  const found = yield* each(nodes, function* (node): Ask<Doc[]> {
    const { operator, operand } = node as { operator?: SyntaxKind; operand?: Node };
    if (operator === SyntaxKind.PlusPlusToken || operator === SyntaxKind.MinusMinusToken)
      return yield* marksAt(operand);
    if (isBinaryExpression(node)) {
      const { kind } = node.operatorToken;
      if (kind < SyntaxKind.FirstAssignment || kind > SyntaxKind.LastAssignment) return [];
      return yield* lacking(yield* marksAt(node.left), PLAIN_ASSIGNMENTS.has(kind) ? node.right : undefined);
    }
    if (!isCallExpression(node) && !isNewExpression(node)) return [];
    // Its result is the intersection of its arguments, in which an earlier one's marks stay.
    if (node.expression.getText() === 'Object.assign') return yield* marksAt(node);
    const lists = yield* each(listed<Expression>(node.arguments), function* (argument) {
      const wanted = yield* checker.getContextualType.gen(argument);
      return wanted ? yield* lacking(yield* marksInside(reader, wanted), argument) : [];
    });
    // A parameter that is declared with a tagged type is not where the result has that type from.
    return lists.flat().length > 0 && (yield* isGeneric(reader, node as CallExpression)) ? lists.flat() : [];
  });
  return new Set(found.flat());
}

function* isGeneric({ marks }: Reading, call: CallExpression): Ask<boolean> {
  const signature = yield* marks.view.checker.getResolvedSignature.gen(call);
  return (yield* signature.getTarget.gen()) !== undefined;
}

/** The marks on a type, its members, its properties, its type arguments and what it returns. */
function* marksInside({ marks, twins, symbols }: Reading, root: Type): Ask<Doc[]> {
  const { checker } = marks.view;
  const seen = new Set([root]);
  const partsOf = function* (type: Type): Ask<readonly Type[]> {
    if (type.isUnionType() || type.isIntersectionType()) return yield* type.getTypes.gen();
    if (!type.isObjectType()) return [];
    const isReference = (type.objectFlags & ObjectFlags.Reference) !== 0;
    const args = isReference ? yield* checker.getTypeArguments.gen(type as TypeReference) : [];
    if (isReference && args.length > 0) return args;
    const properties = (yield* type.getProperties.gen()).filter((one) => !symbols.isBuiltIn(one));
    return [
      ...(yield* each(properties, (property) => checker.getTypeOfSymbol.gen(property))),
      ...(yield* each(yield* type.getCallSignatures.gen(), (signature) => signature.getReturnType.gen())),
      ...(yield* type.getIndexInfos.gen()).map(({ valueType }) => valueType),
    ];
  };
  let level = [root];
  for (let depth = 0; depth < MAX_DEPTH && level.length > 0; depth += 1)
    level = (yield* each(level, partsOf)).flat().filter((type) => !seen.has(type) && seen.add(type));
  return (yield* each([...seen].filter(isStructure), (type) => twins.marksOn(type, 'aliases'))).flat();
}
