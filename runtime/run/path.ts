// A call whose dependencies are met, on its way past everything that guards its body: grants, agents, freshness,
// references, questions and approval.

import { checkGrants } from '../call/admit.js';
import { emit } from '../call/events.js';
import { type Ending, type Job, needsAgent, type Question } from '../call/job.js';
import type { Answers, Interrupt } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import type { Fields } from '../schema/kinds.js';
import type { Sealed } from '../secrets/sealed.js';
import { identityOf } from '../secrets/sealing.js';
import { isReadOnly, mayWrite } from '../tool/registered-tool.js';
import { approvalOf, authorsRule, declined, denialOf, mayNeedApproval, untrustedRule } from './approval.js';
import { hasSameSafeguards, outgrown, versionOf } from './deploys.js';
import { edges } from './edges.js';
import type { Call } from './journal.js';
import type { Lock } from './locks.js';
import { Questions } from './questions.js';
import type { Mark } from './records.js';
import type { EdgeRun, Run } from './run.js';
import { type Delegation, PAUSED, type Terms } from './terms.js';
import { shownBefore } from './untrusted.js';

/** Each guard skips what the journal already has, so after a pause or a restart the call simply passes it again. */
export class CallPath {
  readonly #run: Run;
  readonly #call: Call;
  #abort = new AbortController();
  #questions: Questions | undefined;
  #exposed: Promise<string[]> | undefined;
  #lock: Lock | undefined;
  /** The answers or the refusal that woke this call, which its agent or script has yet to be given. */
  news: Pick<Delegation, 'answers' | 'refusal'> | undefined;
  #giveSlot: (() => void) | undefined;
  /** Whether this process has entered the call's body. */
  hasEntered = false;
  /** The call's first start is being stored, so nothing has run yet. */
  isStarting = false;

  constructor(run: Run, call: Call) {
    this.#run = run;
    this.#call = call;
  }

