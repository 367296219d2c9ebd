import {
  type CallStatus,
  captureScope,
  type Scope,
  type Session,
  type SessionOptions,
} from '../../run/index.js';
import { type FrameworkCall, handleOf, replayHistory, type SeenCall, type SeenTurn } from './history.js';
import { cancelAbandoned, STEP_PREFIX } from './paused-calls.js';
import { dependsOn, type Host, withOwnKeys } from './tool-set.js';

/** How long calls wait for a sibling that they need, and that the framework has not started. */
const PATIENCE_MS = 250;

interface CallSettings {
  readonly mustApprove?: boolean;
  /** Given only for a call that the run has already. */
  status?: CallStatus;
}

export type Arrival<Call> = Call & CallSettings & { readonly scope: Scope };

/**
 * The calls of one model response, as the one turn of a run of their own. Frameworks start them one by one, a
 * moment apart, so this brings them together again. Nothing of a step is shared with another request.
 */
export abstract class Step<Call extends FrameworkCall = FrameworkCall> {
  readonly host: Host;
  /** The calls that the framework has announced and not yet started. Absent if it announces none. */
  coming: FrameworkCall[] | undefined;
  /** The successes on record that a consumer may be given. */
  protected readonly results: SeenCall[] = [];
  #batch: { calls: Arrival<Call>[]; close: () => void; done: Promise<void> } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(host: Host) {
    this.host = host;
  }

  abstract get session(): Promise<Session>;

  /** Resolves when the call has ended, or nothing that it waits for can go on. */
  protected async run(call: Call, settings: CallSettings = {}): Promise<CallStatus> {
    const arrival: Arrival<Call> = { ...call, ...settings, scope: captureScope() };
    this.coming = this.coming?.filter(({ id }) => id !== call.id);
    const session = await this.session;
    if (!this.#batch) {
      const calls: Arrival<Call>[] = [];
      let close!: () => void;
      const done = new Promise<void>((resolve) => (close = resolve)).then(() => this.#start(session, calls));
      this.#batch = { calls, close, done };
    }
    const { calls, close, done } = this.#batch;
    calls.push(arrival);
    const delay = this.lacksSibling(session, calls) ? PATIENCE_MS : 0;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(close, delay);
    await done;
    return arrival.status!;
  }

  /** Whether a call that has been announced, and not started, is one that `tool` waits for. */
  awaits(tool: string): boolean {
    return !!this.coming?.some((other) => dependsOn(this.host, tool, other.tool));
  }

  protected async open(history: readonly SeenTurn[], pauses: SessionOptions['pauses']): Promise<Session> {
    const { core, options } = this.host;
    const session = core.open(
      { ...options, pauses, threadGives: 'nothing', storeOnPause: true },
      STEP_PREFIX,
    );
    for (const result of await replayHistory(this.host, session, history)) this.results.push(result);
    return session;
  }

  protected lacksSibling(session: Session, calls: readonly Call[]): boolean {
    const { graph } = this.host.core;
    if (this.coming) return calls.some(({ tool }) => this.awaits(tool));
    const isThere = (tool: string): boolean =>
      calls.some((call) => call.tool === tool) || session.callsOf(tool).length > 0;
    const needs = calls.flatMap(({ tool }) => graph.node(tool).needs);
    return needs.some(({ kind, tool }) => !isThere(tool) && !(kind === 'tool' && graph.mayAdd(tool)));
  }

  /** Deals with the calls that have paused, in the framework's way. */
  protected abstract settle(session: Session, calls: readonly Arrival<Call>[]): Promise<void>;

  async #start(session: Session, calls: Arrival<Call>[]): Promise<void> {
    this.#batch = undefined;
    const fresh = calls.filter(({ status }) => !status);
    await this.#turn(session, fresh);
    // Valid calls that reach this limit before they start could not pause, because the store is full.
    const crowded = fresh.filter(
      ({ status }) => status!.args && !status!.hasStarted && status!.ending?.error?.code === 'limit_exceeded',
    );
    if (crowded[0]) await cancelAbandoned(this.host, 0.1).then(() => this.#turn(session, crowded));
    await this.settle(session, calls);
  }

  async #turn(session: Session, calls: Arrival<Call>[]): Promise<void> {
    if (calls.length === 0) return;
    const handles = await Promise.all(calls.map(handleOf));
    const requests = calls.map(({ id, tool, args, scope, mustApprove, ...call }, at) => {
      const { locals } = 'locals' in call ? call : this.host.options;
      return {
        id,
        tool,
        args: withOwnKeys(this.host, { tool, args }).args,
        scope,
        handle: handles[at],
        terms: { locals, mustApprove },
      };
    });
    const onPlanned = (status: CallStatus, at: number): unknown => (calls[at]!.status = status);
    await session.turn(requests, {
      signal: signalOf(this.host, calls),
      joins: session.calls.length > 0,
      onPlanned,
    });
  }
}

export function signalOf({ options }: Host, calls: readonly FrameworkCall[]): AbortSignal {
  return AbortSignal.any([...new Set([options, ...calls].flatMap(({ signal }) => signal ?? []))]);
}
