// A call of a loop that is not ours: MCP, the AI SDK, OpenAI Agents or LangChain. It knows of no other call, so it must
// name each result that it builds on. This file reads those names, makes the call, and says what the model is shown.

import type { ToolCall } from '../call/admit.js';
import { type Admission, type Ending, failure, type NamedInput } from '../call/job.js';
import { callPlainly } from '../call/kernel.js';
import { render, type Rendered } from '../call/render.js';
import type { ToolEvent } from '../host.js';
import { attempt } from '../schema/kinds.js';
import { ANY } from '../schema/rule.js';
import { identityOf, isRedacted } from '../secrets/sealing.js';
import type { Vault } from '../secrets/vault.js';
import type { Edge } from '../tool/graph.js';
import { needsNoInput, RESULT_HANDLE, USE_RESULTS } from '../tool/inputs.js';
import { isRepeatable, mayWrite } from '../tool/registered-tool.js';
import { mayNeedApproval } from './approval.js';
import { type CallStatus, INNER } from './call-status.js';
import type { Core, SessionOptions } from './core.js';
import { findResult, HandleMemory, isHeld, prolong, spend } from './handles.js';
import { missing, namingsOf, unknownHandle } from './inputs.js';
import { adopt } from './kept.js';
import { isUnknownRun } from './ledger.js';
import { Session } from './session.js';
import { markUnseen } from './unseen-results.js';
import { isScript, untrustedToolsOf } from './untrusted.js';

export { sourcesOf } from './unseen-results.js';

/** How many handles one call may pass. Each costs a read from the store. */
const MAX_HANDLES = 100;

/** The toolbox, and the options under which one request's calls run. Their `threadId` owns the handles. */
export interface Host {
  readonly core: Core;
  readonly options: SessionOptions;
  /** The calls whose results are in the framework's chat. They can only make a call need approval. */
  readonly history?: () => ToolCall[];
}

/** A call that has a run. */
export interface Underway {
  readonly session: Session;
  readonly status: CallStatus;
}

/** What a model is shown of a call. For the host, `cause` is what a body threw, and `fault` why no handle was kept. */
export type Shown = Rendered & { readonly cause?: unknown; readonly fault?: unknown };

/** Whether a call of the tool may come to an approval, its own or that of a call that is made for it. */
export function mayAsk({ core, options }: Host, tool: string): boolean {
  const { graph } = core;
  if (isScript(graph, tool)) return true;
  const mayBeExposed = options.threadId !== undefined || untrustedToolsOf(graph).length > 0;
  const reached = new Set([tool]);
  for (const name of reached) {
    const entry = graph.entry(name);
    if (entry && mayNeedApproval(entry, mayBeExposed)) return true;
    for (const edge of graph.node(name).needs)
      if (isRepeatable(graph.entry(edge.tool))) reached.add(edge.tool);
  }
  return false;
}

/** A vault with a request's secrets, for work outside its run. */
export function vaultFor({ core, options }: Host): Vault {
  const { vault } = core.executor();
  core.setUp(vault, options.threadId, options);
  return vault;
}

/**
 * What may go into a stored digest in the place of a call's arguments: themselves, unless they quote a private value.
 * A reader of the store could test guesses of that value against a digest of the real arguments.
 */
export function digestible(host: Host, args: unknown): unknown {
  const vault = vaultFor(host);
  const sealed = vault.isEmpty ? undefined : vault.seal(args, ANY);
  return sealed && isRedacted(sealed) ? identityOf(sealed) : args;
}

/** What to add to the refusal of an answer that fits no call. A digest of a private value depends on the signing key. */
export function adviceOnDigest(host: Host, args: unknown): string {
  return attempt(() => digestible(host, args) !== args)
    ? ' For the host: The arguments quote a private value, so give every process the same privateData and signingKey.'
    : '';
}

