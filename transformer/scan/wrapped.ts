// `refund.bind(payments)` and `withRetry(refund)` keep the comment of `refund`, as they keep its types.

import { type CallExpression, isCallExpression, isPropertyAccessExpression, type Node } from 'typescript/ast';
import type { Type } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { unwrap } from '../project/syntax.js';
import type { Doc, DocTag } from '../types/model.js';
import { CONSTRAINTS } from '../types/tags.js';
import { initializerOf } from './constants.js';
import type { Scan } from './context.js';
import { declarationBehind } from './references.js';
import { partsOf } from '../types/parameter-docs.js';

const MAX_WRAPPERS = 8;

interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly node: Node | undefined;
}

/** The comments of a function and of those that it wraps, outermost first, each in terms of the outermost's parameters. */
export function* docsBehind(scan: Scan, written: Node, depth = 0): Ask<Doc[]> {
  const named = (yield* declarationBehind(scan, written))?.declaration;
  const own = [written, named].flatMap((node) => (node && scan.types.docs.of(node)) ?? []);
  const { initializer } = (named ?? {}) as { initializer?: Node };
  const call = unwrap(initializerOf(named) ?? initializer ?? written);
  return isCallExpression(call) && depth < MAX_WRAPPERS
    ? [...own, ...(yield* wrappedDocs(scan, call, depth))]
    : own;
}

function* wrappedDocs(scan: Scan, call: CallExpression, depth: number): Ask<Doc[]> {
  const callee = unwrap(call.expression);
  const isBind = isPropertyAccessExpression(callee) && callee.name.text === 'bind';
  for (const argument of isBind ? [callee.expression, ...call.arguments] : call.arguments) {
    const inner = yield* parametersOf(scan, argument);
    if (!inner) continue;
    const outer = (yield* parametersOf(scan, call)) ?? [];
    const isSame = inner.length === outer.length && inner.every(({ type }, at) => type === outer[at]!.type);
    // A function that is given a helper, and returns something unrelated, is no wrapper.
    if (!isBind && !(isSame && inner.length > 0) && !(yield* isGeneric(scan, callee))) return [];
    const docs = yield* docsBehind(scan, unwrap(argument), depth + 1);
    const filled = isBind ? inner.slice(0, Math.max(0, call.arguments.length - 1)) : [];
    const renamed = isSame
      ? inner.flatMap((one, at) => (one.node === outer[at]!.node ? [] : [[one, outer[at]!] as const]))
      : [];
    const names = new Map<string, string | undefined>([
      ...filled.map(({ name }) => [name, undefined] as const),
      ...renamed.map(([from, to]) => [from.name, to.name] as const),
    ]);
    const inline = renamed.flatMap(([{ node }, { name }]) => inlineDoc(scan, node, name));
    return [...inline, ...docs.map((doc) => translated(doc, names))];
  }
  return [];
}

function* isGeneric({ symbols: { checker } }: Scan, callee: Node): Ask<boolean> {
  const signatures = yield* (yield* checker.getTypeAtLocation.gen(callee)).getCallSignatures.gen();
  return signatures.some(
    (one) => (one.declaration?.resolve() as { typeParameters?: unknown })?.typeParameters,
  );
}

/** Gives nothing for an expression that is no function. */
function* parametersOf({ symbols }: Scan, expression: Node): Ask<Parameter[] | undefined> {
  const { checker } = symbols;
  const [signature] = yield* (yield* checker.getTypeAtLocation.gen(expression)).getCallSignatures.gen();
  if (!signature) return undefined;
  return yield* each(yield* signature.getParameters.gen(), function* (symbol) {
    return {
      name: symbol.name,
      type: yield* checker.getTypeOfSymbol.gen(symbol),
      node: symbols.declarationsOf(symbol)[0],
    };
  });
}

/** The comment on a parameter itself, as a `@param` of the name that the wrapper gives it. */
function inlineDoc(scan: Scan, node: Node | undefined, name: string): Doc | [] {
  const doc = node && scan.types.docs.of(node);
  if (!doc) return [];
  const param = { name: 'param', text: `${name} ${doc.description}`, location: scan.symbols.locate(node) };
  return { description: '', tags: [param, ...doc.tags] };
}

/** `names` has the new name of each parameter that was renamed, and `undefined` for each that was filled. */
export function translated(doc: Doc, names: ReadonlyMap<string, string | undefined>): Doc {
  let isFilled = false;
  const tags = doc.tags.flatMap((tag): DocTag | [] => {
    if (tag.name !== 'param') return isFilled && CONSTRAINTS.has(tag.name) ? [] : tag;
    const [path, prose] = partsOf(tag);
    const root = path.split(/[.[]/, 1)[0]!;
    isFilled = names.has(root) && names.get(root) === undefined;
    return isFilled ? [] : { ...tag, text: `${names.get(root) ?? root}${path.slice(root.length)} ${prose}` };
  });
  return { ...doc, tags };
}

/** One comment from several. The first description wins, and every constraint holds. */
export function joinedDocs(all: readonly Doc[]): Doc | undefined {
  const docs = [...new Set(all)];
  if (docs.length <= 1) return docs[0];
  return {
    description: docs.find(({ description }) => description)?.description ?? '',
    // The nameless tag keeps a constraint at the top of one comment from joining the last `@param` of another.
    tags: docs.flatMap(({ tags }) => (tags[0] ? [{ ...tags[0], name: '' }, ...tags] : [])),
  };
}
