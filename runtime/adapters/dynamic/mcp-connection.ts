// The connection to a server whose tools were imported. It reads the list again when the server says that it has
// changed, and connects again when it is lost.

import { messageOf } from '../../errors.js';
import { isClosed, listAll, type ListedTool, type McpCall, type McpClient, notRun } from './mcp-client.js';
import { type OfficialClient, send, statusOf } from './mcp-client.js';
import type { McpResult } from './mcp-results.js';

/** Makes a new client and connects it. */
export type Connect = () => McpClient | Promise<McpClient>;

export class Connection {
  readonly #source: McpClient | Connect;
  readonly #onList: (tools: ListedTool[]) => void;
  #client: OfficialClient | undefined;
  #opening: Promise<void> | undefined;
  /** The server no longer knows the client's session. */
  #isForgotten = false;
  #isListening = false;
  /** Lists are read one after another, so that an older one never replaces a newer. */
  #listing: Promise<unknown> = Promise.resolve();
  #isListDue = false;

  constructor(source: McpClient | Connect, onList: (tools: ListedTool[]) => void) {
    this.#source = source;
    this.#onList = onList;
  }

  /** Connects and reads the list. Calls that find the connection lost together share one attempt. */
  open(): Promise<void> {
    return (this.#opening ??= this.#connect().finally(() => (this.#opening = undefined)));
  }

  /** `check` throws if the call must not be sent under the list as it then is. */
  async call(call: McpCall, check: () => void, isRepeat = false): Promise<McpResult> {
    const mayReconnect = typeof this.#source === 'function';
    if (mayReconnect && (this.#opening || this.#isForgotten || isClosed(this.#client!))) {
      await this.open().catch((thrown: unknown) => {
        throw notRun(call.name, `its server could not be reached: ${messageOf(thrown)}`, true, thrown);
      });
    }
    const client = this.#client!;
    if (this.#needsListening(client)) void this.#listen(client).then(() => this.#refresh(client));
    check();
    const hasSession = !!client.transport?.sessionId;
    try {
      return await send(client, call);
    } catch (thrown) {
      // A server that has forgotten the session ran nothing. The specification asks for a 404, and many give a 400.
      const isForgotten = hasSession && [400, 404].includes(statusOf((thrown as Error).cause));
      if (!mayReconnect || !isForgotten || isRepeat) throw thrown;
      this.#isForgotten ||= this.#client === client;
      return this.call(call, check, true);
    }
  }

  async #connect(): Promise<void> {
    const source = this.#source;
    const client: OfficialClient = typeof source === 'function' ? await source() : source;
    const { transport } = client;
    // A client has one handler for each notification, which is its owner's to set. So this watches the transport.
    if (transport) {
      const deliver = transport.onmessage;
      transport.onmessage = (message, extra) => {
        deliver?.(message, extra);
        if (message.method === 'notifications/tools/list_changed') this.#refresh(client);
      };
    }
    this.#isListening = false;
    try {
      if (this.#needsListening(client)) await this.#listen(client);
      await this.#list(client);
    } catch (thrown) {
      if (client !== source) await client.close?.();
      throw thrown;
    }
    if (this.#client !== client) this.#client?.close?.().catch(() => undefined);
    this.#client = client;
    this.#isForgotten = false;
  }

  /** On the 2026 protocol a client hears of changes only while it has a request open for them. */
  #needsListening(client: OfficialClient): boolean {
    return (
      !this.#isListening &&
      client.getProtocolEra?.() === 'modern' &&
      !!client.getServerCapabilities?.()?.tools?.listChanged
    );
  }

  /** If a server refuses, it is not asked again. If the request ends, the next call opens another. */
  async #listen(client: OfficialClient): Promise<void> {
    this.#isListening = true;
    const subscription = await client.listen!({ toolsListChanged: true }).catch(() => undefined);
    void subscription?.closed.then(() => {
      if (this.#client === client) this.#isListening = false;
    });
  }

  /** A list that cannot be read leaves the last one in force. */
  #refresh(client: OfficialClient): void {
    if (!this.#isListDue) this.#list(client).catch(() => undefined);
  }

  #list(client: OfficialClient): Promise<void> {
    this.#isListDue = true;
    const listed = this.#listing.then(async () => {
      this.#isListDue = false;
      this.#onList(await listAll(client));
    });
    this.#listing = listed.catch(() => undefined);
    return listed;
  }
}
