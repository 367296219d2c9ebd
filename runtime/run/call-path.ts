import { emit } from '../call/events.js';
import type { Executor } from '../call/executor.js';
import { type Job, needsAgent, type Result } from '../call/job.js';
import type { Answers, Interrupt } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import type { Fields } from '../schema/kinds.js';
import type { Sealed } from '../secrets/sealed.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { approvalOf, distrusted, mayNeedApproval, needsApproval, seekApproval } from './approval.js';
import type { Call } from './journal.js';
import type { Ledger } from './ledger.js';
import { checkGrants } from './planning.js';
import { PAUSED, Questions } from './questions.js';
import { RECALLED } from './records.js';
import { checkReference } from './references.js';
import type { Scheduler } from './scheduler.js';
import type { Slots } from './slots.js';
import type { Delegation, Terms } from './terms.js';
import type { ThreadResults } from './thread-results.js';
import { isWayOut, labelsOfInput, shownBefore } from './untrusted.js';

/** Where a call stops on its path: at its end, or to wait for a resume. */
export type Halt = Result | typeof PAUSED;

interface Parts {
  readonly id: string;
  readonly executor: Executor;
  readonly scheduler: Scheduler;
  readonly ledger: Ledger;
  readonly slots: Slots;
  readonly thread: ThreadResults;
}

/**
 * Takes a call whose dependencies are met past everything that guards its body. Each step skips what the journal
 * already has, so after a pause or a restart the call simply goes through it again.
 */
export class CallPath {
  readonly #run: Parts;
  readonly #call: Call;
  #abort = new AbortController();
  #questions: Questions | undefined;
  /** For the delegate, from the request that woke the call. */
  news: Pick<Delegation, 'answers' | 'refusal'> | undefined;
  #giveSlot: (() => void) | undefined;
  /** Its body has been entered by this process. */
  hasEntered = false;

  constructor(run: Parts, call: Call) {
    this.#run = run;
    this.#call = call;
  }

