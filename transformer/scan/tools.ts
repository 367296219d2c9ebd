// What every form of tool has in common.

import type { Node } from 'typescript/ast';
import type { Output, Signature, ToolDeclaration } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Body } from '../effects/index.js';
import { type Ask, each } from '../project/requests.js';
import type { Doc } from '../types/model.js';
import { type Scan, withNewBudget } from './context.js';
import type { Inputs } from './inputs.js';
import type { Markers } from './markers.js';
import { optionSlot } from './option-slot.js';
import { type Callable, readParameters } from './parameters.js';
import { readResult } from './results.js';
import { descriptionOf, parameterDocs } from './tool-docs.js';

export type Identity = Pick<ToolDeclaration, 'id' | 'name' | 'anchor' | 'aliases' | 'method'>;

export function inputsOf(scan: Scan, markers: Markers, doc: Doc | undefined): Inputs {
  const unread = new Set(
    markers.edges.flatMap((edge) => (edge.kind === 'privateData' ? edge.arg.value : [])),
  );
  return { scan, docs: parameterDocs(scan, doc), unread };
}

/** `callable` is absent for a class tool without `run`. */
export function* outputOf(scan: Scan, { output }: Markers, callable: Callable | undefined): Ask<Output> {
  if (output && 'schema' in output) return { kind: 'schema', schema: output.schema };
  if (output)
    return {
      kind: 'type',
      type: yield* scan.types.node(output.node),
      location: scan.symbols.locate(output.node),
    };
  if (!callable) return { kind: 'fields' };
  const { declaration } = callable;
  const location = scan.symbols.locate(
    declaration.type ?? (declaration as { name?: Node }).name ?? declaration,
  );
  return { kind: 'type', type: yield* readResult(scan, callable), location };
}

/** `body` is absent where it is in a library. */
export function* declareTool(
  scan: Scan,
  identity: Identity,
  markers: Markers,
  doc: Doc | undefined,
  signature: Signature,
  output: Output,
  body: Body | undefined,
): Ask<ToolDeclaration> {
  const { settings, approvalReads = [], retriesAt, edges, dryRunCapable, published } = markers;
  const description = markers.description ?? descriptionOf(doc);
  const behaviour = body
    ? yield* scan.bodies.read(
        body,
        {
          ...signature,
          edges,
          dryRunCapable,
          declaresPermissions: settings.declaresPermissions,
          traits: settings.traits,
        },
        markers.hooks,
      )
    : markers.behaviour!;
  const mayNeedOption = !settings.declaresPermissions && behaviour.effects.size > 0;
  return Object.assign(
    {
      description,
      behaviour,
      optionSlot: mayNeedOption && markers.place ? yield* optionSlot(scan, markers.place) : undefined,
      approvalReads,
      preconditions: markers.preconditions ?? [],
      shapesOutput: markers.live.hooks.has('toModelOutput'),
      retriesAt,
      edges,
      dryRunCapable,
      output,
      published,
    },
    identity,
    settings,
    signature,
  );
}

export function* callableTool(
  outer: Scan,
  identity: Identity,
  markers: Markers,
  doc: Doc | undefined,
  callable: Callable,
  body: Body | undefined,
): Ask<ToolDeclaration> {
  const scan = withNewBudget(outer);
  const work: Ask<Signature | Output>[] = [
    readParameters(inputsOf(scan, markers, doc), callable, identity.name.location),
    outputOf(scan, markers, callable),
  ];
  const [signature, output] = yield* each(work, (part) => part);
  return yield* declareTool(scan, identity, markers, doc, signature as Signature, output as Output, body);
}

export function reportOverloads(scan: Scan, node: Node, name: string): void {
  scan.report(diagnostic('overloaded_tool', scan.symbols.locate(node), { name }));
}

/** `HTTPClient` gives `http_client`. */
export function snakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/([A-Z]+)([A-Z][a-z])/g, '$1_$2')
    .toLowerCase();
}
