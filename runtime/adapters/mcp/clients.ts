// Works out who a server's client is, and tells that client when the toolbox's tools change.

import type { Server, ServerContext } from '@modelcontextprotocol/server';
import type { Core } from '../../run/index.js';
import type { Caller } from './options.js';

/** Says who is making a request. An `id` that it leaves out is the connection's, if there is one. */
export type Identify = (
  context: ServerContext,
) => Partial<Caller> | undefined | Promise<Partial<Caller> | undefined>;

/** The toolboxes that have had a client without HTTP. Only the first such client gets the id `stdio`. */
const hasLocalClient = new WeakSet<Core>();

let abandoned: FinalizationRegistry<() => void> | undefined;

/** Makes the `Identify` of one connection. Where the host's own gives no `id`, the connection's id is added. */
export function identifier(core: Core, identify?: Identify): Identify {
  let connection: Partial<Caller> | undefined;
  const connectionOf = (context: ServerContext): Partial<Caller> =>
    (connection ??= { id: idOfConnection(core, context) });
  if (!identify) return connectionOf;
  return async (context) => {
    const caller = await identify(context);
    return caller && ('id' in caller ? checked(caller) : { ...connectionOf(context), ...caller });
  };
}

/** Gives nothing where a connection does not show who is calling. */
function idOfConnection(core: Core, { http, sessionId }: ServerContext): string | undefined {
  // A session's own id is a credential, and a caller's id reaches tools and stores.
  if (http) return sessionId ? crypto.randomUUID() : undefined;
  if (hasLocalClient.has(core)) return crypto.randomUUID();
  hasLocalClient.add(core);
  // A fixed id outlasts a restart. But other people's servers would have it too, if their machines share the store.
  return core.store.shared ? undefined : 'stdio';
}

/** Refuses an empty id, as all callers who got one by mistake would count as the same caller. */
export function checked<Given extends Partial<Caller>>(caller: Given): Given {
  if (typeof caller.id !== 'string' || !caller.id)
    throw new TypeError('A caller must have an id, which is a string.');
  return caller;
}

/** Tells the server's client of tools that are added. The toolbox does not keep the server alive. */
export function announceTo(core: Core, server: Server): void {
  const reference = new WeakRef(server);
  abandoned ??= new FinalizationRegistry((stop) => stop());
  abandoned.register(
    server,
    watchTools(core, () => announce(reference.deref())),
  );
}

export function announce(server: Server | undefined): void {
  // A client that is not connected will read the list when it is.
  server?.sendToolListChanged().catch(() => undefined);
}

/** Tools that are added together are announced once. Gives the function that stops it. */
export function watchTools({ registry }: Core, listener: () => void): () => void {
  let due: Promise<void> | undefined;
  const watcher = (): void => {
    due ??= Promise.resolve().then(() => {
      due = undefined;
      listener();
    });
  };
  registry.watchers.add(watcher);
  return () => void registry.watchers.delete(watcher);
}
