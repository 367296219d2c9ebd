// On the 2025 protocol a form's answer comes in a request of its own, which may reach another instance than the one
// whose call waits for it. That instance leaves the answer in the store, where the one that asked looks for it.

import {
  type JSONRPCMessage,
  type RequestId,
  type Server,
  WebStandardStreamableHTTPServerTransport as Transport,
  type WebStandardStreamableHTTPServerTransportOptions as TransportOptions,
} from '@modelcontextprotocol/server';
import type { Core } from '../../run/index.js';
import { digest, randomToken } from '../../tokens.js';
import type { Json } from '../../schema/schema.js';
import type { Sealed } from '../../secrets/sealed.js';
import type { Vault } from '../../secrets/vault.js';
import { after, FORM_MS } from '../../stores/lifetimes.js';

const LOOK_EVERY_MS = 500;

/** Stands in the store for a form that has no answer yet. No other answer is stored. */
const OPEN = 'open';

interface Asked {
  /** The id that the SDK gave the request. */
  readonly ownId: RequestId;
  readonly timer: ReturnType<typeof setInterval>;
}

export class SessionTransport extends Transport {
  readonly #core: Core;
  readonly #sessionKey: string;
  readonly #onError: (error: unknown) => void;
  /** By the id that the client was given. */
  readonly #asked = new Map<RequestId, Asked>();

  constructor(core: Core, sessionKey: string, onError: (error: unknown) => void, options: TransportOptions) {
    super(options);
    this.#core = core;
    this.#sessionKey = sessionKey;
    this.#onError = onError;
  }

  async serve(server: Server): Promise<void> {
    await server.connect(this);
    const deliver = this.onmessage!;
    this.onmessage = (message, extra) => {
      if ('method' in message || message.id === undefined) return deliver(message, extra);
      const ownId = this.#end(message.id);
      if (ownId === undefined) this.#leave(message.id, message).catch(this.#onError);
      else deliver({ ...message, id: ownId }, extra);
    };
  }

  /** Every instance counts its requests from 0, so under the SDK's ids one form's answer could approve another. */
  override async send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    if (!('method' in message)) return super.send(message, options);
    if ('id' in message) {
      const id = randomToken();
      const timer = setInterval(() => void this.#look(id).catch(this.#onError), LOOK_EVERY_MS);
      this.#asked.set(id, { ownId: message.id, timer });
      await this.#put(id, OPEN).catch(this.#onError);
      return super.send({ ...message, id }, options).catch((thrown: unknown) => {
        this.#end(id);
        throw thrown;
      });
    }
    const cancelled = message.method === 'notifications/cancelled' && message.params?.requestId;
    const [requestId] = [...this.#asked].find(([, { ownId }]) => ownId === cancelled) ?? [];
    if (requestId === undefined) return super.send(message, options);
    this.#end(requestId);
    return super.send({ ...message, params: { ...message.params, requestId } }, options);
  }

  override close(): Promise<void> {
    for (const id of this.#asked.keys()) this.#end(id);
    return super.close();
  }

  /** Stops waiting for an answer. Gives the SDK's id of the request, if this instance was waiting for it. */
  #end(id: RequestId): RequestId | undefined {
    const asked = this.#asked.get(id);
    if (!asked) return undefined;
    this.#asked.delete(id);
    clearInterval(asked.timer);
    this.#put(id, null, 0).catch(this.#onError);
    return asked.ownId;
  }

  async #leave(id: RequestId, answer: JSONRPCMessage): Promise<void> {
    if ((await this.#get(id)) === OPEN) await this.#put(id, this.#vault().seal(answer) as unknown as Json);
  }

  async #look(id: RequestId): Promise<void> {
    const stored = await this.#get(id);
    if (stored && stored !== OPEN)
      this.onmessage!(this.#vault().open(stored as unknown as Sealed) as JSONRPCMessage);
  }

  /** A person may type a private value into a form, and a store is given none. */
  #vault(): Vault {
    const { vault } = this.#core.executor();
    vault.keyring.refresh();
    return vault;
  }

  async #get(id: RequestId): Promise<Json | undefined> {
    return (await this.#core.store.get([await this.#keyOf(id)]))[0];
  }

  async #put(id: RequestId, value: Json, lifeMs = FORM_MS): Promise<void> {
    await this.#core.store.put(await this.#keyOf(id), value, after(lifeMs));
  }

  async #keyOf(id: RequestId): Promise<string> {
    return `mcp1 answer ${await digest(this.#sessionKey, id)}`;
  }
}
