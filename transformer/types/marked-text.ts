// Rewrites a file so that each type with a constraint has a phantom member, which the checker then carries along:
// `/** @maximum 8 */ type Seats = number` becomes `number & { $90210771?: true }`.

import { isVariableStatement, type Node, type SourceFile, SyntaxKind } from 'typescript/ast';
import { annotationOf, listed, nameOf } from '../project/syntax.js';
import type { Docs } from './docs.js';
import type { Doc } from './model.js';
import { byParameter } from './parameter-docs.js';
import { constrains } from './tags.js';

/** A phantom is known by the digits in its name, which survive a helper that changes the case of keys. */
const PREFIX = '9021077';
const PHANTOM = new RegExp(`^\\D*${PREFIX}(\\d+)\\D*$`);

/** The number of the mark that a property of a marked type stands for. */
export function markNumberOf(name: string): number | undefined {
  const digits = name.includes(PREFIX) ? PHANTOM.exec(name)?.[1] : undefined;
  return digits === undefined ? undefined : Number(digits);
}

/** The phantom that every marked primitive has. Marks are numbered from 1. */
const PRIMITIVE = `$${PREFIX}0`;

/** A phantom makes a primitive pass for an object, so these conditions are amended to refuse it as before. */
export const OBJECT_TEST =
  /\bextends\s+(?:object|Record<[\w\s|]+,\s*any>|\{\s*\[\w+:\s*string\]:\s*any;?\s*\})(?=\s*\?)/g;

export function amendmentsFor(text: string): Insertion[] {
  return Array.from(text.matchAll(OBJECT_TEST), ({ index, 0: test }) => ({
    at: index + test.length,
    text: ` & { ${PRIMITIVE}?: never }`,
    opens: false,
  }));
}

export interface Mark {
  readonly doc: Doc;
  readonly declaration: Node;
}

export interface Insertion {
  readonly at: number;
  readonly text: string;
  readonly opens: boolean;
}

const MARKABLE: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.TypeAliasDeclaration,
  SyntaxKind.PropertySignature,
  SyntaxKind.PropertyDeclaration,
  SyntaxKind.GetAccessor,
  SyntaxKind.IndexSignature,
  SyntaxKind.Parameter,
  SyntaxKind.NamedTupleMember,
]);

/** The declarations with a constraint, and the properties of object literals, which can take no mark. Only the nodes around a match of `tag` are visited. */
export function marksIn(file: SourceFile, tag: RegExp, docs: Docs): Mark[] {
  const places = Array.from(file.text.matchAll(tag), ({ index }) => index);
  const marks: Mark[] = [];
  let next = 0;
  const visit = (node: Node): void => {
    while (next < places.length && places[next]! < node.pos) next += 1;
    if (next === places.length || places[next]! >= node.end) return;
    // Only a node whose own comment has the tag is asked for it.
    const doc = places[next]! < node.getStart() || isMarkable(node) ? docs.of(node) : undefined;
    if (doc && constrains(doc)) {
      const parameters = parametersOf(node);
      if (parameters) marks.push(...parameterMarks(parameters, doc));
      else if (isMarkable(node) || node.kind === SyntaxKind.PropertyAssignment)
        marks.push({ doc, declaration: node });
    }
    node.forEachChild(visit);
  };
  file.forEachChild(visit);
  return marks;
}

/** Those of a function, or of the function that a declaration holds. */
function parametersOf(node: Node): readonly Node[] | undefined {
  if (node.kind === SyntaxKind.GetAccessor || node.kind === SyntaxKind.IndexSignature) return undefined;
  const holder = isVariableStatement(node) ? node.declarationList.declarations[0]! : node;
  const { type, initializer } = holder as { type?: Node; initializer?: Node };
  const lists = [holder, type, initializer].map(
    (one) => (one as { parameters?: readonly Node[] } | undefined)?.parameters,
  );
  return lists.find(Boolean);
}

/** The prose of a `@param` stays with the tool that has it. */
function parameterMarks(parameters: readonly Node[], doc: Doc): Mark[] {
  const { docs } = byParameter(doc);
  return listed(parameters).flatMap((declaration) => {
    const own = docs.get(nameOf(declaration) ?? '');
    return own && constrains(own) && isMarkable(declaration)
      ? { doc: { description: '', tags: own.tags }, declaration }
      : [];
  });
}

export function isMarkable(node: Node): boolean {
  if (!MARKABLE.has(node.kind) || (node as { dotDotDotToken?: Node }).dotDotDotToken) return false;
  return targetOf(node) !== undefined && !/\.[cm]?jsx?$/.test(node.getSourceFile().fileName);
}

/** A field without an annotation has the type of its initializer. */
function targetOf(declaration: Node): Node | undefined {
  const isField = declaration.kind === SyntaxKind.PropertyDeclaration;
  return (
    annotationOf(declaration) ?? (isField ? (declaration as { initializer?: Node }).initializer : undefined)
  );
}

/** What to insert into one file. Its marks are numbered from `first`. */
export function insertionsFor(file: SourceFile, marks: readonly Mark[], first: number): Insertion[] {
  // A script's declarations are global, so each file has a helper of its own name.
  const helper = `$mark${PREFIX}${first}`;
  const insertions = marks.flatMap(({ declaration }, index): Insertion[] => {
    const target = targetOf(declaration)!;
    const phantom = `{ $${PREFIX}${first + index}?: true }`;
    const [before, after] = annotationOf(declaration)
      ? [`${helper}<${phantom}, (`, ')>']
      : [`${helper}<${phantom}>()([`, '])'];
    return [
      { at: target.getStart(), text: before, opens: true },
      { at: target.end, text: after, opens: false },
    ];
  });
  // An intersection would turn `null` into `never`, and would keep a literal from being a key or a discriminant.
  const text = `
;type ${helper}<P, T> = T extends null | undefined | void | boolean ? T
  : T extends string | number ? ({} extends { [K in T]: 0 } ? T & P & { ${PRIMITIVE}?: true } : T) : T & P;
declare function ${helper}<P>(): <T>(value: T[]) => ${helper}<P, T>;
`;
  return [...insertions, { at: file.text.length, text, opens: false }];
}

/** `insertions` are in the order of the text. */
export function withInsertions(text: string, insertions: readonly Insertion[]): string {
  const parts = insertions.map((one, index) => text.slice(insertions[index - 1]?.at ?? 0, one.at) + one.text);
  return parts.join('') + text.slice(insertions.at(-1)!.at);
}

/** The node of the marked file that a node of the real one has become. */
export function counterpart(node: Node, marked: SourceFile, insertions: readonly Insertion[]): Node {
  let [start, end] = [node.getStart(), node.end];
  const [from, to] = [start, end];
  for (const { at, text, opens } of insertions) {
    if (at >= to) break;
    if (at < from || (at === from && opens)) start += text.length;
    end += text.length;
  }
  // A declaration also takes in what closes its own mark, so the innermost node that is long enough is the one.
  let found: Node | undefined;
  const holds = (child: Node): Node | undefined =>
    child.pos <= start && end <= child.end ? child : undefined;
  for (let at = marked.forEachChild(holds); at; at = at.forEachChild(holds)) {
    if (at.kind === node.kind && at.getStart() === start) found = at;
  }
  return found!;
}
