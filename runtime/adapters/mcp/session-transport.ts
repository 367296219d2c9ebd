// On the 2025 protocol a form's answer and a call's cancellation each come in a request of their own, which may reach
// another instance than the one that runs the call. That instance leaves the message in the store, where the other looks
// for it. If the call's stream breaks, the client comes back with the id of the last event that it got. That is the
// form's id, which says how any instance can go on with the call.

import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  type Server,
  type TransportSendOptions,
  WebStandardStreamableHTTPServerTransport as Transport,
  type WebStandardStreamableHTTPServerTransportOptions as TransportOptions,
} from '@modelcontextprotocol/server';
import { sleep } from '../../abortable.js';
import type { PrivateData } from '../../host.js';
import type { Core } from '../../run/index.js';
import { digest, randomToken } from '../../tokens.js';
import { attempt } from '../../schema/kinds.js';
import type { Json } from '../../schema/schema.js';
import type { Sealed } from '../../secrets/sealed.js';
import type { Vault } from '../../secrets/vault.js';
import { after, FORM_MS } from '../../stores/lifetimes.js';
import type { Resumption } from './forms.js';

const CANCELLED = 'notifications/cancelled';

const LOOK_EVERY_MS = 500;

/** How long a cancellation waits in the store for the instance that runs its call. That call may have ended already. */
const CANCELLATION_MS = 20 * LOOK_EVERY_MS;

/** The SDK's client comes back only twice, so this gives a server six seconds to restart. */
const RECONNECT_MS = 3000;

/** Only a form's event has an id, and `resume` serves it without a replay. */
const eventStore: TransportOptions['eventStore'] = {
  storeEvent: async (_stream, message) => ('method' in message && 'id' in message ? `${message.id}` : ''),
  replayEventsAfter: () => Promise.reject(new Error('No event is kept.')),
};

/** Stands in the store for a form that has no answer yet. An answer is stored only in place of this. */
const OPEN = 'open';

/** Names what a session keeps in the store: a form's answer by the form's id, or a call's cancellation. */
type Slot = RequestId | readonly [typeof CANCELLED, requestId: unknown];

type Timer = ReturnType<typeof setInterval>;

interface Asked {
  /** The id that the SDK gave the request. */
  readonly ownId: RequestId;
  readonly timer: Timer;
}

export class SessionTransport extends Transport {
  /** The caller's own, as its latest request had it. */
  privateData: PrivateData | undefined;
  readonly #core: Core;
  readonly #sessionKey: string;
  readonly #onError: (error: unknown) => void;
  /** The forms that wait for an answer, by the id that the client was given. */
  readonly #asked = new Map<RequestId, Asked>();
  /** By request id, the calls that this instance is serving. Each has a timer that looks for its cancellation. */
  readonly #calls = new Map<unknown, Timer>();

  constructor(core: Core, sessionKey: string, onError: (error: unknown) => void, options: TransportOptions) {
    super({ ...options, eventStore, retryInterval: RECONNECT_MS });
    this.#core = core;
    this.#sessionKey = sessionKey;
    this.#onError = onError;
  }

