import { type ClassLikeDeclaration, isPropertyAccessExpression, type Node, SyntaxKind } from 'typescript/ast';
import type { ClassSite } from '../declarations.js';
import { type Ask, each } from '../project/requests.js';
import { hasModifier, listed, nameOf } from '../project/syntax.js';
import { classTool } from './class-tools.js';
import { anchorOf, type Scan, spanOf } from './context.js';
import { decoratorsOf, isToolify, misplaced, readMarkers } from './markers.js';
import type { MarkerUse } from './roles.js';
import {
  isInstanceMethod,
  type MarkedMethod,
  markedMethod,
  preconditionsOfClass,
  readBase,
  readToolset,
} from './toolsets.js';

/** A class with a decorator on it or in it. */
export function* scanClass(scan: Scan, node: ClassLikeDeclaration): Ask<ClassSite[]> {
  const methods = listed(node.members).filter(isInstanceMethod);
  const read = yield* each(methods, (method) => markedMethod(scan, method));
  const own = new Map<Node, MarkedMethod>(
    methods.flatMap((method, index) => (read[index] ? [[method, read[index]]] : [])),
  );
  const onClass = yield* decoratorsOf(scan, node);
  const onMethods = [...own.values()].flatMap(({ uses }) => uses);
  if (onClass.length + onMethods.length === 0) return [];

  const toolify = onClass.find(isToolify);
  const toolset = onClass.find(({ role }) => role === 'toolset');
  checkPlaces(scan, onClass, onMethods, toolify, toolset);
  const site: ClassSite = {
    kind: 'class',
    span: spanOf(node),
    anchor: anchorOf(node),
    decorators: [...onClass, ...onMethods].map((use) => spanOf(use.node)),
    marked: new Map([...own].map(([method, { markers }]) => [nameOf(method)!, markers.live])),
  };
  if (toolset) {
    const { declared, live: preconditions } = yield* preconditionsOfClass(scan, onClass);
    return [
      { ...site, preconditions, toolset: yield* readToolset(scan, node, toolset.args[0], own, declared) },
    ];
  }
  if (!toolify) {
    const first = hasModifier(node, SyntaxKind.AbstractKeyword)
      ? undefined
      : onMethods.find(({ role }) => role !== 'toolOutput');
    const base = onMethods.some(isToolify) && (yield* readBase(scan, node, own));
    return [
      { ...site, ...(base && { base }), ...(first && { needsToolset: scan.symbols.locate(first.node) }) },
    ];
  }
  const markers = yield* readMarkers(scan, toolify.args[0], onClass);
  const toolbox =
    toolify.role === 'register' && isPropertyAccessExpression(toolify.callee)
      ? toolify.callee.expression
      : undefined;
  return [
    {
      ...site,
      tool: { declaration: yield* classTool(scan, node, markers), live: markers.live },
      // By name where it has one: under legacy decorators, TypeScript turns a static `this` into `undefined`.
      ...(toolbox && { registration: [spanOf(toolbox), `.addTool(${nameOf(node) ?? 'this'})`] }),
    },
  ];
}

function checkPlaces(
  scan: Scan,
  onClass: readonly MarkerUse[],
  onMethods: readonly MarkerUse[],
  toolify: MarkerUse | undefined,
  toolset: MarkerUse | undefined,
): void {
  for (const use of onClass) {
    if (use === toolset || (toolset && use.role === 'precondition')) continue;
    if (toolset)
      misplaced(scan, use, 'is on a class that is already a toolset', 'Move it to a method, or remove it.');
    else if (!toolify && use.role !== 'toolOutput')
      misplaced(scan, use, 'is on a class that is not a tool', 'Add @toolify to the class.');
  }
  for (const use of onMethods) {
    if (use.role === 'toolset') misplaced(scan, use, 'is on a method', 'Move it to the class.');
    else if (use.role === 'register')
      misplaced(
        scan,
        use,
        'of a toolbox is on a method, which needs an instance',
        'Use the plain @toolify, and give an instance to addToolset.',
      );
    else if (toolify && !toolset)
      misplaced(
        scan,
        use,
        'is on a method of a class tool',
        'Move it to the class, or make the class a @toolset.',
      );
  }
}