/** Makes the call in the kernel alone. Gives nothing if it needs a run. */
export function tryPlainly(host: Host, call: ToolCall): Promise<Shown> | undefined {
  const { core, options } = host;
  const { graph } = core;
  const { tool } = call;
  if (
    core.needsRun(tool, options) ||
    graph.isWired(tool) ||
    // Even without an owner, a write must put the readings behind handles out of date.
    (graph.hasReadings && mayWrite(graph.entry(tool))) ||
    graph.entry(tool)?.withhold ||
    mayAsk(host, tool)
  )
    return undefined;
  return callPlainly(core, call, options).then(({ ending }) => {
    const rendered = render({ tool, ending, graph, maxResultChars: core.limits.maxResultChars });
    return ending.error ? { ...rendered, cause: ending.cause } : rendered;
  });
}

function aloneOptions(options: SessionOptions): SessionOptions {
  return { isStored: 'onPause', ...options, standsAlone: true, Memory: HandleMemory };
}

/** A run for one call. With `hears`, listeners get only the events that it lets through. */
export function openAlone(
  { core, options }: Host,
  prefix?: string,
  hears?: (event: ToolEvent) => boolean,
): Session {
  const session = core.open(aloneOptions(options), prefix);
  if (!hears) return session;
  const listeners = session.terms.listeners.map(
    (listener) => (event: ToolEvent) => hears(event) && listener(event),
  );
  return new Session(session[INNER], { ...session.terms, listeners });
}

/** Does `work` on a stored call's run, which is claimed meanwhile. Gives nothing if the run is gone. */
export async function reopenAlone<Value>(
  { core, options }: Host,
  id: string,
  work: (session: Session) => Promise<Value>,
): Promise<Value | undefined> {
  try {
    return await core.reopen(id, aloneOptions(options), work);
  } catch (thrown) {
    if (isUnknownRun(thrown)) return undefined;
    throw thrown;
  }
}

/** Resolves when the call has ended, or cannot go on. */
export function begin(host: Host, call: ToolCall, session = openAlone(host)): Promise<Underway> {
  const { core, options } = host;
  const run = session[INNER];
  return session.hold(async () => {
    if (untrustedToolsOf(core.graph)[0]) await markUnseen(host, session, call);
    const { tool, ...given } = run.admit(call, session.terms);
    const admission = given.error ? given : await new Naming(host, session).complete(tool, given);
    const handle = core.graph.entry(call.tool) && (run.memory as HandleMemory).handleFor(tool);
    await session.turn([{ tool: call.tool, id: call.id ?? crypto.randomUUID(), handle, admission }], options);
    return { session, status: session.calls[0]! };
  });
}

export async function shownOf({ session, status }: Underway): Promise<Shown> {
  const memory = session[INNER].memory as HandleMemory;
  const { handle: _handle, ...rendered } = render(status);
  const shown = { ...rendered, cause: session.cause, fault: await memory.keeping };
  const { graph, tool, ending } = status;
  const handle = memory.handleOf(status[INNER]);
  const { error } = rendered;
  if (!error) return ending && graph.node(tool).isNeeded && !shown.fault ? { ...shown, handle } : shown;
  let advice = '';
  if (isHeld(status[INNER], graph)) advice = ` Then pass ${USE_RESULTS}: ["${handle}"].`;
  if (error.code === 'invalid_reference' && !status.hasStarted && session.header.threadId === undefined)
    advice = ` Pass the ${RESULT_HANDLE} of that result in ${USE_RESULTS}.`;
  return {
    ...shown,
    value: `${rendered.value as string}${advice}`,
    error: { ...error, message: error.message + advice },
  };
}

/** Keeps the handles that a paused call has passed for as long as it may wait. */
export function prolongHandles(host: Host, { [INNER]: run }: Session): Promise<void> {
  const passed = run.journal.calls.filter(({ planned }) => planned.replayed === 'earlier');
  return prolong(
    host,
    passed.map(({ handle }) => handle),
  );
}

/** Checks that one call, and each call that it asks for, names all that it needs. Their results go into the run. */
class Naming {
  readonly #host: Host;
  readonly #session: Session;
  /** By handle, how each call ended. */
  readonly #found = new Map<string, Ending>();
  /** The handles that are good for one call of a tool, as an `each` edge pairs calls. */
  readonly #paired: [handle: string, tool: string][] = [];

  constructor(host: Host, session: Session) {
    this.#host = host;
    this.#session = session;
  }

