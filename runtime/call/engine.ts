import { ToolGraph } from '../graph/tool-graph.js';
import type { CallRequest, Limits, Outcome, PrivateData, ResumeOptions, RunOptions } from '../host.js';
import type { ToolboxOptions } from '../toolbox-options.js';
import { keepNewest } from '../stores/keep-newest.js';
import { memoryStore } from '../stores/memory.js';
import type { Store } from '../stores/store.js';
import { type Links, missingTool } from '../tools/link.js';
import { permissionFlags, type Permissions, PermissionSet } from '../tools/permissions.js';
import { Registry } from '../tools/registry.js';
import { isHandleList } from './admit.js';
import { unknownRun } from './ledger.js';
import { LocalExecutor } from './local-executor.js';
import type { NamedRequest } from './planning.js';
import { Run, type TurnOptions } from './run.js';
import type { Delegation, Progress } from './run-context.js';
import type { SecretFinder } from './secrets.js';
import { Vault } from './vault.js';

export type LocalRun = Run<LocalExecutor>;

/** The key of a toolbox's engine. It is registered so that an adapter from another copy of the package works. */
export const ENGINE = Symbol.for('toolwright.engine');

/** Beyond this, a paused run's passwords and own private data must be given again. The run stays stored. */
const MAX_REMEMBERED = 10_000;

/** What is behind a toolbox. Agents and adapters work with it directly. */
export class Engine {
  readonly registry: Registry;
  readonly store: Store;
  readonly limits: Required<Limits>;
  privateData: PrivateData;
  finder: SecretFinder | undefined;
  /** Set by an agent: final tools wait for the other calls. */
  finalLast = false;
  /** Set by an agent: it runs the other agents that calls need. */
  delegate: ((run: LocalRun, delegation: Delegation) => Promise<Progress>) | undefined;
  readonly #settings: ToolboxOptions;
  readonly #grants: number;
  /** Running and paused runs, with what the store may not have of them. */
  readonly #remembered = new Map<string, LocalRun>();
  #wiring: { links: Links; graph: ToolGraph } | undefined;

