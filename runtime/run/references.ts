// The check behind `requiresProducerReference`. It compares redacted values, which are what a model has seen.

import { type Ending, failure } from '../call/job.js';
import type { ReferenceDependency } from '../manifest.js';
import type { Json } from '../schema/schema.js';
import type { Call, ToolHistory } from './journal.js';
import { SKIPPED } from './verdict.js';

/** `earlier` holds the producer's results from the thread's other invocations. */
export function checkReference(
  call: Call,
  edge: ReferenceDependency,
  producer: ToolHistory,
  earlier: readonly Json[],
): Ending | undefined {
  const isProduced = (value: Json): boolean => {
    const holds = (result: Json): boolean =>
      edge.from === undefined
        ? contains(result, value)
        : valuesAt(result, edge.from).some((found) => isEqual(found, value));
    const fromCall = ({ ending }: Call): boolean =>
      !!ending?.output && !ending.isPlan && holds(ending.output.json);
    return producer.lineage.some(({ calls }) => calls.findLast(fromCall)) || earlier.some(holds);
  };
  // An optional reference that is left out refers to nothing.
  if (valuesAt(call.planned.args!.json, edge.path).every((value) => value === null || isProduced(value))) {
    return undefined;
  }
  if (producer.previews > 0) return SKIPPED;
  return failure(
    'invalid_reference',
    `${referenceRule(edge)} Call ${edge.tool} if need be, then ${call.tool.name} with that exact value.`,
    true,
  );
}

export function referenceRule({ path, from, tool }: ReferenceDependency): string {
  return `${path} must be ${from === undefined ? 'a value from' : `the ${from} of`} a result of ${tool}.`;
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
