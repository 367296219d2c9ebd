// The error that lists a producer's results for a planner to pick from.

import { type Ending, failure } from '../call/job.js';
import { clip } from '../errors.js';
import type { Call } from './journal.js';

export const MAX_LISTED = 20;

const MAX_SHOWN = 120;

/** How much of what two long values share is shown before the place where they part. */
const LEAD = 20;

export function ambiguous(call: Call, candidates: readonly Call[]): Ending {
  const shown = candidates.slice(0, MAX_LISTED);
  const fields = shown.map(({ planned }) => {
    const args = Object.entries(planned.args?.json ?? {});
    return new Map(args.map(([name, value]) => [name, JSON.stringify(value)]));
  });
  const listed = shown.map(({ handle, planned, ending }, at) => {
    const whole = planned.args ? ` ${JSON.stringify(planned.args.json)}` : '';
    const args = whole.length > MAX_SHOWN ? ` {${differences(fields[at]!, fields)}}` : whole;
    return `${handle}${args}${ending!.error ? ' (failed)' : ''}`;
  });
  if (candidates.length > MAX_LISTED) listed.push('and more');
  return failure(
    'dependency_ambiguous',
    `${call.tool.name} could use several results: ${listed.join(', ')}. ` +
      `Call it again with use_results: [the handle of the one you mean].`,
    true,
  );
}

/** Only the arguments that some other call does not share, each around the places where it differs. */
function differences(own: Map<string, string>, all: readonly Map<string, string>[]): string {
  const parts = [...own].flatMap(([name, text]) => {
    const others = all.map((fields) => fields.get(name) ?? '').filter((other) => other !== text);
    if (others.length === 0) return [];
    const starts = others.map((other) => Math.max(0, sharedLength(text, other) - LEAD)).sort((a, b) => a - b);
    let excerpt = '';
    let end = -Infinity;
    for (const start of text.length > MAX_SHOWN ? starts : [0]) {
      if (start + 2 * LEAD <= end) continue;
      excerpt += (start > 0 && !excerpt ? '…' : '') + clip(text.slice(start), MAX_SHOWN);
      end = start + MAX_SHOWN;
    }
    return `${JSON.stringify(name)}:${excerpt}`;
  });
  return clip([...parts, '…'].join(','), 5 * MAX_SHOWN);
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
