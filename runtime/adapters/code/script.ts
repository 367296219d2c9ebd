// A script is the planner of an inner run. Nothing of the sandbox is stored: to go on after a pause or a crash, the
// script runs again from its start, and the journal answers the calls that it has made before.

import { createHash } from 'node:crypto';
import { type CallError, callError } from '../../errors.js';
import type { Interrupt } from '../../host.js';
import {
  answersFor,
  bequeath,
  type CallStatus,
  type Delegated,
  expose,
  isWrite,
  labelOfWork,
  type OfferCall,
  openScript,
  type PlannedCall,
  refuse,
  type Session,
  WriteNotes,
} from '../../run/index.js';
import { attempt } from '../../schema/kinds.js';
import { isForScripts } from './declarations.js';
import { approvalsAmong, askAhead, isPlain, spendAnswers, takeAnswers } from './foresight.js';
import type { Request } from './guest.js';
import { errorOf, replyOf, report, valueOf } from './results.js';
import { type Exit, execute, type Guide, type Limits } from './sandbox.js';
import { needsLocale } from './source.js';

/** The version of a script's notes, and of the way in which the guest gathers calls into turns. */
const VERSION = 1;

type Start = { readonly version: number; readonly seed: number; readonly now: number };

export function runScript(call: OfferCall, limits: Limits): Promise<Delegated> {
  let notes: WriteNotes | undefined;
  const session = openScript(call, (event) => notes?.hear(event));
  return session.hold(() => {
    notes = new WriteNotes(call.session, call.delegation, session);
    return new Script(call, session, limits, notes).advance();
  });
}

class Script {
  readonly #call: OfferCall;
  readonly #session: Session;
  readonly #limits: Limits;
  /** The script's own calls, in the order in which it made them. */
  readonly #made: CallStatus[];
  /** How many of them the present execution has asked for. */
  #position = 0;
  readonly #notes: WriteNotes;
  #turn: Promise<unknown> | undefined;
  #error: CallError | undefined;
  /** The script has come to a turn that may not begin before the framework executes it. */
  #isHeld = false;

  constructor(call: OfferCall, session: Session, limits: Limits, notes: WriteNotes) {
    this.#notes = notes;
    this.#call = call;
    this.#session = session;
    this.#limits = limits;
    this.#made = session.calls.filter(({ isAdded }) => !isAdded);
  }

