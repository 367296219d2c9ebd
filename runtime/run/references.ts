// The check behind `requiresProducerReference`. It compares redacted values, which are what a model has seen.

import { type Ending, failure } from '../call/job.js';
import { clip } from '../errors.js';
import { canonical } from '../schema/canonical.js';
import type { Json } from '../schema/schema.js';
import { alternativesOf, referenceRule } from '../tool/inputs.js';
import { SKIPPED } from './inputs.js';
import type { Call } from './journal.js';
import type { EdgeRun } from './run.js';

/** A reference must come from the results that the call names, or else from any of its invocation or thread. */
export async function checkReferences(
  { scheduler, memory }: EdgeRun,
  call: Call,
): Promise<Ending | undefined> {
  const { graph, journal } = scheduler;
  const namedOf = (tool: string): Call[] => scheduler.namedResults(call, tool);
  const { needs } = graph.node(call.tool.name);
  for (const edge of call.planned.again ? [] : needs) {
    if (edge.kind !== 'producerReference') continue;
    const edges = alternativesOf(edge, needs);
    const isNamed = edges.some(({ tool }) => namedOf(tool)[0]);
    // A call that has asked a question passed this check already, and the thread may have dropped the result since.
    if (edge !== edges[0] || (!isNamed && call.questions && !call.isAltered)) continue;

    // An optional reference that is left out refers to nothing.
    let unmet = valuesAt(call.planned.args!.json, edge.path).filter(([, value]) => value !== null);
    for (const { tool, from } of edges) {
      const calls = isNamed ? namedOf(tool) : journal.tool(tool).all;
      const earlier =
        isNamed || !scheduler.journal.header.threadId ? [] : await memory.read(`results:${tool}`);
      unmet = unmet.filter(([, value]) => {
        const holds = (result: Json): boolean =>
          from ? valuesAt(result, from).some(([, found]) => isEqual(found, value)) : contains(result, value);
        const fromCall = ({ ending }: Call): unknown =>
          ending?.output && !ending.isPlan && holds(ending.output.json);
        return !calls.findLast(fromCall) && !earlier.some(holds);
      });
    }
    if (!unmet[0]) continue;
    if (edges.some(({ tool }) => journal.tool(tool).previews)) return SKIPPED;
    const places = clip(unmet.map(([place]) => place.slice(1)).join(', '), 300);
    const message = `${referenceRule(edges)} No result ${isNamed ? 'that this call names' : 'so far'} has what it gave as ${places}.`;
    return failure('invalid_reference', message, true);
  }
  return undefined;
}

/** Each value at the path, after its place, such as `.codes[2]`. */
function valuesAt(root: Json, path: string): [place: string, value: Json][] {
  let values: [string, Json][] = [['', root]];
  for (const segment of path.match(/\[\]|[^.[\]]+/g)!) {
    values = values.flatMap(([place, value]) => {
      if (!isContainer(value)) return [];
      const keys =
        segment === '[]' || segment === '*'
          ? Object.keys(value)
          : Object.hasOwn(value, segment)
            ? [segment]
            : [];
      return keys.map((key): [string, Json] => [
        place + (Array.isArray(value) ? `[${key}]` : `.${key}`),
        value[key]!,
      ]);
    });
  }
  return values;
}

function isContainer(value: Json | undefined): value is Readonly<Record<string, Json>> {
  return typeof value === 'object' && value !== null;
}

function contains(whole: Json, part: Json): boolean {
  return (
    isEqual(whole, part) ||
    (isContainer(whole) && Object.values(whole).some((inner) => contains(inner, part)))
  );
}

function isEqual(a: Json, b: Json): boolean {
  return a === b || (isContainer(a) && isContainer(b) && canonical(a) === canonical(b));
}
