import { checkRunOptions, Kernel } from '../call/kernel.js';
import type { CallRequest, RunOptions } from '../host.js';
import { keepNewest } from '../maps.js';
import { isHandleList } from '../tool/inputs.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { mayNeedApproval } from './approval.js';
import { DISPOSABLE, unknownRun } from './ledger.js';
import { lockThread } from './locks.js';
import type { Delegate } from './nesting.js';
import type { Opened } from './records.js';
import { checkOwner } from './resuming.js';
import { type PlannedCall, Run, type RunSetup } from './run.js';
import { Session } from './session.js';
import type { Terms } from './terms.js';

/** The key of a toolbox's core. It is registered so that an adapter from another copy of the package works. */
export const CORE = Symbol.for('toolwright.core');

/** How many runs stay in this process. An older one is still stored, but must be given its private data again. */
const MAX_REMEMBERED = 10_000;

/** A host's options, and those with which an adapter fits a run to its protocol. */
export interface SessionOptions
  extends
    RunOptions,
    Pick<Terms, 'pauses' | 'around' | 'hold' | 'waivedFor'>,
    Pick<Opened, 'standsAlone' | 'untrustedForMs' | 'key'>,
    Pick<RunSetup, 'isStored' | 'Memory'> {
  /** The store forgets the run as it ends. Its id begins with `DISPOSABLE`. */
  readonly disposable?: boolean;
  /** Takes the place of the core's `delegate` for this session. */
  readonly delegate?: Core['delegate'];
  /** The runtime made up the thread's id, so nobody may ever come back to it. */
  readonly isUnnamed?: boolean;
}

/** A toolbox's kernel with its engine. It opens the sessions through which agents and adapters work. */
export class Core extends Kernel {
  /** Set by an agent, to run the other agents that calls need. */
  delegate: Delegate | undefined;
  /** Set by an agent, whose final tools wait for the other calls. */
  Finals: RunSetup['Finals'];
  /** The agent's name, if this toolbox is an agent. */
  name: string | undefined;
  /** Running and paused runs, with what the store may not have of them. */
  readonly #remembered = new Map<string, Run>();

  /** Whether a lone call of the tool may pause or must be recorded. If not, `callPlainly` does all that a run would. */
  needsRun(name: string, { threadId, signal }: RunOptions): boolean {
    const tool = this.registry.links.byName.get(name);
    if (!tool) return false;
    const { entry } = tool;
    const { needs, triggers, isNeeded } = this.graph.node(name);
    const isWrite = !isReadOnly(entry);
    return !!(
      !tool.origin.body ||
      (needs[0] ?? triggers[0]) ||
      entry.dependencies.some(({ kind }) => kind !== 'privateData') ||
      entry.preconditions ||
      mayNeedApproval(entry, !!threadId) ||
      // The thread must record such a call. A write that can be abandoned needs a run, in which it stays in doubt.
      (threadId && (isWrite || isNeeded || entry.untrusted)) ||
      (isWrite && (signal || entry.timeoutMs))
    );
  }

  /** A host's calls, with each tool by its name. Throws if one is malformed, or lacks its producer. */
  named(calls: readonly CallRequest[]): PlannedCall[] {
    if (!Array.isArray(calls)) throw new TypeError('Give the calls as an array of { tool, args }.');
    return calls.map((call: CallRequest) => {
      const tool = this.registry.nameOf(call?.tool);
      const { args, id, useResults } = call;
      const lack = this.registry.links.missing.get(tool);
      if (lack) throw lack();
      if (useResults && !isHandleList(useResults))
        throw new TypeError('useResults must be an array of handles.');
      return { tool, args, id, useResults };
    });
  }

  /** Begins a run. Its id starts with `prefix`, by which a protocol can tell its own among the stored runs. */
  open(options: SessionOptions = {}, prefix = ''): Session {
    checkRunOptions(options);
    const { threadId, dryRun, standsAlone, untrustedForMs, key } = options;
    const header = {
      threadId,
      dryRun: !!dryRun,
      grants: this.grants(options.grants),
      agent: this.name,
      hasLocals: options.locals !== undefined || undefined,
      standsAlone,
      untrustedForMs,
      key,
    };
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
      // Anyone may cancel a run, and an adapter has found its own by a ticket.
      if (!options.standsAlone && !options.signal?.aborted) checkOwner(run, this.name);
      return work(this.#enter(run, options));
    });
  }

  setup(
    id: string,
    { maxConcurrency, isStored, isUnnamed, Memory }: SessionOptions,
    header?: RunSetup['header'],
  ): RunSetup {
    return {
      id,
      header,
      graph: () => this.graph,
      executor: this.executor(),
      threads: this.store,
      keeper: this.store,
      lock: (threadId, name, signal) => lockThread(this.store, threadId, name, signal, isUnnamed),
      Memory,
      isStored,
      isUnnamed,
      maxConcurrency: maxConcurrency ?? this.options.maxConcurrency ?? Infinity,
      Finals: this.Finals,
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
    const { destructive, untrusted, approvalTtlMs, onInterrupt } = this.options;
    const {
      privateData = {},
      answeredBy,
      locals,
      pauses,
      around,
      hold,
      waivedFor,
      delegate = this.delegate,
    } = options;
    const { vault } = run.executor;
    const { keyring } = vault;
    const { reserved, header } = run.journal;
    const keys = Object.keys(privateData).filter((key) => privateData[key] != null && !reserved.has(key));
    if (keys[0] !== undefined) run.scheduler.append({ type: 'reserved', keys });
    for (const key of reserved) keyring.reserved.add(key);
    const listeners = this.setUp(vault, header.threadId, options);
    const session: Session = new Session(run, {
      grants: this.grants(options.grants),
      approve: destructive !== 'allow',
      untrusted,
      approvalTtlMs,
      answeredBy: answeredBy && vault.redactText(answeredBy),
      locals,
      pauses,
      around,
      hold,
      waivedFor,
      onInterrupt: options.onInterrupt ?? onInterrupt,
      listeners,
      delegate: delegate && ((...given) => delegate.relay(session, ...given)),
    });
    return session;
  }
}

export function coreOf(box: object): Core {
  const core = (box as { [CORE]?: Core } | undefined)?.[CORE];
  if (!core) throw new TypeError('Expected a Toolbox.');
  return core;
}