  async complete(tool: string, admission: Admission): Promise<Admission> {
    const whole = await this.#complete(tool, admission);
    if ('status' in whole) return { args: admission.args, error: whole.error };
    const used = this.#paired[0] && (await spend(this.#host, this.#session, this.#paired));
    return used ? { args: admission.args, error: unknownHandle(tool, used).error } : whole;
  }

  async #complete(name: string, admission: Admission): Promise<Admission | Ending> {
    const { graph } = this.#host.core;
    const { triggers } = graph.node(name);
    const [namings, spare, needs] = namingsOf(admission, graph.node(name).needs);
    const named = admission.inputs ?? [];
    const passed = [
      ...(admission.useResults ?? []),
      ...named.flatMap(([, , naming]) => (typeof naming === 'string' ? naming : [])),
    ];
    for (const handle of passed) {
      const isRelated = toolOf(handle) === name || needs.some(({ tool }) => tool === toolOf(handle));
      if (!isRelated || !(await this.#adopt(handle))) return unknownHandle(name, handle);
    }
    const handleOf = (tool: string, fits: (ending: Ending) => unknown): string | undefined =>
      passed.find((handle) => toolOf(handle) === tool && fits(this.#found.get(handle)!));

    for (const { timing, instanceControl } of triggers) {
      if (timing === 'after') continue;
      const own = handleOf(name, ({ error }) => error ?? instanceControl === 'all');
      // Without such a handle the scheduler holds the call, and the error gives the model the handle to pass next time.
      if (!own) return { args: admission.args };
      if (instanceControl === 'each') this.#paired.push([own, name]);
    }

    const inputs: NamedInput[] = [];
    for (const edge of needs) {
      const { tool } = edge;
      let naming = namings.get(edge);
      if (edge.kind !== 'tool') {
        const handle = handleOf(
          tool,
          ({ error }) => !error || (edge.kind === 'reevaluate' && edge.timing === 'before'),
        );
        if (handle && edge.kind === 'awaitFor' && edge.instanceControl === 'each')
          this.#paired.push([handle, name]);
        if (handle || edge.kind === 'producerReference') continue;
        if (edge.kind === 'awaitFor' && named.some(([, producer]) => producer === tool)) continue;
      }
      if (
        naming === undefined &&
        (edge.kind === 'reevaluate' || 'anyOf' in edge || !needsNoInput(graph, tool))
      )
        return this.#lacks(name, edge);
      naming ??= this.#session[INNER].executor.admit(tool, {}, this.#session.terms.locals);
      const whole = typeof naming === 'string' ? naming : await this.#complete(tool, naming);
      if (typeof whole === 'object' && 'status' in whole) return whole;
      inputs.push([edge.kind === 'tool' ? edge.arg : '', tool, whole]);
    }
    const isFollowed = (handle: string): boolean =>
      needs.some(({ kind, tool }) => kind !== 'tool' && tool === toolOf(handle));
    const stray = spare.find((handle) => toolOf(handle) !== name && !isFollowed(handle));
    if (stray !== undefined) return unknownHandle(name, stray);
    return {
      ...admission,
      inputs: inputs[0] && inputs,
      useResults: spare[0] ? spare.filter(isFollowed) : undefined,
      isOrdered: true,
    };
  }

  async #adopt(handle: string): Promise<boolean> {
    if (this.#found.has(handle)) return true;
    const kept = this.#found.size < MAX_HANDLES && (await findResult(this.#host, handle));
    if (!kept || !adopt(this.#session[INNER].scheduler, kept, 'earlier')) return false;
    this.#found.set(handle, kept.at(-1)!.ending);
    return true;
  }

  #lacks(name: string, edge: Edge): Ending {
    if (edge.kind === 'tool') return missing(name, edge, this.#host.core.graph);
    const advice = `Call that if you have not, then call ${name} again and pass ${USE_RESULTS}: [the ${RESULT_HANDLE} of ${edge.tool}].`;
    return failure('dependency_missing', `${name} follows a call of ${edge.tool}. ${advice}`, true);
  }
}

function toolOf(handle: string): string {
  return handle.slice(0, Math.max(0, handle.lastIndexOf('#')));
}
