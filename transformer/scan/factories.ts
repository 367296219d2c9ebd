// A function that returns a tool is where its author describes that tool.

import {
  isArrowFunction,
  isIdentifier,
  isReturnStatement,
  isVariableDeclaration,
  type Node,
} from 'typescript/ast';
import { listed, nameOf, unwrap, userOf } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Doc } from '../types/model.js';
import type { Scan } from './context.js';
import { translated } from './wrapped.js';

type Factory = Node & { readonly parameters: readonly Node[]; readonly body?: Node };

/** The comment of the function that returns this call of `toolify`, without what it says of that function alone. */
export function factoryDoc({ types }: Scan, call: Node): Doc | undefined {
  const factory = enclosingFunction(call);
  if (!factory || !isReturned(call, factory)) return undefined;
  const holder = userOf(factory);
  const doc = types.docs.of(factory) ?? ('initializer' in holder ? types.docs.of(holder) : undefined);
  if (!doc) return undefined;
  const own = new Map(listed(factory.parameters).map((one) => [nameOf(one) ?? '', undefined]));
  const { tags } = translated(doc, own);
  return { description: doc.description, tags: tags.filter(({ name }) => name !== 'returns') };
}

function enclosingFunction(node: Node): Factory | undefined {
  const { parent } = node;
  return !parent || (parent as Partial<Factory>).parameters ? (parent as Factory) : enclosingFunction(parent);
}

function isReturned(call: Node, factory: Factory): boolean {
  const user = userOf(call);
  if (isReturnStatement(user) || (isArrowFunction(user) && user === factory)) return true;
  if (!isVariableDeclaration(user)) return false;
  return nodesIn(factory).some((node) => {
    const returned = isReturnStatement(node) && node.expression && unwrap(node.expression);
    return (
      returned &&
      isIdentifier(returned) &&
      returned.text === nameOf(user) &&
      enclosingFunction(node) === factory
    );
  });
}