  async advance(): Promise<Delegated> {
    const session = this.#session;
    const { job, signal, untrusted, refusal } = this.#call.delegation;
    const { code } = job.args.json as { code: string };
    // A script that an earlier version began may have written already, so it goes on.
    if (!session.noted('script') && needsLocale(code)) this.#error = NO_LOCALES;
    const start = this.#start();
    expose(session, untrusted);
    const unanswered = takeAnswers(session, this.#call.delegation.answers);
    if (unanswered[0] && !refusal) return { interrupts: unanswered };
    // Any other refusal ends only the calls that wait, and the script goes on with their errors.
    if (unanswered[0] || refusal?.code === 'aborted') this.#error = refusal;
    await this.#noting(() => this.#resume());

    let exit: Exit = { stopped: true };
    const guide: Guide = {
      start,
      turn: (...turn) => this.#answer(...turn),
      spareBytes: this.#limits.memoryBytes >> 3,
    };
    while (exit.stopped && !this.#error && !signal.aborted && !session.open[0] && !this.#isHeld) {
      this.#position = 0;
      exit = await execute(code, guide, this.#limits, signal);
      await this.#turn;
    }

    if ((session.open[0] || this.#isHeld) && !signal.aborted) {
      const rehearses = session.terms.hold?.isOn && !session.interrupts[0];
      const interrupts = rehearses ? await this.#rehearse(code, guide) : session.interrupts;
      const doubt = session.open.find(({ isInDoubt }) => isInDoubt);
      // Where a protocol has no lasting invocation, nobody could settle a call in doubt.
      if (interrupts[0] || !doubt || !session.header.standsAlone) return { interrupts };
      this.#error = doubt.ending!.error;
    }
    if (!exit.error && !exit.limit && this.#position < this.#made.length) this.#error ??= DIVERGED;
    bequeath(this.#call, session);
    if (!signal.aborted) this.#notes.close();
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
    if (this.#error) await session.resume(undefined, AbortSignal.abort());
    else if (!refusal) await session.resume(answersFor(session, answers), signal);
    else
      for (const call of session.open.filter((one) => one.interrupts[0]))
        await refuse(session, call, refusal);
  }

  /** Runs the script without making any further call, up to the first turn that would need approval. */
  async #rehearse(code: string, guide: Guide): Promise<Interrupt[]> {
    const session = this.#session;
    let approvals: Interrupt[] = [];
    let position = 0;
    const turn = async (text: unknown): Promise<object | undefined> => {
      const requests = requestsOf(text);
      const from = position;
      position += requests.length;
      if (from >= this.#made.length) approvals = approvalsAmong(requests, this.#call, session);
      if (approvals[0] || !requests[0]) return undefined;
      const results = requests.map((_request, at) => {
        const call = this.#made[from + at];
        return call?.ending ? replyOf(call) : { isUnknown: true };
      });
      return { now: session.noted(`now:${from}`) ?? Date.now(), results };
    };
    await execute(code, { ...guide, turn }, this.#limits, this.#call.delegation.signal);
    askAhead(session, approvals);
    return approvals;
  }

  /** Does work that may write, and keeps the caller's notes of the writes up to date before and after it. */
  async #noting(work: () => Promise<unknown>): Promise<void> {
    const session = this.#session;
    const { signal } = this.#call.delegation;
    this.#notes.update();
    await work();
    const answers = signal.aborted ? undefined : spendAnswers(session);
    if (answers) await session.resume(answers, signal);
    this.#notes.update();
  }

  async #answer(text: unknown, isWanted: Promise<void>): Promise<object | undefined> {
    const session = this.#session;
    const requests = requestsOf(text);
    const from = this.#position;
    const to = (this.#position += requests.length);
    // A digest of a private value would let a reader of the store test guesses. Earlier versions did not redact it.
    const digest = digestOf(session.vault.redactText(String(text)));
    const isNoted = (noted: unknown): boolean => noted === digest || noted === digestOf(String(text));
    const isNew = from === this.#made.length;
    if (!requests[0]) this.#error = callError('tool_failed', 'Call tools only through `tools`.', true);
    else if (to > this.#limits.maxCalls) this.#error = errorOf({ limit: 'maxCalls' }, [], this.#limits);
    else if (!isNew && !isNoted(session.noted(`turn:${from}`))) this.#error = DIVERGED;
    else this.#isHeld = !!session.terms.hold?.isOn && !requests.every(([tool]) => this.#stopsAtHold(tool));
    if (this.#error || this.#isHeld) return undefined;

    if (isNew) session.note(`turn:${from}`, digest);
    // A crash may have left only the first calls of a turn on record.
    const fresh = requests.slice(this.#made.length - from);
    if (fresh[0] && !(await Promise.race([this.#run(fresh, !isNew), isWanted]))) return undefined;
    if (fresh[0] && session.open[0]) return undefined;
    if (!session.noted(`now:${from}`)) session.note(`now:${from}`, Date.now());
    return { now: session.noted(`now:${from}`), results: this.#made.slice(from, to).map(replyOf) };
  }

  /**
   * Whether a call of the tool may begin while the script is held for a framework's approval. A hold stops a plain write
   * before its body, but would let a read, a plan or an agent run.
   */
  #stopsAtHold(tool: string): boolean {
    const { graph, registry } = this.#call.core;
    const { entry, origin } = registry.links.byName.get(tool) ?? {};
    return !!origin?.body && isWrite({ graph, tool }) && isPlain(entry!);
  }

  async #run(requests: readonly Request[], joins: boolean): Promise<true> {
    const session = this.#session;
    const { signal } = this.#call.delegation;
    const planned = requests.map((request, at) => this.#plan(request, this.#made.length + at + 1));
    const onPlanned = (call: CallStatus, at: number): void => {
      this.#made.push(call);
      if (at === planned.length - 1) this.#notes.update();
    };
    await (this.#turn = this.#noting(async () => {
      // The caller's model may be shown the arguments of these writes, and they may hold what the script has read.
      const writes = planned.some(({ tool }) => isWrite({ graph: this.#call.core.graph, tool }));
      if (writes) expose(this.#call.session, await labelOfWork(session));
      await session.turn(planned, { signal, joins, onPlanned });
    }));
    return true;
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

const NO_LOCALES = callError(
  'tool_failed',
  'A script has no locales, so toLocaleString and localeCompare take no locale or options. Format with toFixed() or toISOString(), and compare with < and >.',
  true,
);

const DIVERGED = callError(
  'tool_failed',
  'The script was resumed and did not make the calls that it had made before, so it was stopped.',
  true,
);

/** Reads the calls that the sandbox sent. Text in any other shape gives none. */
function requestsOf(text: unknown): Request[] {
  const isRequest = (one: unknown): one is Request =>
    Array.isArray(one) && typeof one[0] === 'string' && typeof one[1] === 'string';
  const list: unknown = attempt(() => JSON.parse(text as string));
  return Array.isArray(list) && list.every(isRequest) ? list : [];
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 16);
}
