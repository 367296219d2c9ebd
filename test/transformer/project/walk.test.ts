import { fileURLToPath } from 'node:url';
import { SyntaxKind } from 'typescript/ast';
import { API } from 'typescript/sync';
import { afterAll, expect, test } from 'vitest';
import { nodesIn, walk } from '../../../dist/transformer/project/walk.js';

const path = fileURLToPath(new URL('../../../transformer/effects/reach.ts', import.meta.url));
const api = new API({});
afterAll(() => api.close());
const snapshot = api.createSnapshot({
  createPrograms: [{ rootFiles: [path], compilerOptions: { noLib: true, noResolve: true, types: [] } }],
});
const file = snapshot.getProgram(snapshot.operation.createdPrograms[0].id).getSourceFile(path);

const KINDS = new Set(Object.values(SyntaxKind).filter((kind) => typeof kind === 'number'));

/** The client's own order of nodes. */
function expected(node, isEntered = (_node) => true) {
  const found = [node];
  if (isEntered(node)) node.forEachChild((child) => void found.push(...expected(child, isEntered)));
  return found;
}

const isSame = (a, b) => a.length === b.length && a.every((node, index) => node === b[index]);

test("a search from any node finds what TypeScript's client does, and nothing in a doc comment", () => {
  const nodes = nodesIn(file);
  expect(nodes.length).toBeGreaterThan(1000);
  expect(nodes.filter((root) => !isSame(nodesIn(root), expected(root))).length).toBe(0);
});

test('a search passes over the children of a node for which it is told to', () => {
  const isEntered = ({ kind }) => kind !== SyntaxKind.CallExpression;
  const found = [];
  walk(file, KINDS, (node) => (found.push(node), isEntered(node)));
  expect(isSame(found, expected(file, isEntered))).toBe(true);
});
