// A request brings its own history, which a client may have edited or forged. So the toolbox keeps each result
// under a digest of the call and of what the model was shown, and a history can only point to such records.

import { callError } from '../../errors.js';
import {
  type CallStatus,
  type KeptCall,
  keptOf,
  mayBeUntrusted,
  type PastCall,
  render,
  type Rendered,
  replay,
  RESULT_HANDLE,
  type Session,
  withHandle,
} from '../../run/index.js';
import { canonical } from '../../schema/canonical.js';
import { isObject } from '../../schema/kinds.js';
import type { Json } from '../../schema/schema.js';
import { type Host, ownName } from './tool-set.js';

/** How long a result stays on record, and a paused call waits. */
export const LIFETIME_MS = 30 * 24 * 3600_000;

export interface FrameworkCall {
  readonly id?: string;
  readonly tool: string;
  readonly args: unknown;
  readonly signal?: AbortSignal;
  /** Where a framework's context may differ from call to call. */
  readonly locals?: unknown;
  /** The user's last message, where a client's history is all that leads back to a paused call. */
  readonly prompt?: string;
}

/** A framework's history, flattened. */
export type HistoryItem = 'user' | FrameworkCall | { readonly id: string; readonly shown: unknown };

/** A call of the history, by the digests of the call and of its result. */
export type SeenCall = { readonly tool: string; readonly call?: string; readonly result?: string };
export type SeenTurn = { readonly calls: SeenCall[]; readonly followsUser?: boolean };

export type Ended = Rendered & { readonly seen: SeenCall };

/** The field that marks a result of which the model is shown only a part. */
export const RESULT_REF = 'result_ref';

export async function digest(...values: unknown[]): Promise<string> {
  const hash = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(canonical(values)));
  return Array.from(new Uint8Array(hash, 0, 16), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** It follows from the call alone, so it is the same wherever a history is converted. */
export async function handleOf({ id, tool, args }: FrameworkCall): Promise<string> {
  return handleFor(tool, await digest(id, tool, args));
}

/** The calls that have a result, turn by turn. Only those that `isWanted` can be found on record. */
export function readHistory(
  host: Host,
  items: readonly HistoryItem[],
  isWanted: (tool: string) => boolean,
): Promise<SeenTurn[]> {
  const turns: { calls: (FrameworkCall & { shown?: unknown })[]; followsUser?: boolean }[] = [];
  items.forEach((item, at) => {
    const before = items[at - 1] ?? 'user';
    if (item === 'user') turns.push({ calls: [], followsUser: true });
    else if ('shown' in item) {
      const call = turns.at(-1)?.calls.find((one) => one.id === item.id && !('shown' in one));
      if (call) call.shown = item.shown;
    } else {
      if (before === 'user' || 'shown' in before) turns.push({ calls: [] });
      turns.at(-1)!.calls.push({ ...item, tool: ownName(host, item.tool) });
    }
  });
  const seen = async (call: FrameworkCall & { shown?: unknown }): Promise<SeenCall> =>
    isWanted(call.tool) ? seenOf(call, call.shown) : { tool: call.tool };
  return Promise.all(
    turns.map(async (turn) => ({
      ...turn,
      calls: await Promise.all(turn.calls.filter((call) => 'shown' in call).map(seen)),
    })),
  );
}

/** Tells a new session of the history. Resolves to the successes that are on record. */
export async function replayHistory(
  host: Host,
  session: Session,
  turns: readonly SeenTurn[],
): Promise<SeenCall[]> {
  const calls = turns.flatMap((turn) => turn.calls).filter(({ tool, call }) => call && isKept(host, tool));
  const keys = calls.flatMap(({ call, result }) => [keyOf(host, result), keyOf(host, call)]);
  const found = keys[0] ? ((await host.core.store.get(keys)) as (KeptCall | undefined)[]) : [];
  const kept = new Map(calls.map((call, at) => [call, found[2 * at] ?? found[2 * at + 1]]));
  const pastOf = (seen: SeenCall): PastCall => ({
    tool: seen.tool,
    handle: seen.call && handleFor(seen.tool, seen.call),
    kept: kept.get(seen),
  });
  replay(
    session,
    turns.map((turn) => ({ ...turn, calls: turn.calls.map(pastOf) })),
  );
  return calls.filter((_, at) => found[2 * at]);
}

/** Whether a later step must know what a call of the tool gave. */
export function isKept({ core: { graph } }: Host, tool: string): boolean {
  return graph.isWired(tool) || mayBeUntrusted(graph, tool);
}

/** Renders an ended call, and puts it on record. */
export async function conclude(
  host: Host,
  session: Session,
  status: CallStatus,
  call: FrameworkCall,
): Promise<Ended> {
  const { tool, graph } = status;
  const rendered = render(status);
  const { error, output, media } = rendered;
  let { value } = rendered;
  // Two users' results may look the same where a part is hidden, so those get a mark that nobody can guess.
  const isPartial =
    graph.node(tool).isNeeded && status.ending?.output && canonical(value) !== canonical(output);
  if (!error && (media[0] || (isPartial && !status.ending!.isPlan))) {
    const fields = isObject(value) && !(RESULT_REF in value) ? value : { result: value };
    value = { ...fields, [RESULT_REF]: await digest(session.id, status.index) } as Json;
  }
  if (!isKept(host, tool)) return { ...rendered, value, seen: { tool } };

  const seen = await seenOf(call, value);
  // Chat servers mask the text of errors, so a failure is keyed by its call alone. Any history with that call can then
  // find the record, which therefore leaves out the text.
  const untrusted = mayBeUntrusted(graph, tool) ? { untrusted: [tool] } : {};
  const failure = error && {
    ending: {
      status: 'error',
      error: callError(error.code, 'see its result', error.retryable),
      ...untrusted,
    },
  };
  await keep(host, keyOf(host, error ? seen.call : seen.result), {
    ...keptOf(session, status),
    ...failure,
  } as Json);
  return { ...rendered, value, seen };
}

/** The call has run, so its model must hear of that even if the store refuses. It is then just not on record. */
export function keep({ core, options }: Host, key: string, value: Json): Promise<void> {
  return core.store
    .put(key, value, new Date(Date.now() + LIFETIME_MS), options.threadId)
    .catch(() => undefined);
}

/** A history may show a result as JSON or as text, and with its handle or without. */
async function seenOf({ id, tool, args }: FrameworkCall, shown: unknown): Promise<SeenCall> {
  const call = await digest(id, tool, args);
  let value = parsed(shown);
  const hasHandle = isObject(value) && String(value[RESULT_HANDLE]).startsWith(`${tool}#`);
  if (hasHandle) value = { ...(value as object), [RESULT_HANDLE]: undefined };
  const { result, ...fields } = withHandle(JSON.parse(JSON.stringify(value ?? null)) as Json, '') as Record<
    string,
    Json
  >;
  return { tool, call, result: await digest(call, fields, parsed(result)) };
}

export function parsed(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function handleFor(tool: string, call: string): string {
  return `${tool}#h${call.slice(0, 8)}`;
}

function keyOf({ options }: Host, seen: string | undefined): string {
  return `framework-result:${JSON.stringify([seen, !!options.dryRun, options.threadId])}`;
}
