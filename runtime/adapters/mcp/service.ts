import {
  type CallToolRequest,
  type CallToolResult,
  inputRequired,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import { ToolDefinitions } from '../../call/definitions.js';
import type { Engine } from '../../call/engine.js';
import { callError } from '../../errors.js';
import { canonical } from '../../schema/canonical.js';
import { clip } from '../../graph/verdict.js';
import { engineOf, type Toolbox } from '../../toolbox.js';
import { Conversation } from './conversation.js';
import { askClient, capabilitiesOf, deliver, fieldOf, obstacle, toForm } from './forms.js';
import type { Caller, McpOptions } from './options.js';
import { Pool } from './pool.js';
import { errorResult, outputSchemaOf, toResult, toTool } from './results.js';
import { type Progress, RequestStates } from './states.js';
import { offerTicket, readTicket, takesTicket, withTicket } from './tickets.js';

/** `legacy` is the protocol of 2025, and `modern` that of 2026. */
type Era = 'legacy' | 'modern';

/** Nothing for a client that has neither an identity nor a connection of its own. */
export type Identify = (context: ServerContext) => Caller | undefined;

/** A toolbox as MCP tools: what outlives the SDK's servers, which may last for one request each. */
export class Service {
  readonly #engine: Engine;
  readonly #options: McpOptions;
  readonly #definitions: ToolDefinitions;
  readonly #conversations = new Pool<Conversation>();
  readonly #states = new RequestStates();

  /** Throws if the tools are wired wrongly, rather than failing every request. */
  constructor(box: Toolbox, options: McpOptions) {
    this.#engine = engineOf(box);
    this.#options = options;
    this.#definitions = new ToolDefinitions(this.#engine);
    this.#definitions.list();
  }

  /** Well above the toolbox's limit, so that large arguments get its error and do not end the connection. */
  get maxMessageBytes(): number {
    return Math.min(2 * this.#engine.limits.maxArgumentBytes + 2 ** 20, Number.MAX_SAFE_INTEGER);
  }

  /** The low-level server, because the call path validates arguments and the list depends on the caller. */
  createServer(era: Era, identify: Identify): Server {
    const { name = 'toolwright', version = '0.0.0', instructions } = this.#options;
    const server = new Server({ name, version }, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler('tools/list', (_request, context) => ({ tools: this.#list(identify(context)) }));
    server.setRequestHandler('tools/call', ({ params }, context) =>
      this.#call(server, era, params, context, identify(context)),
    );
    return server;
  }

  isBusy(caller: Caller): boolean {
    return this.#conversations.peek(this.#keyOf(caller))?.isBusy() ?? false;
  }

  close(): void {
    this.#conversations.close();
    this.#states.close();
  }

  #list(caller: Caller | undefined): Tool[] {
    return this.#definitions.list(caller?.grants).map((definition) => {
      const tool = toTool(definition, this.#outputSchemaOf(definition.name));
      return !caller && takesTicket(this.#engine.graph, tool.name) ? offerTicket(tool) : tool;
    });
  }

  async #call(
    server: Server,
    era: Era,
    { name, arguments: args = {} }: CallToolRequest['params'],
    context: ServerContext,
    caller: Caller | undefined,
  ): Promise<CallToolResult | InputRequiredResult> {
    if (!this.#engine.graph.entry(name)) {
      const message = `unknown_tool: There is no tool named ${clip(name, 100)}.`;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    const key = caller ? this.#keyOf(caller) : '';
    // Made only when a form is involved, by which time the arguments are known to be within limits.
    const owner = (): string => JSON.stringify([key, name, canonical(args)]);
    const state = context.mcpReq.requestState<string>();
    const resumed = state === undefined ? undefined : this.#states.redeem(state, owner());
    const progress = resumed ?? this.#start(name, args, caller);
    if (!progress) {
      const message = 'Too many of your calls are unfinished. Wait for some, then call again.';
      return errorResult(callError('limit_exceeded', message, true));
    }
    if (resumed) {
      resumed.conversation.supply(caller?.privateData);
      deliver(resumed.asking, context.mcpReq.inputResponses);
    }

    for (;;) {
      const step = await progress.exchange.next(context.mcpReq.signal);
      if (!('question' in step)) {
        const result = await toResult(server, step, this.#outputSchemaOf(name));
        return progress.ticket ? withTicket(result, progress.ticket) : result;
      }
      const reason = obstacle(step.question, capabilitiesOf(server, context));
      if (reason) step.refuse(reason);
      else if (era === 'legacy') await askClient(step, context);
      else if (this.#states.isFull()) step.refuse('Too many questions are unanswered. Try again later.');
      else {
        return inputRequired({
          inputRequests: { [fieldOf(step.question)]: inputRequired.elicit(toForm(step.question)) },
          requestState: this.#states.issue({ ...progress, asking: step, owner: owner() }),
        });
      }
    }
  }

  #start(name: string, given: Record<string, unknown>, caller: Caller | undefined): Progress | undefined {
    const { conversation, args = given, ticket } = caller ? this.#join(caller) : this.#admit(name, given);
    if (conversation.isFull()) return undefined;
    conversation.supply(caller?.privateData);
    return { conversation, exchange: conversation.call(name, args), ticket };
  }

  #join(caller: Caller): Seat {
    const key = this.#keyOf(caller);
    return {
      conversation: this.#conversations.get(key) ?? this.#conversations.set(key, this.#begin(caller)),
    };
  }

  /** A ticket that this server did not issue opens nothing, so two models that invent the same one stay apart. */
  #admit(name: string, given: Record<string, unknown>): Seat {
    if (!takesTicket(this.#engine.graph, name)) return { conversation: this.#begin() };
    const { ticket, args } = readTicket(given);
    const conversation = this.#conversations.get(`ticket ${ticket}`);
    if (conversation) return { conversation, args, ticket };
    const id = crypto.randomUUID();
    return { conversation: this.#conversations.set(`ticket ${id}`, this.#begin()), args, ticket: id };
  }

  #begin(caller?: Caller): Conversation {
    const { dryRun, onError = console.error } = this.#options;
    return new Conversation(this.#engine, { threadId: caller?.id, grants: caller?.grants, dryRun }, onError);
  }

  /** An invocation keeps its grants, so other grants mean another conversation. */
  #keyOf({ id, grants }: Caller): string {
    return `${this.#engine.grants(grants)} ${id}`;
  }

  #outputSchemaOf(name: string): Tool['outputSchema'] {
    return outputSchemaOf(this.#engine.registry.links.byName.get(name)!, !!this.#options.dryRun);
  }
}

interface Seat {
  readonly conversation: Conversation;
  /** The arguments without the ticket. */
  readonly args?: unknown;
  readonly ticket?: string;
}
