import { isHandleList } from '../call/admit.js';
import { LocalExecutor } from '../call/executor.js';
import type { CallRequest, Limits, Middleware, RunOptions } from '../host.js';
import { keepNewest } from '../maps.js';
import { Keyring } from '../secrets/keyring.js';
import { SharedSecrets } from '../secrets/shared-secrets.js';
import { Vault } from '../secrets/vault.js';
import { memoryStore } from '../stores/memory.js';
import type { Store } from '../stores/store.js';
import { type Links, missingTool } from '../tool/link.js';
import { permissionFlags, type Permissions, PermissionSet } from '../tool/permissions.js';
import { Registry } from '../tool/registry.js';
import type { ToolboxOptions } from '../toolbox-options.js';
import { DISPOSABLE, unknownRun } from './ledger.js';
import { checkRunOptions, checkToolboxOptions } from './option-checks.js';
import type { PlannedCall } from './planning.js';
import type { Opened } from './records.js';
import { Run, type RunSetup } from './run.js';
import { Session } from './session.js';
import type { Delegated, Delegation, Terms } from './terms.js';
import { ToolGraph } from './tool-graph.js';

/** The key of a toolbox's core. It is registered so that an adapter from another copy of the package works. */
export const CORE = Symbol.for('toolwright.core');

/** Beyond this, a paused run's passwords and own private data must be given again. The run stays stored. */
const MAX_REMEMBERED = 10_000;

/** A host's options, and those with which an adapter fits a run to its protocol. */
export interface SessionOptions
  extends RunOptions, Pick<Terms, 'pauses' | 'around'>, Pick<Opened, 'threadGives'> {
  /** Even a durable store gets the run only if it pauses, for a protocol that could not resume it otherwise. */
  readonly storeOnPause?: boolean;
  /** The store forgets the run as it ends. Its id begins with `DISPOSABLE`. */
  readonly disposable?: boolean;
  /** Stands in for the core's. */
  readonly delegate?: Core['delegate'];
  /** The runtime made up the thread's id, so nobody may ever come back to it. */
  readonly isUnnamed?: boolean;
}

/** What the runs of one toolbox share. It opens the sessions through which agents and adapters work. */
export class Core {
  readonly options: ToolboxOptions;
  readonly registry: Registry;
  readonly store: Store;
  readonly limits: Required<Limits>;
  readonly middleware: readonly Middleware[];
  readonly secrets: SharedSecrets;
  /** Set by an agent, to run the other agents that calls need. When it is set, final tools wait for the other calls. */
  delegate: ((session: Session, delegation: Delegation) => Promise<Delegated>) | undefined;
  /** The agent's name, if this toolbox is an agent. */
  name: string | undefined;
  readonly #grants: number;
  /** Running and paused runs, with what the store may not have of them. */
  readonly #remembered = new Map<string, Run>();
  #wiring: { links: Links; graph: ToolGraph } | undefined;

  constructor(options: ToolboxOptions) {
    checkToolboxOptions(options);
    const {
      maxArgumentBytes = 10 * 2 ** 20,
      maxArgumentDepth = 200,
      maxResultChars = 100_000,
    } = options.limits ?? {};
    this.options = { ...options };
    this.registry = new Registry(options.destructive === 'deny');
    this.store = options.store ?? memoryStore();
    this.limits = { maxArgumentBytes, maxArgumentDepth, maxResultChars };
    this.middleware = [...(options.middleware ?? [])];
    this.secrets = new SharedSecrets(options.privateData ?? undefined);
    this.#grants = permissionFlags(options.grants ?? PermissionSet.all());
  }

