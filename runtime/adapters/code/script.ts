// A script is the planner of an inner run. Nothing of the sandbox is stored: to go on after a pause or a crash, the
// script runs again from its start, and the journal answers the calls that it has made before.

import { createHash } from 'node:crypto';
import { type CallError, callError } from '../../errors.js';
import {
  answersFor,
  bequeath,
  type CallStatus,
  type Delegated,
  expose,
  labelOfWork,
  type OfferCall,
  openScript,
  type PlannedCall,
  type Session,
} from '../../run/index.js';
import { isForScripts } from './direct.js';
import { errorOf, replyOf, report, valueOf } from './results.js';
import { type Exit, execute, type Limits } from './sandbox.js';

/** Of the notes, and of the way in which the guest gathers calls. */
const VERSION = 1;

/** A script whose turn takes longer gives its worker to others, and is replayed afterwards. */
const PATIENCE_MS = 5000;

type Start = { readonly version: number; readonly seed: number; readonly now: number };
type Request = readonly [tool: string, args: string];

export function runScript(call: OfferCall, limits: Limits): Promise<Delegated> {
  const session = openScript(call);
  return session.hold(() => new Script(call, session, limits).advance());
}

class Script {
  readonly #call: OfferCall;
  readonly #session: Session;
  readonly #limits: Limits;
  /** The script's own calls, in the order in which it made them. */
  readonly #made: CallStatus[];
  /** How many of them the present execution has asked for. */
  #position = 0;
  #turn: Promise<unknown> | undefined;
  #error: CallError | undefined;

  constructor(call: OfferCall, session: Session, limits: Limits) {
    this.#call = call;
    this.#session = session;
    this.#limits = limits;
    this.#made = session.calls.filter(({ isAdded }) => !isAdded);
  }

  async advance(): Promise<Delegated> {
    const session = this.#session;
    const { job, signal, untrusted, refusal } = this.#call.delegation;
    const start = this.#start();
    expose(session, untrusted);
    await this.#resume();

    let exit: Exit = { stopped: true };
    const guide = { start, turn: (request: unknown) => this.#answer(request) };
    if (refusal?.code === 'aborted') this.#error = refusal;
    while (exit.stopped && !this.#error && !signal.aborted && !session.open[0]) {
      this.#position = 0;
      exit = await execute((job.args.json as { code: string }).code, guide, this.#limits, signal);
      await this.#turn;
    }

    if (session.open[0] && !signal.aborted) {
      const { interrupts } = session;
      const doubt = session.open.find(({ isInDoubt }) => isInDoubt);
      // Where a protocol has no lasting invocation, nobody could settle a call in doubt.
      if (interrupts[0] || !doubt || !session.header.standsAlone) return { interrupts };
      this.#error = doubt.ending!.error;
    }
    if (!exit.error && !exit.limit && this.#position < this.#made.length) this.#error ??= DIVERGED;
    bequeath(this.#call, session);
    const { vault } = session;
    const error = this.#error ?? errorOf(exit, this.#made, this.#limits);
    const labels = await labelOfWork(session);
    if (!error) return { value: vault.seal(valueOf(exit, session)), untrusted: labels };
    return { error: report(error, exit, session), untrusted: labels };
  }

  #start(): object {
    const session = this.#session;
    const fresh = { version: VERSION, seed: Math.floor(Math.random() * 2 ** 31), now: Date.now() };
    if (!session.noted('script')) session.note('script', fresh);
    const start = session.noted('script') as Start;
    if (start.version > VERSION)
      throw new Error('This script was stored by a newer Toolwright. Upgrade the toolwright package.');
    return { ...start, prefix: this.#prefix, maxCalls: this.#limits.maxCalls };
  }

  /** Tells the handles of this script's results from those of its invocation's other calls. */
  get #prefix(): string {
    return `s${this.#call.delegation.call}.`;
  }

  /** Takes the open calls as far as they can go, before any worker is needed. */
  async #resume(): Promise<void> {
    const session = this.#session;
    const { answers, refusal, signal } = this.#call.delegation;
    if (!session.open[0]) return;
    if (refusal?.code === 'aborted') await session.resume(undefined, AbortSignal.abort());
    else if (!refusal) await session.resume(answersFor(session, answers), signal);
    else
      for (const call of session.open.filter((one) => one.interrupts[0])) await session.refuse(call, refusal);
  }

  async #answer(text: unknown): Promise<object | undefined> {
    const session = this.#session;
    const requests = requestsOf(text);
    const from = this.#position;
    const to = (this.#position += requests.length);
    const digest = createHash('sha256').update(String(text)).digest('base64url').slice(0, 16);
    const isNew = from === this.#made.length;
    if (!requests[0]) this.#error = callError('tool_failed', 'Call tools only through `tools`.', true);
    else if (to > this.#limits.maxCalls) this.#error = errorOf({ limit: 'maxCalls' }, [], this.#limits);
    else if (!isNew && session.noted(`turn:${from}`) !== digest) this.#error = DIVERGED;
    if (this.#error) return undefined;

    if (isNew) session.note(`turn:${from}`, digest);
    // A crash may have left only the first calls of a turn on record.
    const fresh = requests.slice(this.#made.length - from);
    if (fresh[0] && !(await this.#run(fresh, !isNew))) return undefined;
    if (fresh[0] && session.open[0]) return undefined;
    if (!session.noted(`now:${from}`)) session.note(`now:${from}`, Date.now());
    return { now: session.noted(`now:${from}`), results: this.#made.slice(from, to).map(replyOf) };
  }

  /** Resolves to whether the turn came to rest soon enough for the script to have waited. */
  #run(requests: readonly Request[], joins: boolean): Promise<boolean> {
    const { signal } = this.#call.delegation;
    const planned = requests.map((request, at) => this.#plan(request, this.#made.length + at + 1));
    const onPlanned = (call: CallStatus): unknown => this.#made.push(call);
    const turn = (this.#turn = this.#session.turn(planned, { signal, joins, onPlanned }));
    return new Promise((resolve, reject) => {
      const timer = setTimeout(resolve, PATIENCE_MS, false);
      void turn.then(() => resolve(true), reject).finally(() => clearTimeout(timer));
    });
  }

  #plan([tool, args]: Request, number: number): PlannedCall {
    const { core, delegation } = this.#call;
    const refusal = isForScripts(core)({ name: tool })
      ? undefined
      : callError(
          'permission_denied',
          `A script cannot call ${tool}. Call it directly, outside any script.`,
          true,
        );
    const handle = core.graph.entry(tool) && `${tool}#${this.#prefix}${number}`;
    return { id: `${delegation.job.callId}/${number}`, tool, args, handle, refusal };
  }
}

const DIVERGED = callError(
  'tool_failed',
  'The script was resumed and did not make the calls that it had made before, so it was stopped.',
  true,
);

/** Empty unless it is what the guest sends. */
function requestsOf(text: unknown): Request[] {
  const isRequest = (one: unknown): one is Request =>
    Array.isArray(one) && typeof one[0] === 'string' && typeof one[1] === 'string';
  try {
    const list: unknown = JSON.parse(text as string);
    return Array.isArray(list) && list.every(isRequest) ? list : [];
  } catch {
    return [];
  }
}
