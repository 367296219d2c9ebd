// Which result fills a `dependsOnTool` parameter. A call names it by handle or by arguments. If it does not, it gets a
// result only where just one can be meant.

import { type Admission, type Ending, failure } from '../call/job.js';
import { clip } from '../errors.js';
import type { ToolDependency } from '../manifest.js';
import { canonical } from '../schema/canonical.js';
import { isObject } from '../schema/kinds.js';
import type { Json, JsonSchema } from '../schema/schema.js';
import { identityOf } from '../secrets/sealing.js';
import type { Edge, ToolGraph } from '../tool/graph.js';
import { inputsOf, RESULT_HANDLE, waysToName } from '../tool/inputs.js';
import type { EdgeJournal, EdgeScheduler } from './edge-scheduler.js';
import type { Call } from './journal.js';

/** How often a model is asked to replace a rejected result. */
const MAX_REVISIONS = 2;

export const MAX_LISTED = 20;

/** How many characters of one call's arguments are shown in a list of choices. */
const MAX_SHOWN = 120;

export const SKIPPED: Ending = { status: 'skipped' };

/**
 * What a call says of each edge that it names, the handles that are left over, and the edges that it must meet. Once it
 * has named one producer of a list, it need not meet the others.
 */
export function namingsOf(
  { inputs = [], useResults = [] }: Admission,
  edges: readonly Edge[],
): [byEdge: Map<Edge, string | Admission>, spare: string[], toMeet: Edge[]] {
  const namings = new Map<Edge, string | Admission>();
  const spare = [...useResults];
  const filled = new Set(inputs.map(([arg]) => arg));
  // An input without a parameter is a call that the runtime makes for an ordering edge.
  const argOf = (edge: Edge): string => (edge as ToolDependency).arg ?? '';
  for (const edge of edges) {
    const arg = argOf(edge);
    const named = inputs.find((input) => input[0] === arg && input[1] === edge.tool);
    const at = arg && !filled.has(arg) ? spare.findIndex((handle) => handle.startsWith(`${edge.tool}#`)) : -1;
    if (!named && at < 0) continue;
    namings.set(edge, named?.[2] ?? spare.splice(at, 1)[0]!);
    filled.add(arg);
  }
  filled.delete('');
  return [namings, spare, edges.filter((edge) => namings.has(edge) || !filled.has(argOf(edge)))];
}

/** Equal for two calls of a tool that have equal arguments, and were given the results of equal calls. */
export function identityOfCall(call: Call, graph: ToolGraph): string {
  if (call.identity) return call.identity;
  const { tool, args, inputs = [] } = call.planned;
  const own = args && { ...args, json: withoutDefaults(args.json, graph.entry(tool)?.inputSchema) };
  const given = call.sources?.map(([, source]) => identityOfCall(source, graph)) ?? inputs.map(canonical);
  return (call.identity = `${identityOf(own)}(${given.join()})`);
}

/** A model may spell a default out in one call and leave it out of the next, and mean the same by both. */
function withoutDefaults(value: Json, { properties }: JsonSchema = {}): Json {
  if (!properties || !isObject(value)) return value;
  const fields = Object.entries(value as Record<string, Json>).flatMap(([key, field]) => {
    const schema = properties[key];
    const isDefault = schema?.default !== undefined && canonical(schema.default) === canonical(field);
    return isDefault ? [] : [[key, withoutDefaults(field, schema)] as const];
  });
  return Object.fromEntries(fields);
}

/** The last of each set of equal calls. One that the planner has not seen leaves a result that it has seen in place. */
export function newestOf(calls: readonly Call[], graph: ToolGraph): readonly Call[] {
  if (calls.length < 2) return calls;
  const newest = new Map<string, Call>();
  for (const call of calls) {
    const identity = identityOfCall(call, graph);
    const old = newest.get(identity);
    if (old?.isShown && !old.ending!.error && !call.isShown) continue;
    newest.delete(identity);
    newest.set(identity, call);
  }
  return [...newest.values()];
}

/**
 * The calls among `newest` that a consumer could mean if it names no result. A failed call counts too, unless the
 * planner saw it fail and then got a success. Otherwise a lone success would be a guess.
 */
export function candidatesIn(newest: readonly Call[], withdrawn?: ReadonlySet<number>): Call[] {
  const found: Call[] = [];
  for (let at = newest.length - 1; at >= 0 && found.length <= MAX_LISTED; at--) {
    const call = newest[at]!;
    if (!call.ending!.error && !withdrawn?.has(call.index)) found.unshift(call);
  }
  const [only, other] = found;
  if (!only || other) return only ? found : newest.slice(-1);
  const isEarlier = ({ planned }: Call): boolean => planned.replayed === 'earlier';
  const isLater = (call: Call): boolean =>
    isEarlier(call) === isEarlier(only) ? call.endedAt > only.turn.at : isEarlier(only);
  return newest.filter((call) => call === only || isLater(call));
}