  constructor(settings: ToolboxOptions) {
    const { destructive = 'ask', limits } = settings;
    refuseStrayDryRun(settings, /^dry.?run$/i);
    if (Array.isArray(settings)) throw new TypeError('Give the tools as { tools }.');
    if (settings.store && typeof settings.store !== 'object')
      throw new TypeError('store must be a Store, such as memoryStore().');
    if (!['ask', 'allow', 'deny'].includes(destructive)) {
      throw new TypeError(`destructive must be 'ask', 'allow' or 'deny'.`);
    }
    this.registry = new Registry(destructive === 'deny');
    this.store = settings.store ?? memoryStore();
    this.privateData = settings.privateData ?? {};
    this.limits = {
      maxArgumentBytes: count('maxArgumentBytes', limits?.maxArgumentBytes ?? 10 * 2 ** 20),
      maxArgumentDepth: count('maxArgumentDepth', limits?.maxArgumentDepth ?? 200),
    };
    count('approvalTtlMs', settings.approvalTtlMs ?? 1);
    this.#grants = permissionFlags(settings.grants ?? PermissionSet.all());
    this.#settings = {
      ...settings,
      maxConcurrency: count('maxConcurrency', settings.maxConcurrency ?? Infinity),
    };
  }

  /** The same object until a tool is added. Throws if the tools are wired wrongly. */
  get graph(): ToolGraph {
    const { links } = this.registry;
    if (this.#wiring?.links !== links) {
      this.#wiring = { links, graph: new ToolGraph(links.edges, (name) => links.byName.get(name)?.entry) };
    }
    return this.#wiring.graph;
  }

  /** The toolbox's grants, narrowed by a run's. */
  grants(own?: Permissions): number {
    return own === undefined ? this.#grants : this.#grants & permissionFlags(own);
  }

  begin(options: RunOptions = {}): LocalRun {
    const { threadId, dryRun, grants } = options;
    refuseStrayDryRun(options, /^(?!dryRun)[dD]ry.?[rR]un$/);
    const run = this.create(crypto.randomUUID(), options, {
      threadId,
      dryRun: !!dryRun,
      grants: this.grants(grants),
    });
    this.configure(run, options);
    return run;
  }

  async turn(run: LocalRun, calls: readonly CallRequest[], options?: TurnOptions): Promise<Outcome> {
    if (!Array.isArray(calls)) throw new TypeError('Give the calls as an array of { tool, args }.');
    run.driver.scheduler.graph = this.graph;
    run.executor.vault.refresh();
    const named = calls.map((call: CallRequest) => this.#named(call));
    // A host that hears of a question by event may answer it before the turn has paused.
    this.#remembered.set(run.id, run);
    return run.turn(named, options);
  }

  /** Does `work` on a stored run, which is claimed meanwhile and has taken `options`. */
  async reopen<Value>(
    id: string,
    options: ResumeOptions,
    work: (run: LocalRun) => Promise<Value>,
  ): Promise<Value> {
    const run = this.#remembered.get(id) ?? this.create(id, {});
    run.driver.scheduler.graph = this.graph;
    // Remembered at once, so that a resume that overlaps this one shares its claim.
    this.#remembered.set(id, run);
    return run.hold(async () => {
      if (options.threadId !== undefined && options.threadId !== run.journal.header.threadId)
        throw unknownRun(id);
      if ((options as RunOptions).dryRun && !run.journal.header.dryRun)
        throw new TypeError('This run began as a real one, and cannot go on as a dry run.');
      this.configure(run, options);
      return work(run);
    });
  }

  /** Without `header` the run is loaded from `store`. It needs `configure` before use. */
  create(
    id: string,
    options: RunOptions,
    header?: ConstructorParameters<typeof Run>[1],
    store = this.store,
  ): LocalRun {
    const { destructive, onInterrupt, onEvent, maxConcurrency } = this.#settings;
    const setup = {
      id,
      graph: this.graph,
      executor: new LocalExecutor(this.registry, new Vault(this), this.limits),
      store,
      maxConcurrency: count('maxConcurrency', options.maxConcurrency ?? maxConcurrency!),
      finalLast: this.finalLast,
      settings: {
        grants: 0,
        approve: destructive !== 'allow',
        approvalTtlMs: this.#settings.approvalTtlMs,
        canPause: true,
        onInterrupt,
        listeners: [onEvent],
        isDelegated: (name: string) => this.registry.links.byName.get(name)?.binding.body === undefined,
      },
    };
    const run = new Run(setup, header);
    run.driver.settings.delegate = this.delegate?.bind(this, run);
    run.onIdle = (isWaiting) => {
      if (isWaiting) keepNewest(this.#remembered, id, run, MAX_REMEMBERED);
      else this.#remembered.delete(id);
    };
    return run;
  }

  configure(run: LocalRun, options: ResumeOptions): void {
    const { settings } = run.driver;
    if (typeof (options.answeredBy ?? '') !== 'string') throw new TypeError('answeredBy must be a string.');
    settings.grants = run.journal.header.grants & this.grants(options.grants);
    if (options.onInterrupt) settings.onInterrupt = options.onInterrupt;
    if (options.onEvent) settings.listeners = [this.#settings.onEvent, options.onEvent];
    run.executor.vault.refresh(options.privateData);
    settings.answeredBy = options.answeredBy && run.executor.redactText(options.answeredBy);
  }

  #named(call: CallRequest): NamedRequest {
    const tool = this.registry.nameOf(call?.tool);
    const producer = this.registry.links.missing.get(tool);
    if (producer !== undefined) throw missingTool(tool, producer);
    if (call.useResults && !isHandleList(call.useResults))
      throw new TypeError('useResults must be an array of handles.');
    return { ...call, tool };
  }
}

/** Left unnoticed, it would let tools act. */
function refuseStrayDryRun(options: object, stray: RegExp): void {
  for (const [name, value] of Object.entries(options)) {
    if (value && stray.test(name))
      throw new TypeError(`${name} does nothing here. Give dryRun to a call or a run.`);
  }
}

function count(name: string, value: number): number {
  if (value === Infinity || (Number.isInteger(value) && value > 0)) return value;
  throw new TypeError(`${name} must be a whole number above zero.`);
}
