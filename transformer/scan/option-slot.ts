// Where an editor can add an option to a tool, in each of the forms that a tool is written in.

import {
  type CallExpression,
  isCallExpression,
  isDecorator,
  isImportDeclaration,
  isMethodDeclaration,
  isObjectLiteralExpression,
  type Node,
} from 'typescript/ast';
import type { OptionSlot } from '../declarations.js';
import type { Insertion } from '../diagnostics/diagnostic.js';
import type { Ask } from '../project/requests.js';
import { listed, literalValue, nameOf, unwrap, userOf } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Scan } from './context.js';
import { isToolify, markerUse } from './markers.js';

/** `place` is a `@toolify` decorator, a method without one, or a tool's function as it is written in its call or list. */
export function* optionSlot(scan: Scan, place: Node): Ask<OptionSlot> {
  const { path } = scan.symbols.sourceOf(place);
  const slot = (at: number, before: string, after: string, ...others: Insertion[]): OptionSlot => ({
    path,
    at,
    before,
    after,
    others,
  });
  const intoObject = (options: Node): OptionSlot => {
    const object = unwrap(options);
    if (!isObjectLiteralExpression(object))
      return slot(options.end, ', ', ' }', { at: options.getStart(), text: '{ ...' });
    const last = listed(object.properties).at(-1);
    return last ? slot(last.end, ', ', '') : slot(object.getStart() + 1, ' ', ' ');
  };
  const intoArgument = (call: CallExpression, index: number): OptionSlot => {
    const given = listed(call.arguments);
    if (given[index]) return intoObject(given[index]);
    return index === 0 ? slot(call.end - 1, '{ ', ' }') : slot(given[0]!.end, ', { ', ' }');
  };

  if (isDecorator(place)) {
    const marker = unwrap(place.expression);
    return isCallExpression(marker) ? intoArgument(marker, 0) : slot(marker.end, '({ ', ' })');
  }
  if (isMethodDeclaration(place))
    return slot(place.getStart(), '@toolify({ ', ' }) ', ...importOfToolify(place));
  const call = userOf(place);
  const use = isCallExpression(call) ? yield* markerUse(scan, call) : undefined;
  if (use && isToolify(use)) return intoArgument(call as CallExpression, 1);
  return slot(place.end, ', { ', ' })', ...importOfToolify(place), {
    at: place.getStart(),
    text: 'toolify(',
  });
}

/** Gives nothing where the file imports the name already. */
function importOfToolify(node: Node): Insertion[] {
  const { statements } = node.getSourceFile();
  const imports = listed(statements).filter(isImportDeclaration);
  if (imports.flatMap((one) => nodesIn(one)).some((part) => nameOf(part) === 'toolify')) return [];
  const isRuntimeAlone = imports.some((one) => literalValue(one.moduleSpecifier) === 'toolwright-runtime');
  const text = `import { toolify } from '${isRuntimeAlone ? 'toolwright-runtime' : 'toolwright'}';\n`;
  return [{ at: (imports[0] ?? statements[0]!).getStart(undefined, !imports[0]), text }];
}