/** Gives `source` back if `call` may have its result. */
export function accept(call: Call, source: Call, journal: EdgeJournal): Call | Ending {
  const { status, isPlan } = source.ending!;
  const [name, producer] = [call.tool.name, source.tool.name];
  if (status === 'error') return dependencyFailed(call, source);
  if (status === 'skipped' || isPlan) return SKIPPED;
  const withdrawn = journal.withdrawn(name, producer);
  if (!withdrawn.has(source.index)) return source;
  const message = `${name} rejected that result of ${producer}. ${revisionAdvice(producer, withdrawn)}`;
  return failure('dependency_missing', message, withdrawn.size <= MAX_REVISIONS);
}

/** Withdraws what a call has rejected along edges with a `revisionPolicy`, and has its error ask for a new result. */
export function revise(
  scheduler: EdgeScheduler,
  call: Call,
  ending: Ending,
  rejected: NonNullable<Ending['rejected']>,
): Ending {
  const edges = scheduler.graph.node(call.tool.name).needs;
  let { message } = ending.error!;
  let retryable = false;
  for (const [arg, source] of call.sources!) {
    // A result of an earlier invocation may have been made before a deploy changed its type.
    const isRevisable =
      (rejected !== true && source.planned.replayed) ||
      edges.some((edge) => edge.kind === 'tool' && edge.arg === arg && edge.revisionPolicy);
    if (!isRevisable || (rejected !== true && !rejected.includes(arg))) continue;
    const producer = source.tool.name;
    scheduler.append({ type: 'withdrawn', call: call.index, producer, source: source.index });
    const withdrawn = scheduler.journal.withdrawn(call.tool.name, producer);
    message += `\n${revisionAdvice(producer, withdrawn)}`;
    retryable ||= withdrawn.size <= MAX_REVISIONS;
  }
  return { ...ending, ...failure(ending.error!.code, message, retryable) };
}

function revisionAdvice(producer: string, withdrawn: ReadonlySet<number>): string {
  return withdrawn.size <= MAX_REVISIONS
    ? `Call ${producer} again for a corrected result, then repeat this call.`
    : `No revisions of ${producer} are left; report the problem.`;
}

export function missing(name: string, edge: ToolDependency, graph: ToolGraph): Ending {
  const message = `Call ${name} again, and give as ${edge.arg} ${waysToName(edge, inputsOf(graph, name), graph)}.`;
  return failure('dependency_missing', message, true);
}

export function unknownHandle(name: string, handle: string): Ending {
  const message =
    `${name} cannot use ${clip(handle, 120)}: it is unknown, expired, used up or replaced by a later call. ` +
    `Call its tool again, and pass the new ${RESULT_HANDLE}.`;
  return failure('dependency_missing', message, true);
}

export function dependencyFailed(call: Call, cause: Call): Ending {
  const { error, untrusted } = cause.ending!;
  const { code, message, retryable } = error!;
  const { name } = cause.tool;
  // Along a chain each error gives the first cause, and does not grow.
  const reason =
    (code === 'dependency_failed' && /did not run because (.*)/s.exec(message)?.[1]) ||
    `${cause.planned.for === undefined ? cause.handle : name} failed (${code}: ${clip(message, 300)}).`;
  const ending = failure('dependency_failed', `${call.tool.name} did not run because ${reason}`, retryable);
  return { ...ending, untrusted };
}

/** Lists the results that a planner can pick from, each by the arguments in which it differs. */
export function ambiguous(call: Call, { arg }: ToolDependency, candidates: readonly Call[]): Ending {
  const shown = candidates.slice(-MAX_LISTED);
  const texts = shown.map((one) => JSON.stringify(argumentsOf(one)));
  const listed = shown.map(
    ({ handle, ending }, at) =>
      `${handle} ${excerptOf(texts[at]!, texts)}${ending!.error ? ' (failed)' : ''}`,
  );
  if (candidates.length > MAX_LISTED) listed.push('and more');
  return failure(
    'dependency_ambiguous',
    `${call.tool.name} could use several results: ${listed.join(', ')}. Call it again, and give one as ${arg}.`,
    true,
  );
}

function argumentsOf({ planned, sources = [] }: Call): object {
  const given = sources.map(([arg, source]) => [arg, argumentsOf(source)]);
  return { ...(planned.args?.json as object), ...Object.fromEntries(given) };
}

/** A long text is shown only around the places where it parts from the others. */
function excerptOf(text: string, all: readonly string[]): string {
  if (text.length <= MAX_SHOWN) return text;
  const starts = all.flatMap((other) => {
    let shared = 0;
    while (shared < text.length && text[shared] === other[shared]) shared++;
    return other === text ? [] : Math.max(0, shared - 20);
  });
  let excerpt = '';
  let end = 0;
  for (const start of starts.sort((a, b) => a - b)) {
    if (start + 40 <= end) continue;
    excerpt +=
      (start && !excerpt ? '…' : '') + clip(text.slice(start).replace(/^[\udc00-\udfff]/, ''), MAX_SHOWN);
    end = start + MAX_SHOWN;
  }
  return clip(excerpt || text, 5 * MAX_SHOWN);
}
