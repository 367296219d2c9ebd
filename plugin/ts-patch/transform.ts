import type { Edit, Span } from '../../transformer/index.js';
import type { ClassLike, Node, SourceFile, TypeScript } from './classic.js';
import { classMembersOf, expressionOf } from './generated.js';

/** The file with its edits made on the syntax tree. */
export function transformFile(
  ts: TypeScript,
  context: unknown,
  file: SourceFile,
  edits: readonly Edit[],
): Node {
  const changes = new Map<Node, () => Node | undefined>();
  const visitChildren = (node: Node): Node => ts.visitEachChild(node, visit, context);
  const visit = (node: Node): Node | undefined => (changes.get(node) ?? visitChildren)(node);

  for (const edit of edits) {
    const covered = nodesAt(ts, file, edit.span);
    const node = covered[0]!;
    const keptNode = (span: Span): Node => {
      const kept = nodesAt(ts, file, span)[0]!;
      return covered.includes(kept) ? visitChildren(kept) : visit(kept)!;
    };
    const generation = { ts, context, keptNode };
    for (const one of covered) changes.set(one, () => undefined);
    if (edit.kind === 'replace') changes.set(node, () => expressionOf(edit.code, generation));
    if (edit.kind === 'append') {
      changes.set(node, () =>
        withMembers(ts, visitChildren(node) as ClassLike, classMembersOf(edit.code, generation)),
      );
    }
  }
  return visitChildren(file);
}

/** The innermost node with that span, or else the arguments of a call that it covers. */
function nodesAt(ts: TypeScript, file: SourceFile, { start, end }: Span): readonly Node[] {
  const covers = (child: Node): Node | undefined =>
    end <= child.end && child.getStart(file) <= start ? child : undefined;
  let node: Node = file;
  for (let inner; (inner = ts.forEachChild(node, covers));) node = inner;
  const isExact = node.end === end && node.getStart(file) === start;
  return !isExact && ts.isCallExpression(node)
    ? node.arguments.filter((argument) => start < argument.end && argument.end <= end)
    : [node];
}

function withMembers(ts: TypeScript, node: ClassLike, added: readonly Node[]): Node {
  const { modifiers, name, typeParameters, heritageClauses, members } = node;
  const update = ts.isClassDeclaration(node)
    ? ts.factory.updateClassDeclaration
    : ts.factory.updateClassExpression;
  return update(node, modifiers, name, typeParameters, heritageClauses, [...members, ...added]);
}
