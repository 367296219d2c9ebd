import type { Call } from '../graph/journal.js';
import { RECALLED, type Sealed } from '../graph/records.js';
import { checkReference } from '../graph/references.js';
import { clip, failure } from '../graph/verdict.js';
import type { HookPayload, Interrupt } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import { isReadOnly } from '../tools/registered-tool.js';
import { seekApproval } from './approval.js';
import type { Job, JobControl, Result } from './executor.js';
import { checkGrants } from './planning.js';
import { Questions } from './questions.js';
import { type Delegation, eventOf, PAUSED, type Progress, type RunContext } from './run-context.js';
import { referableResults } from './thread-results.js';

/**
 * Takes a call whose dependencies are met through the rest of the path. Each step skips what the journal
 * already has, so after a pause or a restart the call simply goes through it again.
 */
export class CallPath {
  readonly #run: RunContext;
  readonly #call: Call;
  readonly #abort = new AbortController();
  #questions: Questions | undefined;
  #relayedAnswers: Delegation['answers'];
  #hasSlot = false;
  /** Its body was started by this process, which will therefore learn how it ends. */
  isRunning = false;

  constructor(run: RunContext, call: Call) {
    this.#run = run;
    this.#call = call;
  }

  get interrupts(): Interrupt[] {
    const relayed = (this.#call.relayed ?? []).map((interrupt) => ({ ...interrupt }));
    return [...relayed, ...this.#asking.open.map((question) => this.#asking.show(question))];
  }

  /** For a call that is not running: it may have acted, so it must not run again. */
  get isInDoubt(): boolean {
    return (
      !!this.#call.started &&
      !this.#call.mayRepeat &&
      !isReadOnly(this.#entry) &&
      !this.#isDelegated &&
      !this.#run.journal.header.dryRun
    );
  }

  receive(answers: Readonly<Record<string, unknown>>): void {
    this.#asking.receive(answers);
    if (this.#call.relayed?.[0]) this.#relayedAnswers = answers;
  }

  abort(reason: unknown): void {
    this.#abort.abort(reason);
    this.#giveSlot();
  }

  async advance(): Promise<Result | typeof PAUSED> {
    if (this.isInDoubt) return PAUSED;
    const { executor, settings, journal } = this.#run;
    const { dependencies, destructive } = this.#entry;
    const error = checkGrants(this.#entry, settings.grants);
    let stop: Progress = error && { status: 'error', error };
    if (dependencies.length > 0) {
      stop ??= await this.#consultAgents();
      stop ??= await executor.check(this.#job());
      stop ??= await this.#checkReferences();
      stop ??= await this.#collectInput();
    }
    // An approval that was raised still counts in a process that would not have asked.
    const mustAsk = settings.approve || this.#call.questions?.has(this.#key);
    if (destructive && mustAsk && !journal.header.dryRun) stop ??= await this.#approve();
    return stop ?? this.#inSlot(() => this.#execute());
  }

  get #entry(): ManifestTool {
    return this.#run.graph.entry(this.#call.tool.name)!;
  }

  get #isDelegated(): boolean {
    return this.#run.settings.isDelegated?.(this.#call.tool.name) ?? false;
  }

  get #key(): string {
    return `${this.#run.id}.${this.#call.index}`;
  }

  get #asking(): Questions {
    return (this.#questions ??= new Questions(this.#run, this.#call, () => this.#job().injected));
  }

  #job(): Job {
    const { journal } = this.#run;
    const { id, tool, planned, sources = [], supplied = [], questions } = this.#call;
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
    return {
      tool: tool.name,
      callId: id,
      idempotencyKey: this.#key,
      threadId,
      dryRun,
      args: planned.args!,
      injected,
    };
  }

  async #consultAgents(): Promise<Progress> {
    for (const edge of this.#entry.dependencies) {
      if (edge.kind !== 'agent' || this.#call.supplied?.has(edge.arg)) continue;
      const stop = await this.#delegate(edge.arg);
      if (stop) return stop;
    }
    return undefined;
  }

  async #delegate(arg?: string): Promise<Progress> {
    const call = this.#call;
    if (call.ending) return PAUSED;
    const answers = this.#relayedAnswers;
    this.#relayedAnswers = undefined;
    return (
      this.#run.settings.delegate?.({ call, arg, job: this.#job(), signal: this.#abort.signal, answers }) ??
      failure('dependency_missing', `${call.tool.name} depends on an agent, so only an Agent can run it.`)
    );
  }

  async #checkReferences(): Promise<Progress> {
    const { journal, store, graph } = this.#run;
    const { threadId } = journal.header;
    // It passed before it asked anything, and the thread may have forgotten the result since.
    if (this.#call.questions) return undefined;
    for (const edge of graph.node(this.#call.tool.name).needs) {
      if (edge.kind !== 'producerReference') continue;
      const earlier = threadId ? await referableResults(store, threadId, edge.tool) : [];
      const ending = checkReference(this.#call, edge, journal.tool(edge.tool), earlier);
      if (ending) return ending;
    }
    return undefined;
  }

  #collectInput(): Promise<Progress> | undefined {
    const questions = this.#run.executor.questionsOf(this.#call.tool.name);
    return (
      questions[0] &&
      this.#asking.ask(questions.map((question) => ({ ...question, id: `${this.#key}.${question.arg}` })))
    );
  }

  async #approve(): Promise<Progress> {
    const { name, dryRunCapable } = this.#entry;
    const id = this.#key;
    let plan: Sealed | undefined;
    if (dryRunCapable && !this.#call.questions?.has(id)) {
      const job = { ...this.#job(), dryRun: true };
      const preview = await this.#inSlot(() => this.#run.executor.execute(job, { abort: this.#abort }));
      if (preview === PAUSED || preview.error) return preview;
      plan = preview.output;
    }
    const prompt = `Allow ${name} with ${clip(JSON.stringify(this.#call.planned.args!.json), 500)}?`;
    return seekApproval(this.#run, this.#call, this.#asking, { id, prompt, plan });
  }

  async #execute(): Promise<Result | typeof PAUSED> {
    const run = this.#run;
    const call = this.#call;
    const isResumedDelegate = call.started && this.#isDelegated;
    if (!call.started || call.mayRepeat) run.record({ type: 'started', call: call.index });
    this.isRunning = true;
    if (run.store.durable) await run.flush();
    if (!call.ending && !isResumedDelegate) {
      const args = (): HookPayload['args'] => run.executor.show(call.planned.args!) as HookPayload['args'];
      run.emit(() => ({ type: 'call_start', ...eventOf(run, call), args: args() }));
    }
    if (call.ending) return PAUSED;
    if (this.#isDelegated) return (await this.#delegate())!;
    const onHookError: JobControl['onHookError'] = (stage, message) =>
      run.emit(() => ({ type: 'hook_error', ...eventOf(run, call), stage, message }));
    return run.executor.execute(this.#job(), { abort: this.#abort, onHookError });
  }

  /** A call that was aborted meanwhile does not go on. */
  async #inSlot(work: () => Promise<Result | typeof PAUSED>): Promise<Result | typeof PAUSED> {
    const wait = this.#run.slots.take();
    if (wait) await wait;
    this.#hasSlot = true;
    try {
      return this.#call.ending ? PAUSED : await work();
    } finally {
      this.#giveSlot();
    }
  }

  #giveSlot(): void {
    if (this.#hasSlot) this.#run.slots.give();
    this.#hasSlot = false;
  }
}
