// The check behind `requiresProducerReference`. It compares redacted values, which are what a model has seen.

import { referenceRule } from '../call/admit.js';
import { type Ending, failure } from '../call/job.js';
import type { Json } from '../schema/schema.js';
import type { EdgeScheduler } from './edge-scheduler.js';
import { SKIPPED } from './inputs.js';
import type { Call } from './journal.js';
import type { Run } from './run.js';

/** A reference must come from the results that the call names, or else from any of its invocation or thread. */
export async function checkReferences({ scheduler, memory }: Run, call: Call): Promise<Ending | undefined> {
  for (const edge of call.planned.again ? [] : scheduler.graph.node(call.tool.name).needs) {
    if (edge.kind !== 'producerReference') continue;
    const producer = scheduler.journal.tool(edge.tool);
    const named = (scheduler as EdgeScheduler).namedResults(call, edge.tool);
    // A call that has asked a question passed this check already, and the thread may have dropped the result since.
    if (!named[0] && call.questions && !call.isAltered) continue;
    const earlier = named[0] ? [] : await memory.referable(edge.tool);

    const isProduced = (value: Json): boolean => {
      const holds = (result: Json): boolean =>
        edge.from === undefined
          ? contains(result, value)
          : valuesAt(result, edge.from).some((found) => isEqual(found, value));
      const fromCall = ({ ending }: Call): boolean =>
        !!ending?.output && !ending.isPlan && holds(ending.output.json);
      return !!(named[0] ? named : producer.all).findLast(fromCall) || earlier.some(holds);
    };
    // An optional reference that is left out refers to nothing.
    if (valuesAt(call.planned.args!.json, edge.path).every((value) => value === null || isProduced(value)))
      continue;
    if (producer.previews > 0) return SKIPPED;
    const advice = named[0] ? 'It is not in the one that this call names.' : `Call ${edge.tool} if need be.`;
    const message = `${referenceRule(edge)} ${advice} Then call ${call.tool.name} with that exact value.`;
    return failure('invalid_reference', message, true);
  }
  return undefined;
}

function valuesAt(root: Json, path: string): Json[] {
  let values = [root];
  for (const segment of path.match(/\[\]|[^.[\]]+/g) ?? []) {
    values = values.flatMap((value) => {
      if (!isContainer(value)) return [];
      if (segment === '[]') return Object.values(value);
      return Object.hasOwn(value, segment) ? [value[segment]!] : [];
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

function isEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (!isContainer(a) || !isContainer(b)) return a === b;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && isEqual(a[key], b[key]))
  );
}
