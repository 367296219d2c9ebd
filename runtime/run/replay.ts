// Where a protocol has no lasting invocation, each step is a run of its own. It is first told of the earlier calls
// that its request can show, and then decides as if it had made them itself.

import { type Ending, failure } from '../call/job.js';
import type { Sealed } from '../secrets/sealed.js';
import { type CallStatus, INNER } from './call-status.js';
import type { Call } from './journal.js';
import { unmetBoundaries } from './ordering.js';
import type { Source } from './records.js';
import { boundaryOf, type Scheduler } from './scheduler.js';
import type { Session } from './session.js';
import type { ToolGraph } from './tool-graph.js';
import { isScript } from './untrusted.js';

const KEPT_VERSION = 1;

/** A call that has ended, as redacted JSON for a store. A released version never changes meaning. */
export interface KeptCall {
  readonly version: number;
  readonly hash: string;
  readonly args?: Sealed;
  readonly ending: Ending;
  readonly started?: true;
  /** The handles of the results that it was given. */
  readonly used: readonly string[];
}

export interface PastCall {
  readonly tool: string;
  readonly handle?: string;
  /** Without it, or if the tool has changed since, the call gave nothing that a consumer may have. */
  readonly kept?: KeptCall;
}

export interface PastTurn {
  readonly calls: readonly PastCall[];
  /** A user's message came before it, so the turns before that feed only conversation scope and references. */
  readonly followsUser?: boolean;
}

/** Whether a call of the tool can show a model text from strangers. Replay every such call of a history. */
export function mayBeUntrusted(graph: ToolGraph, name: string): boolean {
  const upstream = new Set(isScript(graph, name) ? graph.names() : [name]);
  for (const tool of upstream) for (const edge of graph.node(tool).needs) upstream.add(edge.tool);
  return [...upstream].some((tool) => graph.entry(tool)?.untrusted);
}

/** Nothing while the call waits or runs. */
export function keptOf(session: Session, status: CallStatus): KeptCall | undefined {
  const { calls } = session[INNER].journal;
  const { hash, args, ending } = status;
  const { started, sources = [] } = status[INNER];
  const used = sources.flatMap(([, index]) => calls[index]?.planned.handle ?? []);
  const kept = { version: KEPT_VERSION, hash, args, ending, started, used };
  return ending && hash ? (JSON.parse(JSON.stringify(kept)) as KeptCall) : undefined;
}

/** Use it on a new session, before its first turn. It runs nothing and emits nothing. */
export function replay(session: Session, turns: readonly PastTurn[]): void {
  const { scheduler } = session[INNER];
  const { journal, graph } = scheduler;
  const byHandle = new Map<string, Call>();
  for (const { calls, followsUser } of turns) {
    if (followsUser) scheduler.append({ type: 'invocation' });
    const turn = journal.turns.length;
    const planned = calls.map(({ tool, handle, kept: given }) => {
      const kept =
        given?.version === KEPT_VERSION && given.hash === graph.entry(tool)?.hash ? given : undefined;
      scheduler.append({
        type: 'planned',
        turn,
        tool,
        handle,
        hash: kept?.hash,
        args: kept?.args,
        replayed: true,
      });
      const call = journal.calls.at(-1)!;
      byHandle.set(call.handle, call);
      return { call, kept };
    });
    for (const { call, kept } of planned) {
      const used = kept?.used.flatMap((handle) => byHandle.get(handle) ?? []) ?? [];
      end(scheduler, call, kept, used);
    }
    // With every call ended, all that is left to decide is which boundaries their results have.
    for (let step = scheduler.next(); step?.type === 'record'; step = scheduler.next())
      for (const boundary of step.boundaries ?? []) scheduler.append(boundary);
  }
}

function end(scheduler: Scheduler, call: Call, kept: KeptCall | undefined, used: readonly Call[]): void {
  const { journal, graph } = scheduler;
  const { name } = call.tool;
  // Without a record, what the call showed the model is unknown. So it counts as untrusted if the tool's results can
  // be.
  const untrusted = mayBeUntrusted(graph, name) ? [name] : undefined;
  const ending = kept?.ending ?? {
    ...failure('dependency_missing', 'It is not on record.', true),
    untrusted,
  };
  if (kept?.started) {
    const sources = used.map(({ index, tool }): Source => ['', index, tool.name]);
    scheduler.append({ type: 'bound', call: call.index, sources });
    scheduler.append({ type: 'started', call: call.index });
  } else if (ending.error?.code === 'reevaluate_required') {
    for (const edge of unmetBoundaries(call, graph.node(call.tool.name).triggers, journal))
      scheduler.append(boundaryOf(edge));
  }
  scheduler.append({ type: 'ended', call: call.index, ending });
}
