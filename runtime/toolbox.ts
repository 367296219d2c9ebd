import { callError, thrownError } from './errors.js';
import type {
  Answers,
  CallOutcome,
  CallRequest,
  Invocation,
  Outcome,
  PrivateData,
  ResumeOptions,
  RunOptions,
  Settlement,
  ToolsetFilters,
} from './host.js';
import type { ManifestTool } from './manifest.js';
import type {
  AnyClass,
  AnyFunction,
  ClassMarker,
  ClassTarget,
  ResultOf,
  Tool,
  ToolifyOptions,
} from './marker-types.js';
import {
  callPlainly,
  CORE,
  Core,
  historyOf,
  type PlannedCall,
  type RunHistory,
  showEnding,
  unknownRun,
} from './run/index.js';
import type { Store, WaitingFilter, WaitingRun } from './stores/store.js';
import { bindTool, isToolset } from './tool/bind.js';
import type { DryRunOutcome } from './tool/dry-run.js';
import { functionTool } from './tool/function-tool.js';
import type { DynamicTool } from './tool/registered-tool.js';
import type { ToolboxOptions } from './toolbox-options.js';
import type {
  ArgumentsOf,
  CallRest,
  Known,
  OutcomeOf,
  OutputOf,
  Requests,
  Returned,
  ToolValue,
} from './typed-calls.js';

type RealRun = RunOptions & { readonly dryRun?: false };

/** Holds tools, and runs calls to them with everything that they declare enforced. */
export class Toolbox {
  readonly #core: Core;