  /** The same object until a tool is added. Throws if the tools are wired wrongly. */
  get graph(): ToolGraph {
    const { links } = this.registry;
    if (this.#wiring?.links !== links) {
      this.#wiring = {
        links,
        graph: new ToolGraph(
          links.edges,
          (name) => links.byName.get(name)?.entry,
          () => links.byName.keys(),
        ),
      };
    }
    return this.#wiring.graph;
  }

  /** The toolbox's grants, narrowed by a run's. */
  grants(own?: Permissions): number {
    return own === undefined ? this.#grants : this.#grants & permissionFlags(own);
  }

  /** A host's calls, with each tool by its name. Throws if one is malformed, or lacks its producer. */
  named(calls: readonly CallRequest[]): PlannedCall[] {
    if (!Array.isArray(calls)) throw new TypeError('Give the calls as an array of { tool, args }.');
    return calls.map((call: CallRequest) => {
      const tool = this.registry.nameOf(call?.tool);
      const { args, id, useResults } = call;
      const producer = this.registry.links.missing.get(tool);
      if (producer !== undefined) throw missingTool(tool, producer);
      if (useResults && !isHandleList(useResults))
        throw new TypeError('useResults must be an array of handles.');
      return { tool, args, id, useResults };
    });
  }

  /** Begins a run. Its id starts with `prefix`, by which a protocol can tell its own among the stored runs. */
  open(options: SessionOptions = {}, prefix = ''): Session {
    checkRunOptions(options);
    const { threadId, dryRun, threadGives } = options;
    const header = { threadId, dryRun: !!dryRun, grants: this.grants(options.grants), threadGives };
    const id = (options.disposable ? DISPOSABLE : prefix) + crypto.randomUUID();
    return this.#enter(new Run(this.setup(id, options, header)), options);
  }

  /** Does `work` on a stored run, which is claimed meanwhile. If there is none, `isUnknownRun` knows the error. */
  async reopen<Value>(
    id: string,
    options: SessionOptions,
    work: (session: Session) => Promise<Value>,
  ): Promise<Value> {
    checkRunOptions(options);
    const run = this.#remembered.get(id) ?? new Run(this.setup(id, options));
    return run.hold(() => {
      const { threadId, dryRun } = run.journal.header;
      if (options.threadId !== undefined && options.threadId !== threadId) throw unknownRun(id);
      if (options.dryRun && !dryRun)
        throw new TypeError('This run began as a real one, and cannot go on as a dry run.');
      run.scheduler.graph = this.graph;
      return work(this.#enter(run, options));
    });
  }

  /** Runs bodies with no run around them, for a worker whose runs are kept elsewhere. */
  executor(): LocalExecutor {
    return new LocalExecutor(this, new Vault(new Keyring(this.secrets)));
  }

  setup(
    id: string,
    { maxConcurrency, storeOnPause, isUnnamed }: SessionOptions,
    header?: RunSetup['header'],
  ): RunSetup {
    return {
      id,
      header,
      graph: () => this.graph,
      executor: this.executor(),
      threads: this.store,
      keeper: this.store,
      storeOnPause,
      isUnnamed,
      maxConcurrency: maxConcurrency ?? this.options.maxConcurrency ?? Infinity,
      finalLast: !!this.delegate,
      reader: this.name === undefined ? undefined : { name: this.name },
      maxResultChars: this.limits.maxResultChars,
      onUse: this.#remember,
    };
  }

  /**
   * A run is remembered as soon as it is used, since a host that hears of a question by event may answer before the
   * pause.
   */
  readonly #remember = (run: Run, isNeeded: boolean): void => {
    if (isNeeded) keepNewest(this.#remembered, run.id, run, MAX_REMEMBERED);
    else if (this.#remembered.get(run.id) === run) this.#remembered.delete(run.id);
  };

  #enter(run: Run, options: SessionOptions): Session {
    const { destructive, untrusted, approvalTtlMs, onInterrupt, onEvent } = this.options;
    const { privateData = {}, answeredBy, locals, pauses, around, delegate = this.delegate } = options;
    const { vault } = run.executor;
    const { keyring } = vault;
    const { reserved, header } = run.journal;
    const keys = Object.keys(privateData).filter((key) => privateData[key] != null && !reserved.has(key));
    if (keys[0] !== undefined) run.scheduler.append({ type: 'reserved', keys });
    for (const key of reserved) keyring.reserved.add(key);
    keyring.thread = header.threadId === undefined ? undefined : { store: this.store, id: header.threadId };
    keyring.refresh(privateData);
    const session: Session = new Session(run, {
      grants: this.grants(options.grants),
      approve: destructive !== 'allow',
      untrusted,
      approvalTtlMs,
      answeredBy: answeredBy && vault.redactText(answeredBy),
      locals,
      pauses,
      around,
      onInterrupt: options.onInterrupt ?? onInterrupt,
      listeners: [onEvent, options.onEvent].filter((listener) => listener !== undefined),
      delegate: delegate && ((delegation) => delegate(session, delegation)),
    });
    return session;
  }
}

export function coreOf(box: object): Core {
  const core = (box as { [CORE]?: Core } | undefined)?.[CORE];
  if (!core) throw new TypeError('Expected a Toolbox.');
  return core;
}
