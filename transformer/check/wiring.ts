// The checks between a tool and those it refers to.

import type { Edge, ToolDeclaration } from '../declarations.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { describeType } from '../types/describe.js';
import { modelOfSchema } from '../types/from-schema.js';
import { type TypeModel, UNDEFINED } from '../types/model.js';
import { mismatchOf, orAbsent } from './assignable.js';
import type { Link } from './link.js';
import { canMeet } from './overlap.js';
import { followPath } from './paths.js';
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
    if (edge.kind === 'producerReference')
      return checkReference(edge, consumer && checked(consumer).input, link.name, result);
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

interface Result {
  readonly type: TypeModel;
  /** It comes from a JSON Schema, which may not list all that a result holds. */
  readonly isPublished: boolean;
}

function checkReference(
  { path, from }: Extract<Edge, { kind: 'producerReference' }>,
  input: TypeModel | undefined,
  producer: string,
  result: Result,
): Diagnostic[] {
  const faults: Diagnostic[] = [];
  const where = `the result of ${producer}`;
  const produced = from ? followPath(from, result.type, where, (one) => faults.push(one)) : result.type;
  // The tool's own check reports a fault in this path.
  const argument = input && followPath(path, input, 'the input');
  if (!argument || !produced || (result.isPublished && !from) || canMeet(argument, produced, !from))
    return faults;
  const source = from
    ? `"${from.value}" in ${where} is ${describeType(produced)}`
    : `${where} holds no such value`;
  return [
    diagnostic('reference_never_met', path.location, {
      path: path.value,
      type: describeType(argument),
      source,
    }),
  ];
}

function resultOf(link: Link, checked: (tool: ToolDeclaration) => CheckedTool): Result | undefined {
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