  constructor(options: ToolboxOptions = {}) {
    this.#core = new Core(options);
    Object.defineProperty(this, CORE, { value: this.#core });
    for (const tool of options.tools ?? []) {
      if (isToolset(tool)) this.addToolset(tool);
      else this.#add(tool);
    }
  }

  /** The manifest entries of what is registered, in that order. Changing one changes no call. */
  get tools(): ManifestTool[] {
    return this.#core.registry.tools.map((tool) => tool.published);
  }

  get privateData(): PrivateData {
    return this.#core.secrets.data;
  }

  set privateData(data: PrivateData) {
    this.#core.secrets.data = data ?? {};
  }

  /** Where paused runs and threads are kept. */
  get store(): Store {
    return this.#core.store;
  }

  /**
   * Registers a function, a class tool or a dynamic tool.
   * @toolwright addTool
   */
  addTool(tool: AnyFunction | AnyClass | DynamicTool): this {
    this.#add(tool);
    return this;
  }

  /** Registers the tools of a `@toolset` instance. */
  addToolset(instance: object, filters?: ToolsetFilters): this {
    this.#core.registry.addToolset(instance, filters);
    return this;
  }

  /**
   * Declares a tool and registers it: a function, or as a decorator a class.
   * @toolwright register
   */
  toolify(...target: ClassTarget): void;
  toolify<Body extends AnyFunction>(
    body: Body,
    options?: ToolifyOptions<ResultOf<ReturnType<Body>>>,
  ): Tool<Body>;
  toolify(options?: ToolifyOptions): ClassMarker;
  toolify(...[compiled]: unknown[]): unknown {
    const tool = functionTool(compiled);
    this.#add(tool);
    return tool;
  }

  /** Makes one call and gives its output, or throws a `ToolError`. It cannot pause. */
  call<Value extends ToolValue>(
    tool: Known<Value>,
    ...rest: CallRest<Value, RealRun>
  ): Promise<OutputOf<Value>>;
  call<Value extends ToolValue>(
    tool: Known<Value>,
    args: ArgumentsOf<Value>,
    options: RunOptions,
  ): Promise<Returned<Value>>;
  async call(tool: CallRequest['tool'], args?: unknown, options: RunOptions = {}): Promise<unknown> {
    const core = this.#core;
    const [request] = core.named([{ tool, args }]) as [PlannedCall];
    let call: Pick<CallOutcome, 'status' | 'output' | 'error'>;
    let cause: unknown;
    if (core.store.durable || core.needsRun(request.tool, options)) {
      const session = core.open({ ...options, pauses: () => false });
      call = (await session.turn([request], options)).calls[0]!;
      ({ cause } = session);
    } else {
      const { ending, vault } = await callPlainly(core, request, options);
      call = showEnding(ending, vault);
      ({ cause } = ending);
    }
    if (call.status === 'ok') return call.output;
    const error =
      call.error ??
      callError('dependency_failed', `${request.tool} was skipped: a dry run gave it only a plan.`);
    throw thrownError(error, cause, call.output);
  }

  /** Runs an invocation of one turn. A call's failure is in the outcome, not thrown. */
  run<Values extends readonly ToolValue[] | []>(
    calls: Requests<Values>,
    options?: RealRun,
  ): Promise<OutcomeOf<Values>>;
  run<Values extends readonly ToolValue[] | []>(
    calls: Requests<Values>,
    options?: RunOptions,
  ): Promise<OutcomeOf<Values, DryRunOutcome>>;
  async run(calls: readonly CallRequest[], options: RunOptions = {}): Promise<Outcome> {
    return this.#core.open(options).turn(this.#core.named(calls), options);
  }

  /** Starts an invocation of several turns. */
  begin(options: RunOptions = {}): Invocation {
    const session = this.#core.open(options);
    return {
      id: session.id,
      run: async (calls, own) => {
        refuseChanges(options, own);
        const signals = [options.signal, own?.signal].filter((signal) => signal !== undefined);
        return session.turn(this.#core.named(calls), {
          signal: signals[1] ? AbortSignal.any(signals) : signals[0],
        });
      },
    };
  }

  /**
   * The unfinished runs that no process is working on, oldest first. An agent lists only its own. The questions of
   * frameworks and MCP clients are left out, since they cannot be answered here.
   */
  waiting(filter?: WaitingFilter): Promise<WaitingRun[]> {
    return this.store.waiting({ agent: this.#core.name, resumable: true, ...filter });
  }

  /** Goes on with a paused run, given answers by interrupt id. Repeating it runs nothing again. */
  resume(id: string, answers: Answers = {}, options: ResumeOptions = {}): Promise<Outcome> {
    return this.#core.reopen(id, options, (session) => session.resume(answers, options.signal));
  }

  /** Ends a paused run: its waiting calls become `aborted`. */
  cancel(id: string): Promise<Outcome> {
    return this.resume(id, {}, { signal: AbortSignal.abort() });
  }

  /** Ends a call that is `outcome_unknown` with what really happened, and goes on with its run. */
  settle(id: string, callId: string, settlement: Settlement, options: ResumeOptions = {}): Promise<Outcome> {
    return this.#resolve(id, callId, { ...settlement }, options);
  }

  /** Runs a call that is `outcome_unknown` again, under the same `idempotencyKey`, and goes on with its run. */
  retry(id: string, callId: string, options: ResumeOptions = {}): Promise<Outcome> {
    return this.#resolve(id, callId, 'retry', options);
  }

  /** What a stored run has done so far, redacted. It neither waits for the run nor changes it. */
  async history(id: string): Promise<RunHistory> {
    const [run] = await this.store.runs({ id });
    if (!run || !id) throw unknownRun(id);
    return historyOf(run, await this.store.readRun(id), this.#core);
  }

  #resolve(
    id: string,
    callId: string,
    decision: Settlement | 'retry',
    options: ResumeOptions,
  ): Promise<Outcome> {
    return this.#core.reopen(id, options, async (session) => {
      await session.decide(callId, decision);
      return session.resume(undefined, options.signal);
    });
  }

  #add(tool: unknown): void {
    this.#core.registry.add([bindTool(tool)]);
  }
}

/** An option that was ignored, such as `dryRun` or `grants`, would let a turn do what its caller ruled out. */
function refuseChanges(invocation: RunOptions, turn: RunOptions = {}): void {
  for (const name of Object.keys(turn) as (keyof RunOptions)[]) {
    if (name !== 'signal' && turn[name] !== undefined && turn[name] !== invocation[name])
      throw new TypeError(`A turn takes only a signal. Give ${name} to begin().`);
  }
}
