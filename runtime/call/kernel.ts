// The kernel: what a toolbox holds, how one request is set up, and a call that needs nothing else. The engine in
// `run/` uses the same set-up, admission and executor for the calls that may pause or must be recorded.

import { unlessAborted } from '../abortable.js';
import type { Limits, Middleware, RunOptions } from '../host.js';
import { Keyring } from '../secrets/keyring.js';
import { promises } from '../secrets/objects.js';
import { SharedSecrets } from '../secrets/shared-secrets.js';
import { Vault } from '../secrets/vault.js';
import { memoryStore } from '../stores/memory.js';
import type { Store } from '../stores/store.js';
import type { ToolGraph } from '../tool/graph.js';
import { ALL_FLAGS, permissionFlags, type Permissions } from '../tool/permissions.js';
import { Registry } from '../tool/registry.js';
import type { ToolboxOptions } from '../toolbox-options.js';
import { admitCall, type ToolCall } from './admit.js';
import { edges } from './edges.js';
import { emitEnd } from './events.js';
import { LocalExecutor } from './executor.js';
import { aborted, type Ending, type Listener } from './job.js';

/** What the requests to one toolbox share. */
export class Kernel {
  readonly options: ToolboxOptions;
  readonly registry: Registry;
  readonly store: Store;
  readonly limits: Required<Limits>;
  readonly middleware: readonly Middleware[];
  readonly secrets: SharedSecrets;
  readonly #grants: number;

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
    this.#grants = permissionFlags(options.grants ?? ALL_FLAGS);
  }

  /** The same object until a tool is added. Throws if the tools are wired wrongly. */
  get graph(): ToolGraph {
    return this.registry.links.graph;
  }

  /** The toolbox's grants, narrowed by a request's. */
  grants(own?: Permissions): number {
    return own === undefined ? this.#grants : this.#grants & permissionFlags(own);
  }

  /** Runs the bodies of one request, with a vault of its own. */
  executor(): LocalExecutor {
    return new LocalExecutor(this, new Vault(new Keyring(this.secrets, this.store.checker)));
  }

  /** Teaches `vault` every secret of a request, its thread's passwords included, and gives the request's listeners. */
  setUp({ keyring }: Vault, threadId: string | undefined, { privateData, onEvent }: RunOptions): Listener[] {
    if (threadId !== undefined) edges?.passwordsOf(keyring, this.store, threadId);
    keyring.refresh(privateData);
    return [this.options.onEvent, onEvent].filter((listener) => listener !== undefined);
  }
}

/** Admits and executes one call, and records nothing. `Core#needsRun` tells which calls cannot take this route. */
export async function callPlainly(
  kernel: Kernel,
  request: ToolCall,
  options: RunOptions,
): Promise<{ readonly ending: Ending; readonly vault: Vault }> {
  checkRunOptions(options);
  const { threadId, locals, signal } = options;
  const dryRun = !!options.dryRun;
  const executor = kernel.executor();
  const { vault } = executor;
  const listeners = kernel.setUp(vault, threadId, options);
  // A private value may be a promise that has resolved already. Waiting a tick lets it be read first.
  if (promises.seen > promises.resolved) await Promise.resolve();

  const grants = kernel.grants(options.grants);
  const admission = admitCall(kernel.graph, executor, { grants, dryRun, locals }, request);
  const { tool, args, error } = admission;
  const [runId, callId] = [crypto.randomUUID(), request.id ?? `${tool}#1`];
  const abort = new AbortController();
  let hasStarted = false;
  const execute = (): Promise<Ending> => {
    hasStarted = true;
    const job = { tool, callId, idempotencyKey: `${runId}.0`, threadId, dryRun, args: args!, injected: [] };
    return executor.execute(job, { runId, abort, listeners, locals });
  };
  const ending: Ending = error
    ? { status: 'error', error }
    : ((await unlessAborted(execute, signal, () => abort.abort(signal!.reason))) ??
      aborted(tool, hasStarted));
  if (listeners[0]) emitEnd(listeners, { runId, callId, tool }, ending, vault, admission);
  return { ending, vault };
}

function checkToolboxOptions(options: ToolboxOptions): void {
  const { store, middleware = [], limits, approvalTtlMs, maxConcurrency } = options;
  refuseStrayDryRun(options, /^dry.?run$/i);
  if (Array.isArray(options)) throw new TypeError('Give the tools as { tools }.');
  if (store && typeof store !== 'object')
    throw new TypeError('store must be a Store, such as memoryStore().');
  for (const name of ['destructive', 'untrusted'] as const) {
    if (!['ask', 'allow', 'deny'].includes(options[name] ?? 'ask'))
      throw new TypeError(`${name} must be 'ask', 'allow' or 'deny'.`);
  }
  if (!Array.isArray(middleware) || middleware.some((wrap) => typeof wrap !== 'function'))
    throw new TypeError('middleware must be an array of functions, each (call, next) => result.');
  checkCounts({ ...limits, approvalTtlMs, maxConcurrency });
}

export function checkRunOptions(options: RunOptions): void {
  refuseStrayDryRun(options, /^(?!dryRun)[dD]ry.?[rR]un$/);
  if (typeof (options.answeredBy ?? '') !== 'string') throw new TypeError('answeredBy must be a string.');
  checkCounts({ maxConcurrency: options.maxConcurrency });
}

export function checkCounts(counts: Readonly<Record<string, number | undefined>>): void {
  for (const name in counts) {
    const value = counts[name] ?? Infinity;
    if (value !== Infinity && !(Number.isInteger(value) && value > 0))
      throw new TypeError(`${name} must be a whole number above zero.`);
  }
}

/** Throws on a dry-run option in a place where it has no effect. Ignoring it would let tools act for real. */
function refuseStrayDryRun(options: object, stray: RegExp): void {
  for (const name in options) {
    if (options[name as keyof object] && stray.test(name))
      throw new TypeError(`${name} does nothing here. Give dryRun to a call or a run.`);
  }
}