  get interrupts(): Interrupt[] {
    const relayed = (this.#call.relayed ?? []).map((interrupt) => ({ ...interrupt }));
    return [...relayed, ...this.asking.open.map((question) => this.asking.show(question))];
  }

  /** Whether this open call is a write that has started. It may have acted, so it must not run again. */
  get mayHaveActed(): boolean {
    const { started, mayRepeat, tool } = this.#call;
    const { executor, scheduler } = this.#run;
    if (!started || mayRepeat || scheduler.journal.header.dryRun) return false;
    return mayWrite(this.entry) && executor.hasBody(tool.name);
  }

  /** The tool as it is deployed now. */
  get entry(): ManifestTool {
    return this.#run.scheduler.graph.entry(this.#call.tool.name)!;
  }

  get job(): Job {
    const { journal } = this.#run.scheduler;
    const { id, index, tool, planned } = this.#call;
    const injected = edges?.injectedInto(this.#call, this.asking) ?? [];
    const { threadId, dryRun, key = this.#run.id } = journal.header;
    const idempotencyKey = `${key}.${index}`;
    return { tool: tool.name, callId: id, idempotencyKey, threadId, dryRun, args: planned.args!, injected };
  }

  /** Whether the call's arguments are valid as they are for the tool as it is deployed now. */
  stillFits({ locals }: Terms): boolean {
    const { tool, hash, args } = this.#call.planned;
    return hash === this.entry.hash || this.#run.executor.stillFits(tool, args!, locals);
  }

  receive(answers: Answers, terms: Terms): void {
    this.asking.receive(answers, terms);
    if (this.#call.relayed?.[0]) this.news = { answers };
  }

  abort(reason: unknown): void {
    const abort = this.#abort;
    // A retry of a write that was left in doubt starts with a signal of its own.
    this.#abort = new AbortController();
    abort.abort(reason);
    this.#giveSlot?.();
    this.unlock();
  }

  /** Lets the next write check its readings. */
  unlock(): void {
    void this.#lock?.release();
    this.#lock = undefined;
  }

  async advance(terms: Terms): Promise<Ending | typeof PAUSED> {
    const call = this.#call;
    if (call.ending || this.mayHaveActed) return PAUSED;
    const entry = this.entry;
    const held = call.planned.hash !== entry?.hash && (denialOf(call) ?? this.#afterDeploy(terms));
    if (held) return held;
    const error = checkGrants(entry, this.#run.journal.header.grants & terms.grants);
    if (error) return { status: 'error', error };
    let checked: Pick<Call, 'sources' | 'planned'> | undefined;
    let stop =
      entry.dependencies[0] &&
      (await edges?.consultAgents(this.#run, call, (arg) => this.#delegate(terms, arg)));

    // While a person thinks, other writes go ahead. So after each answer the guards are passed once more.
    while (
      !stop &&
      (entry.dependencies[0] || entry.preconditions || call.questions || mayNeedApproval(entry, true))
    ) {
      let next: Question[] | Ending | typeof PAUSED | undefined = denialOf(call)
        ? undefined
        : await this.#refresh();
      if (
        !next &&
        entry.dependencies[0] &&
        (checked?.sources !== call.sources || checked?.planned !== call.planned)
      ) {
        checked = { ...call };
        next =
          (await this.#run.executor.check(this.job)) ??
          (await edges?.checkReferences(this.#run as EdgeRun, call));
      }
      if (entry.preconditions) next ??= await this.#checkPreconditions(terms);
      next ??= this.#openInputs() ?? (await this.#approve(terms));
      if (!next) break;
      // A person's decline is reported in place of whatever else is wrong with the call.
      next = denialOf(call) ?? next;
      if (!Array.isArray(next)) return next;
      this.unlock();
      stop = call.ending ? PAUSED : await this.asking.ask(next, terms);
    }
    if (stop) return stop;
    const { hold } = terms;
    if (
      hold?.isOn &&
      this.#run.executor.hasBody(entry.name) &&
      (hold.callId === call.id || !isReadOnly(entry))
    )
      return PAUSED;
    return this.#inSlot((hasWaited) =>
      hasWaited && entry.preconditions
        ? this.#checkPreconditions(terms).then((refusal) => refusal ?? this.#execute(terms))
        : this.#execute(terms),
    );
  }

  get asking(): Questions {
    return (this.#questions ??= new Questions(this.#run, this.#call, () => this.job));
  }

  /**
   * Deals with a call whose tool has changed since it was planned. It fails if its arguments no longer fit, and starts
   * its path anew if the tool's safeguards have changed.
   */
  #afterDeploy(terms: Terms): Ending | typeof PAUSED | undefined {
    const { index: call, planned, started } = this.#call;
    const { entry } = this;
    if (!entry) {
      // A decline of one of its calls ends an agent or a script that is gone.
      const [decline] = this.asking.declinesIn(this.news?.answers ?? {}, terms);
      return decline ? declined(planned.tool, decline.reason) : PAUSED;
    }
    if (!this.stillFits(terms)) return outgrown(entry.name);
    if (started || hasSameSafeguards(planned, entry)) return undefined;
    this.#run.scheduler.append({ type: 'renewed', call, ...versionOf(entry) });
    return PAUSED;
  }

  async #delegate({ delegate }: Terms, arg?: string): Promise<Ending | typeof PAUSED> {
    const call = this.#call;
    if (call.ending) return PAUSED;
    return delegate?.(call, this.#abort.signal, arg) ?? needsAgent(call.tool.name);
  }

  /**
   * Brings the call's inputs up to date. A write holds a lock from here to its end, so that no other write can come
   * between its readings and its body.
   */
  async #refresh(): Promise<Ending | undefined> {
    const { scheduler, memory, journal } = this.#run;
    const call = this.#call;
    const isWrite = !isReadOnly(this.entry);
    const { preconditions } = this.entry;
    // A plan and a precondition also rest on what other writes may change.
    const isConditional = call.approval?.plan ?? preconditions;
    // A retry must act on the values of its first attempt.
    if (call.started || call.planned.again || !(call.sources![0] || isConditional)) return undefined;
    if (isWrite && !journal.header.dryRun && (isConditional || edges?.hasReading(call, scheduler.graph)))
      this.#lock ??= await memory.lock(this.#abort.signal);
    return call.ending ? undefined : edges?.refresh(this.#run as EdgeRun, call, isWrite || !!preconditions);
  }

  /** Skips a call that has started, which may itself have changed the facts, and one that a person has declined. */
  async #checkPreconditions({ locals }: Terms): Promise<Ending | undefined> {
    if (this.#call.started || denialOf(this.#call)) return undefined;
    return this.#run.executor.checkPreconditions(
      this.job,
      { abort: this.#abort, locals },
      !!this.#openInputs(),
    );
  }

  #openInputs(): Question[] | undefined {
    return edges?.openInputs(this.#run, this.#call, this.asking);
  }

  /** Gives the approval that is still to be answered, if any. Once raised, it holds under any later request's options. */
  async #approve(terms: Terms): Promise<Question[] | Ending | typeof PAUSED | undefined> {
    const { id, executor, memory, journal } = this.#run;
    const call = this.#call;
    const { approval, index, questions } = call;
    const [entry, job] = [this.entry, this.job];
    const denial = denialOf(call);
    if (denial || call.ending) return denial ?? PAUSED;
    if (approval && !this.asking.isAnswered(approval.id)) return [approval];
    if (approval && (call.started || !approval.plan)) return undefined;
    const untrusted = approval
      ? (approval.untrusted ?? [])
      : await untrustedRule(entry, call, job.dryRun, terms, () => this.exposures());
    if ('status' in untrusted) return untrusted;
    // Once a person has been asked about a call, only a person lets it go ahead.
    const first = `${id}.${index}`;
    const wasAsked = questions?.has(first);
    const abort = this.#abort;
    if (!(wasAsked || untrusted[0] || (await authorsRule(this.#run, entry, call, job, terms, abort))))
      return undefined;

    let plan: Sealed | undefined;
    let mark: Mark;
    if (entry.dryRunCapable) {
      mark = await memory.markOf(call);
      if (approval && mark === call.mark && !call.edited) return undefined;
      const preview = await this.#inSlot(() => this.#enter({ ...job, dryRun: true }, terms, true));
      if (preview === PAUSED || preview.error) return preview;
      plan = preview.output;
      if (approval && identityOf(plan) === identityOf(approval.plan)) return undefined;
    }
    const writing = executor.approvalPrompt(job, { abort, locals: terms.locals });
    const own = writing && (await writing);
    const questionId = wasAsked ? `${first}~${journal.records.length}` : first;
    const question = approvalOf(questionId, entry, job, plan, untrusted, own, terms);
    this.asking.raise(question, terms, mark);
    return [question];
  }

  /** The untrusted tools whose text the planner had read when it asked for this call. Later texts cannot have led to it. */
  exposures(): Promise<string[]> {
    const { journal, memory } = this.#run;
    return (this.#exposed ??= memory
      .exposures()
      .then((earlier) => [...new Set([...earlier, ...shownBefore(journal, this.#call)])]));
  }

  async #execute(terms: Terms): Promise<Ending | typeof PAUSED> {
    const { id: runId, executor, scheduler, ledger, memory } = this.#run;
    const call = this.#call;
    const { job } = this;
    if (call.isDeclined) return denialOf(call)!;
    const isFirst = !call.started;
    const hasBody = executor.hasBody(job.tool);
    if (isFirst || call.mayRepeat) {
      // What an agent or a script does for a call is not known here, so it counts as a write.
      const isKnown = (hasBody || this.entry.idempotent) && !call.supplied;
      const writes = (!job.dryRun && !(isKnown && isReadOnly(this.entry))) || undefined;
      const { givesReadings } = scheduler.graph.node(job.tool);
      const mark = givesReadings ? await memory.markOf(call, !call.planned.again) : undefined;
      const marked = writes && memory.starting(call);
      if (marked) await marked;
      scheduler.append({ type: 'started', call: call.index, writes, mark });
    }
    this.hasEntered = false;
    this.isStarting = isFirst;
    const flushed = ledger.flush();
    if (flushed) await flushed;
    this.isStarting = false;
    if (call.ending) return PAUSED;
    this.hasEntered = true;
    if (hasBody) return this.#enter(job, terms);
    const subject = { runId, callId: job.callId, tool: job.tool };
    const args = (): Fields => executor.vault.show(job.args) as Fields;
    if (isFirst) emit(terms.listeners, () => ({ type: 'call_start', ...subject, args: args() }));
    return this.#delegate(terms);
  }

  async #enter(
    job: Job,
    { listeners, locals, around }: Terms,
    isPreview?: boolean,
  ): Promise<Ending | typeof PAUSED> {
    const control = { runId: this.#run.id, abort: this.#abort, listeners, locals, isPreview };
    const execute = (): Promise<Ending | undefined> => this.#run.executor.execute(job, control);
    const wrapped = around ? (): Promise<Ending | undefined> => around(execute, this) : execute;
    return (await (this.#lock?.within?.(wrapped) ?? wrapped())) ?? PAUSED;
  }

  /** Does `work` once `maxConcurrency` leaves room for it, unless the call has been aborted meanwhile. */
  async #inSlot(
    work: (hasWaited: unknown) => Promise<Ending | typeof PAUSED>,
  ): Promise<Ending | typeof PAUSED> {
    const { slots } = this.#run;
    const wait = slots.take();
    if (wait) await wait;
    let isHeld = true;
    const give = (this.#giveSlot = () => {
      if (isHeld) slots.give();
      isHeld = false;
    });
    try {
      return this.#call.ending ? PAUSED : await work(wait);
    } finally {
      give();
    }
  }
}
