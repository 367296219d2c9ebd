// The checks between a tool and those it refers to.

import type { Edge, ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { modelOfSchema } from '../types/from-schema.js';
import { type TypeModel, UNDEFINED } from '../types/model.js';
import { mismatchOf, orAbsent } from './assignable.js';
import type { Link } from './link.js';
import { checkPath } from './paths.js';
import type { CheckedTool } from './tool.js';

export type Links = ReadonlyMap<Edge, Link | undefined>;

/** `consumer` is absent for a swarm member. */
export function checkWiring(
  consumer: ToolDeclaration | undefined,
  links: Links,
  checked: (tool: ToolDeclaration) => CheckedTool,
): Diagnostic[] {
  return [...links].flatMap(([edge, link]): Diagnostic[] => {
    if (!('target' in edge)) return [];
    const { location } = edge.target;
    if (!link) {
      const reference = location.source.text.slice(location.start, location.end);
      const advice = 'Mark it with toolify; a method also needs @toolset on its class.';
      return [diagnostic('not_a_tool', location, { reference, problem: 'is not a tool', advice })];
    }
    if (link.kind === 'open' && link.sibling)
      return [diagnostic('missing_prefix', location, { name: link.name, sibling: link.sibling })];
    const result = resultOf(link, checked);
    if (!result) return [];
    if (edge.kind === 'producerReference' && edge.from)
      return checkPath(edge.from, result.type, `the result of ${link.name}`);
    const argument = edge.kind === 'tool' && consumer?.arguments.find(({ name }) => name === edge.arg.value);
    const mismatch =
      argument &&
      mismatchOf(result.type, orAbsent(argument.type, argument.optional), 'result', result.isPublished);
    if (!mismatch) return [];
    return [
      diagnostic('result_not_assignable', location, {
        producer: link.name,
        arg: argument.name,
        tool: consumer!.name.value,
        mismatch,
      }),
    ];
  });
}

function resultOf(
  link: Link,
  checked: (tool: ToolDeclaration) => CheckedTool,
): { type: TypeModel; isPublished: boolean } | undefined {
  if (link.kind === 'open') return undefined;
  if (link.kind === 'prebuilt') {
    return {
      type: link.entry.outputSchema ? modelOfSchema(link.entry.outputSchema) : UNDEFINED,
      isPublished: true,
    };
  }
  const { output } = link.tool;
  if (output.kind === 'schema') return { type: modelOfSchema(output.schema), isPublished: true };
  return { type: checked(link.tool).output!, isPublished: false };
}
