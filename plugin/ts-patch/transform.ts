import type { Code, Edit, Span } from '../../transformer/index.js';
import type { ClassLike, Context, Node, SourceFile, TypeScript } from './classic.js';
import { classMembersOf, expressionOf, type Generation } from './generated.js';

/** The file with its edits made on the syntax tree. */
export function transformFile(
  ts: TypeScript,
  context: Context,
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
      changes.set(node, () => withMembers(node, visitChildren(node) as ClassLike, edit.code, generation));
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

function withMembers(written: Node, erased: ClassLike, code: Code, generation: Generation): Node {
  const { ts, context } = generation;
  const { modifiers = [], name, typeParameters, heritageClauses } = erased;
  const members = [...erased.members, ...classMembersOf(code, generation)];
  if (ts.isClassDeclaration(written))
    return ts.factory.updateClassDeclaration(
      erased,
      modifiers,
      name,
      typeParameters,
      heritageClauses,
      members,
    );
  // tsc lowers the static members of a class expression that was written with a decorator only if it still has one.
  const isLowered = ts.getEmitScriptTarget(context.getCompilerOptions()) < ts.ScriptTarget.ES2022;
  const standIn =
    isLowered && ts.getDecorators(written)
      ? [ts.factory.createDecorator(expressionOf(['(() => {})'], generation))]
      : [];
  return ts.factory.updateClassExpression(
    erased,
    [...standIn, ...modifiers],
    name,
    typeParameters,
    heritageClauses,
    members,
  );
}
