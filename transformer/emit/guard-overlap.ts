import { literalsOf } from '../../runtime/schema/kinds.js';
import { childrenOf, nameOf, nodesOf } from '../../runtime/schema/dialects/rules.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';

/**
 * Whether two members of some union may both descend into one value and recurse there. A guard that forgot
 * its verdicts would then double its work at each level.
 */
export function hasOverlappingRecursion(root: JsonSchema): boolean {
  const { $defs } = root;
  if (!$defs) return false;
  const membersOf = (schema: JsonSchema): JsonSchema[] =>
    schema.$ref ? membersOf($defs[nameOf(schema.$ref)]!) : (schema.anyOf?.flatMap(membersOf) ?? [schema]);
  return nodesOf(root).some((node) => {
    const members = node.anyOf ? membersOf(node).filter(refers) : [];
    return members.some((a, index) =>
      members.slice(0, index).some((b) => a.type === b.type && !areTagged(a, b)),
    );
  });
}

function refers(schema: JsonSchema): boolean {
  return schema.$ref !== undefined || childrenOf(schema).some(refers);
}

function areTagged(a: JsonSchema, b: JsonSchema): boolean {
  return (a.required ?? []).some((key) => {
    const [left, right] = [literalsOf(a.properties?.[key]), literalsOf(b.properties?.[key])];
    return left && right && !left.some((value) => right.includes(value));
  });
}
