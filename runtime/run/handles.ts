// The store of results for calls that stand alone. A handle cannot be guessed, and is good only for its owner: the
// thread or the caller. Where no owner is known, whoever holds a handle may use it, as they would a key.

import type { Json } from '../schema/schema.js';
import { checkOf } from '../secrets/finder.js';
import { randomToken } from '../tokens.js';
import type { ToolGraph } from '../tool/graph.js';
import type { Host } from './alone.js';
import { identityOfCall } from './inputs.js';
import type { Call } from './journal.js';
import { EdgeMemory, type Kept, keptOf } from './kept.js';
import { lockThread } from './locks.js';
import type { Mark, Opened } from './records.js';
import type { Session } from './session.js';
import { untrustedToolsOf } from './untrusted.js';
import { after, CONVERSATION_MS, HANDLE_MS } from '../stores/lifetimes.js';
import { NO_THREAD, type Store } from '../stores/store.js';

type Owner = Partial<Pick<Opened, 'threadId' | 'dryRun'>>;

type Stored = { readonly handle: string; readonly kept: Kept } | null | undefined;

function keyOf({ threadId, dryRun }: Owner, name: string): string {
  return `handle ${JSON.stringify([threadId, !!dryRun])} ${name}`;
}

function put(
  store: Store,
  owner: Owner,
  name: string,
  value: unknown,
  lifeMs = CONVERSATION_MS,
): Promise<void> {
  return store.put(keyOf(owner, name), value as Json, after(lifeMs), owner.threadId);
}

/**
 * An owner's handle is `tool#token.slot`. The slot is named after the call's arguments, so a later call with equal ones
 * takes its place in the store. Without an owner nothing is replaced, and there is no slot.
 */
function placeOf(handle: string): string {
  return handle.replace(/#.*\./, '#.');
}

/** The result behind a handle, unless it has expired or its owner has made an equal call since. */
export async function findResult(
  { core: { store }, options }: Host,
  handle: string,
): Promise<Kept | undefined> {
  const isWellFormed = /^[^\s#]{1,200}#[\w-]{16}(\.\w{1,7})?$/.test(handle);
  const [stored] = (isWellFormed ? await store.get([keyOf(options, placeOf(handle))]) : []) as Stored[];
  return stored?.handle === handle ? stored.kept.with(-1, { ...stored.kept.at(-1)!, handle }) : undefined;
}

/**
 * Extends the life of a paused call's handles. Only a call without an owner needs that, since it reads its handles
 * again when its approval comes.
 */
export async function prolong({ core: { store }, options }: Host, handles: readonly string[]): Promise<void> {
  for (const handle of options.threadId === undefined ? handles : []) {
    const [stored] = await store.get([keyOf(options, handle)]);
    if (stored) await put(store, options, handle, stored);
  }
}

/**
 * Marks each handle as used up for its tool, which is undone if the call never starts. If one was used up already, it
 * marks none and gives that one.
 */
export async function spend(
  { core: { store }, options }: Host,
  session: Session,
  paired: readonly (readonly [handle: string, tool: string])[],
): Promise<string | undefined> {
  const names = paired.map((pair) => `used ${pair.join(' ')}`);
  const lock = await lockThread(store, options.threadId ?? NO_THREAD, 'handles');
  try {
    const used = (await store.get(names.map((name) => keyOf(options, name)))).findIndex(Boolean);
    if (used >= 0) return paired[used]![0];
    for (const name of names) await put(store, options, name, true);
    session.note('spent', names);
    return undefined;
  } finally {
    await lock?.release();
  }
}

/** Whether a `before` edge has held the call, which then gets a handle although it has no result. */
export function isHeld({ ending, tool, started }: Call, graph: ToolGraph): boolean {
  const isTrigger = graph.node(tool.name).triggers.some(({ timing }) => timing === 'before');
  return isTrigger && !started && ending?.error?.code === 'reevaluate_required';
}

/** The memory of a call that stands alone. It keeps results behind handles. */
export class HandleMemory extends EdgeMemory {
  /** Settles when the last result is in the store, with the store's error if it refused. */
  keeping: Promise<unknown> | undefined;

  override handleFor(tool: string): string {
    return `${tool}#${randomToken()}`;
  }

  override handleOf(call: Call): string {
    return this.#isOwned
      ? `${call.handle}.${checkOf(`${call.started} ${identityOfCall(call, this.run.scheduler.graph)}`).toString(36)}`
      : call.handle;
  }

  override async markOf(call: Call, mayBeOld?: boolean): Promise<Mark> {
    // A handle may outlast its thread in the store. A thread without a write mark is therefore given one, so that no
    // reading is kept under the empty mark that a lost thread has too.
    return (await super.markOf(call, mayBeOld)) || (this.wrote() as Promise<Mark>);
  }

  override ended(call: Call): void {
    super.ended(call);
    const { journal } = this.run;
    for (const name of call.started || !call.isShown ? [] : ((journal.notes.get('spent') ?? []) as string[]))
      void this.run.ledger.enqueue(() => put(this.#store, journal.header, name, false));
  }

  override keep(call: Call): void {
    const { journal, graph } = this.run.scheduler;
    const { header } = journal;
    const { tool, ending, started, isShown } = call;
    const isUsable = !ending!.error || isHeld(call, graph);
    if (!isShown || !graph.node(tool.name).isNeeded || !(isUsable || (started && this.#isOwned))) return;
    const handle = this.handleOf(call);
    const stored: Stored = isUsable ? { handle, kept: keptOf(call) } : null;
    const lifeMs = graph.recalled.has(tool.name) ? CONVERSATION_MS : HANDLE_MS;
    // The call has run, so its model must hear of that even if the store refuses.
    this.keeping = this.run.ledger.enqueue(() =>
      put(this.#store, header, placeOf(handle), stored, lifeMs).catch((thrown: unknown) => thrown),
    );
  }

  /** Without a thread nothing says what the model has read, so it may have read any untrusted tool's text. */
  override async exposures(): Promise<string[]> {
    return this.#isOwned ? super.exposures() : untrustedToolsOf(this.run.scheduler.graph);
  }

  get #isOwned(): boolean {
    return this.run.journal.header.threadId !== undefined;
  }

  /** The run of a call that stands alone is always kept by the toolbox's own store. */
  get #store(): Store {
    return this.run.setup.keeper as Store;
  }
}