  async serve(server: Server): Promise<void> {
    await server.connect(this);
    const deliver = this.onmessage!;
    this.onmessage = (message, extra) => {
      const { method, id, params } = message as Partial<JSONRPCRequest>;
      if (method === 'tools/call' && id !== undefined) this.#watch(id);
      if (method === CANCELLED && !this.#unwatch(params?.requestId))
        this.#put([CANCELLED, params?.requestId], true, CANCELLATION_MS).catch(this.#onError);
      if ('method' in message || message.id === undefined) return deliver(message, extra);
      const ownId = this.#end(message.id);
      if (ownId === undefined) this.#leave(message.id, message).catch(this.#onError);
      else deliver({ ...message, id: ownId }, extra);
    };
  }

  /** Every instance counts its requests from 0, so under the SDK's ids one form's answer could approve another. */
  override async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!('method' in message)) return (this.#unwatch(message.id), super.send(message, options));
    if ('id' in message) {
      const parts = [randomToken(), options?.relatedRequestId, JSON.parse(options?.resumptionToken ?? '{}')];
      const id = encodeURIComponent(JSON.stringify(parts));
      const timer = setInterval(() => void this.#look(id).catch(this.#onError), LOOK_EVERY_MS);
      this.#asked.set(id, { ownId: message.id, timer });
      await this.#put(id, OPEN).catch(this.#onError);
      return super.send({ ...message, id }, options).catch((thrown: unknown) => {
        this.#end(id);
        throw thrown;
      });
    }
    const cancelled = message.method === CANCELLED && message.params?.requestId;
    const [requestId] = [...this.#asked].find(([, { ownId }]) => ownId === cancelled) ?? [];
    if (requestId === undefined) return super.send(message, options);
    this.#end(requestId);
    return super.send({ ...message, params: { ...message.params, requestId } }, options);
  }

  /**
   * Gives a new stream for the call whose form had this id, or nothing if no form could have it. Once the form is
   * answered, the call is repeated through `post` as a 2026 client would repeat it.
   */
  resume(formId: string, post: (message: JSONRPCMessage) => Promise<Response>): Response | undefined {
    const form = readFormId(formId);
    if (!form) return undefined;
    const { id, name, requestState, field } = form;
    const { readable, writable } = new TransformStream<Uint8Array>();
    const goOn = async (): Promise<void> => {
      const writer = writable.getWriter();
      const write = (text: string): Promise<void> => writer.write(new TextEncoder().encode(text));
      this.#watch(id);
      let stored: Json | undefined;
      try {
        // This stream may break too.
        await write(`id: ${formId}\ndata: \n\n`);
        while ((stored = await this.#get(formId)) === OPEN && this.#calls.has(id)) {
          await sleep(LOOK_EVERY_MS, undefined);
          await write(':\n\n');
        }
        if (!this.#calls.has(id)) return await writer.close();
      } finally {
        this.#unwatch(id);
        writer.releaseLock();
      }
      await this.#put(formId, null, 0);
      const answer = stored && this.#open(stored);
      const inputResponses = field && answer && 'result' in answer ? { [field]: answer.result } : {};
      const params = { name, requestState, inputResponses };
      await (await post({ jsonrpc: '2.0', id, method: 'tools/call', params })).body!.pipeTo(writable);
    };
    // A client that is still there comes back once more.
    goOn().catch((thrown: unknown) => writable.abort(thrown));
    const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache, no-transform' };
    return new Response(readable, { headers });
  }

  /** Its forms stay open in the store, for the instance that their clients come back to. */
  override close(): Promise<void> {
    for (const { timer } of this.#asked.values()) clearInterval(timer);
    this.#asked.clear();
    for (const id of this.#calls.keys()) this.#unwatch(id);
    return super.close();
  }

  /** Looks for a cancellation of this call that has reached another instance, until the call ends. */
  #watch(requestId: RequestId): void {
    const look = async (): Promise<void> => {
      if (!(await this.#get([CANCELLED, requestId])) || !this.#calls.has(requestId)) return;
      this.onmessage!({ jsonrpc: '2.0', method: CANCELLED, params: { requestId } });
      await this.#put([CANCELLED, requestId], null, 0);
    };
    this.#unwatch(requestId);
    this.#calls.set(
      requestId,
      setInterval(() => void look().catch(this.#onError), LOOK_EVERY_MS),
    );
  }

  /** Gives whether this instance was serving the call. */
  #unwatch(requestId: unknown): boolean {
    clearInterval(this.#calls.get(requestId));
    return this.#calls.delete(requestId);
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
    if (stored && stored !== OPEN) this.onmessage!(this.#open(stored));
  }

  #open(answer: Json): JSONRPCMessage {
    return this.#vault().open(answer as unknown as Sealed) as JSONRPCMessage;
  }

  /** A person may type a private value into a form, and a store is given none. */
  #vault(): Vault {
    const { vault } = this.#core.executor();
    vault.keyring.refresh(this.privateData);
    return vault;
  }

  async #get(id: Slot): Promise<Json | undefined> {
    return (await this.#core.store.get([await this.#keyOf(id)]))[0];
  }

  async #put(id: Slot, value: Json, lifeMs = FORM_MS): Promise<void> {
    await this.#core.store.put(await this.#keyOf(id), value, after(lifeMs));
  }

  async #keyOf(id: Slot): Promise<string> {
    return `mcp1 answer ${await digest(this.#sessionKey, id)}`;
  }
}

/** The client could have sent all of this in a call of its own, so nothing here needs to be trusted. */
function readFormId(formId: string): (Resumption & { readonly id: RequestId }) | undefined {
  return attempt(() => {
    const [, id, resumption] = JSON.parse(decodeURIComponent(formId)) as [string, RequestId, Resumption];
    return resumption.requestState ? { ...resumption, id } : undefined;
  });
}