  get interrupts(): Interrupt[] {
    const relayed = (this.#call.relayed ?? []).map((interrupt) => ({ ...interrupt }));
    return [...relayed, ...this.#asking.open.map((question) => this.#asking.show(question))];
  }

  /** For a call that has not ended: it is a write that may have acted, so it must not run again. */
  get mayHaveActed(): boolean {
    const { started, mayRepeat, tool } = this.#call;
    const { executor, scheduler } = this.#run;
    if (!started || mayRepeat || scheduler.journal.header.dryRun) return false;
    return !isReadOnly(this.#entry) && executor.hasBody(tool.name);
  }

  get job(): Job {
    const { journal } = this.#run.scheduler;
    const { id, index, tool, planned, sources = [], supplied = [], questions } = this.#call;
    const injected: [string, Sealed | null][] = [];
    for (const [arg, source, producer] of sources) {
      const result = source === RECALLED ? journal.tool(producer).recalled : journal.calls[source]!.ending;
      injected.push([arg, result?.output ?? null]);
    }
    for (const [arg, value] of supplied) injected.push([arg, value ?? null]);
    for (const question of questions?.values() ?? []) {
      const value = this.#asking.answerTo(question.id);
      if (question.arg !== undefined && value) injected.push([question.arg, value]);
    }
    const { threadId, dryRun } = journal.header;
    const idempotencyKey = `${this.#run.id}.${index}`;
    return { tool: tool.name, callId: id, idempotencyKey, threadId, dryRun, args: planned.args!, injected };
  }

  receive(answers: Answers, terms: Terms): void {
    this.#asking.receive(answers, terms);
    if (this.#call.relayed?.[0]) this.news = { answers };
  }

  abort(reason: unknown): void {
    const abort = this.#abort;
    // A retry of a write that was left in doubt starts with a signal of its own.
    this.#abort = new AbortController();
    abort.abort(reason);
    this.#giveSlot?.();
  }

  async advance(terms: Terms): Promise<Halt> {
    if (this.#call.ending || this.mayHaveActed) return PAUSED;
    const { executor, scheduler } = this.#run;
    const { header } = scheduler.journal;
    const error = checkGrants(this.#entry, header.grants & terms.grants);
    let halt: Halt | undefined = error && { status: 'error', error };
    if (this.#entry.dependencies.length > 0) {
      halt ??= await this.#consultAgents(terms);
      halt ??= await executor.check(this.job);
      halt ??= await this.#checkReferences();
      halt ??= await this.#collectInput(terms);
    }
    if (!halt && mayNeedApproval(this.#entry, this.#call)) halt = await this.#approve(terms);
    return halt ?? this.#inSlot(() => this.#execute(terms));
  }

  get #entry(): ManifestTool {
    return this.#run.scheduler.graph.entry(this.#call.tool.name)!;
  }

  get #asking(): Questions {
    return (this.#questions ??= new Questions(this.#run, this.#call, () => this.job));
  }

  async #consultAgents(terms: Terms): Promise<Halt | undefined> {
    for (const edge of this.#entry.dependencies) {
      if (edge.kind !== 'agent' || this.#call.supplied?.has(edge.arg)) continue;
      const halt = await this.#delegate(terms, edge.arg);
      if (halt === PAUSED || halt.error) return halt;
      if (halt.isPlan) return { status: 'skipped' };
      this.#run.scheduler.append({
        type: 'supplied',
        call: this.#call.index,
        arg: edge.arg,
        value: halt.output,
        untrusted: halt.untrusted,
      });
    }
    return undefined;
  }

  async #delegate({ delegate, locals }: Terms, arg?: string): Promise<Halt> {
    const { index: call, tool, ending, relayed } = this.#call;
    if (ending) return PAUSED;
    if (!delegate) return needsAgent(tool.name);
    const { signal } = this.#abort;
    const { news } = this;
    this.news = undefined;
    const given = arg === undefined ? labelsOfInput(this.#call, this.#run.scheduler.journal) : [];
    const delegation = {
      call,
      arg,
      job: this.job,
      signal,
      locals,
      ...news,
      untrusted: [...(await this.#exposures()), ...given],
    };
    const { value, isPlan, error, interrupts, untrusted } = await delegate(delegation);
    if (interrupts?.[0] || relayed?.[0]) {
      const copy = JSON.parse(JSON.stringify(interrupts ?? [])) as Interrupt[];
      this.#run.scheduler.append({ type: 'relayed', call, interrupts: copy });
    }
    if (interrupts) return PAUSED;
    return error ? { status: 'error', error, untrusted } : { status: 'ok', output: value, isPlan, untrusted };
  }

  async #checkReferences(): Promise<Halt | undefined> {
    const { scheduler, thread } = this.#run;
    // A call that has asked a question passed this check already, and the thread may have dropped the result since.
    if (this.#call.questions) return undefined;
    for (const edge of scheduler.graph.node(this.#call.tool.name).needs) {
      if (edge.kind !== 'producerReference') continue;
      const earlier = await thread.referable(edge.tool);
      const ending = checkReference(this.#call, edge, scheduler.journal.tool(edge.tool), earlier);
      if (ending) return ending;
    }
    return undefined;
  }

  #collectInput(terms: Terms): Promise<Halt | undefined> | undefined {
    const { tool, idempotencyKey } = this.job;
    const questions = this.#run.executor
      .questionsOf(tool)
      .map((one) => ({ ...one, id: `${idempotencyKey}.${one.arg}` }));
    return questions[0] && this.#asking.ask(questions, terms);
  }

  async #approve(terms: Terms): Promise<Halt | undefined> {
    const { job } = this;
    const entry = this.#entry;
    // An approval that was raised still counts in a process that would not have asked.
    let approval = this.#call.questions?.get(job.idempotencyKey);
    if (!approval) {
      const isGuarded = terms.untrusted !== 'allow' && !this.#call.started && isWayOut(entry, job.dryRun);
      const untrusted = isGuarded ? await this.#exposures() : [];
      if (untrusted[0] && terms.untrusted === 'deny') return distrusted(job, untrusted);
      if (!untrusted[0] && !(await needsApproval(entry, job, terms, this.#run.executor))) return undefined;
      const preview = entry.dryRunCapable
        ? await this.#inSlot(() => this.#enter({ ...job, dryRun: true }, terms, true))
        : undefined;
      if (preview === PAUSED || preview?.error) return preview;
      approval = approvalOf(job, preview?.output, untrusted, terms);
    }
    return seekApproval(this.#call, this.#asking, approval, terms);
  }

  /** The untrusted tools whose text the planner had read when it asked for this call. */
  async #exposures(): Promise<string[]> {
    const { scheduler, thread } = this.#run;
    return [...new Set([...(await thread.exposures()), ...shownBefore(scheduler.journal, this.#call)])];
  }

  async #execute(terms: Terms): Promise<Halt> {
    const { id: runId, executor, scheduler, ledger, thread } = this.#run;
    const call = this.#call;
    const { job } = this;
    const isFirst = !call.started;
    const hasBody = executor.hasBody(job.tool);
    if (isFirst || call.mayRepeat) {
      // What an agent or a script does for a call is not known here, so it counts as a write.
      const isKnown = (hasBody || this.#entry.idempotent) && !call.supplied;
      const writes = (!job.dryRun && !(isKnown && isReadOnly(this.#entry))) || undefined;
      scheduler.append({ type: 'started', call: call.index, writes });
      thread.started(call);
    }
    this.hasEntered = false;
    const flushed = ledger.flush();
    if (flushed) await flushed;
    if (call.ending) return PAUSED;
    this.hasEntered = true;
    if (hasBody) return this.#enter(job, terms);
    const subject = { runId, callId: job.callId, tool: job.tool };
    const args = (): Fields => executor.vault.show(job.args) as Fields;
    if (isFirst) emit(terms.listeners, () => ({ type: 'call_start', ...subject, args: args() }));
    return this.#delegate(terms);
  }

  async #enter(job: Job, { listeners, locals, around }: Terms, isPreview?: boolean): Promise<Halt> {
    const control = { runId: this.#run.id, abort: this.#abort, listeners, locals, isPreview };
    const execute = (): Promise<Result | undefined> => this.#run.executor.execute(job, control);
    return (await (around ? around(execute) : execute())) ?? PAUSED;
  }

  /** A call that was aborted meanwhile does not go on. */
  async #inSlot(work: () => Promise<Halt>): Promise<Halt> {
    const { slots } = this.#run;
    const wait = slots.take();
    if (wait) await wait;
    let isHeld = true;
    const give = (this.#giveSlot = () => {
      if (isHeld) slots.give();
      isHeld = false;
    });
    try {
      return this.#call.ending ? PAUSED : await work();
    } finally {
      give();
    }
  }
}
