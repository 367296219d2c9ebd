// A handle is `tool#slot.token`. Its slot in the store is named after the call's arguments, so a later call with
// equal arguments replaces it. Its token is random, and is what cannot be guessed.

import { type Core, type KeptCall, keptOf, type PastTurn, render, type Session } from '../../run/index.js';
import { canonical } from '../../schema/canonical.js';
import type { Json } from '../../schema/schema.js';
import { identityOf } from '../../secrets/sealing.js';

export const HOUR_MS = 60 * 60 * 1000;

/** Of one call. Each costs a look in the store. */
const MAX_HANDLES = 100;

/** `calls` ends with the call itself. Before it is the call that a `before` edge held, if any. */
type Slot = { readonly handle: string; readonly calls: readonly KeptCall[] } | null | undefined;

export const toolOf = (handle: string): string => handle.split('#')[0]!;
const slotOf = (handle: string): string => handle.replace(/\.[^.]*$/, '');

export async function digest(value: unknown): Promise<string> {
  const hash = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(canonical(value)));
  return base64Url(new Uint8Array(hash));
}

export function randomToken(): string {
  return base64Url(crypto.getRandomValues(new Uint8Array(15)));
}

function base64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_');
}

/** What the store keeps for one caller. Anonymous callers have no `owner`, and hold a handle as they would a key. */
export class Handles {
  readonly #core: Core;
  readonly #owner: string | undefined;
  readonly #dryRun: boolean;

  constructor(core: Core, owner: string | undefined, dryRun: boolean) {
    this.#core = core;
    this.#owner = owner;
    this.#dryRun = dryRun;
  }

  get #prefix(): string {
    return `mcp1 ${JSON.stringify([this.#owner, this.#dryRun])} `;
  }

  async get(keys: readonly string[]): Promise<readonly (Json | undefined)[]> {
    return keys[0] === undefined ? [] : this.#core.store.get(keys.map((key) => this.#prefix + key));
  }

  put(key: string, value: unknown, lifeMs: number): Promise<void> {
    return this.#core.store.put(
      this.#prefix + key,
      value as Json,
      new Date(Date.now() + lifeMs),
      this.#owner,
    );
  }

  /** The calls behind those of the handles that are still good. */
  async find(handles: readonly string[]): Promise<Map<string, PastTurn[]>> {
    const found = new Map<string, PastTurn[]>();
    if (handles.length === 0) return found;
    const wanted = [...new Set(handles)]
      .filter((one) => /^[^\s#]{1,200}#[\w.-]{1,40}$/.test(one))
      .slice(0, MAX_HANDLES);
    const slots = (await this.get(wanted.map(slotOf))) as Slot[];
    for (const [at, handle] of wanted.entries()) {
      const [slot, tool] = [slots[at], toolOf(handle)];
      if (slot?.handle !== handle || slot.calls[0]!.hash !== this.#core.graph.entry(tool)?.hash) continue;
      found.set(
        handle,
        slot.calls.map((kept) => ({ calls: [{ tool, handle, kept }] })),
      );
    }
    return found;
  }

  /** Ends the handle of an earlier equal call. Gives a new one if this call has ended and others can build on it. */
  async keep(session: Session, used: readonly string[]): Promise<string | undefined> {
    const own = session.calls[0]!;
    const { tool, args, ending, hasStarted, index } = own;
    const { graph } = this.#core;
    const isHeld =
      ending?.error?.code === 'reevaluate_required' &&
      graph.node(tool).triggers.some(({ timing }) => timing === 'before');
    const isUsable = isHeld || (ending && !render(own).error);
    if (!isUsable && !(hasStarted && this.#owner !== undefined)) return undefined;

    const given = used.filter((handle) => toolOf(handle) !== tool).map(slotOf);
    const name = this.#owner === undefined ? randomToken() : await digest([identityOf(args), given]);
    const handle = `${tool}#${name.slice(0, 10)}.${randomToken()}`;
    const calls = session.callsOf(tool).filter((call, at) => at === 0 || call.index === index);
    const slot = isUsable ? { handle, calls: calls.map((call) => keptOf(session, call)) } : null;
    await this.put(slotOf(handle), slot, graph.recalled.has(tool) ? 24 * HOUR_MS : HOUR_MS);
    return slot?.handle;
  }
}
