import {
  type ListToolsResult,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  inputRequired,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import { type CallError, callError, clip, isToolError, messageOf } from '../../errors.js';
import { type Core, coreOf, definitionsOf, Offering, unknownTool } from '../../run/index.js';
import type { ManifestTool } from '../../manifest.js';
import { TARGETS, toolNameFor } from '../../schema/dialects/index.js';
import { type Fields, isObject } from '../../schema/kinds.js';
import type { JsonSchema } from '../../schema/schema.js';
import { FORM_MS, UNTRUSTED_MS } from '../../stores/lifetimes.js';
import type { Toolbox } from '../../toolbox.js';
import { callOf, ownName } from '../frameworks/tool-set.js';
import { propagation } from '../tracing/propagation.js';
import type { Identify } from './clients.js';
import type { Forms, Resumption } from './forms.js';
import { belongsToApp, CALL_TOOL, callTool, isForModels, searchResult, toTool } from './listing.js';
import type { Caller, McpOptions } from './options.js';
import { promisedOutput } from './output-schema.js';
import { errorResult, type Output, progressListener, toResult } from './results.js';
import { answerCall, beginCall, sweepForms } from './tool-call.js';

type Reply = CallToolResult | InputRequiredResult;

/** By registered tool, the output schema that is published for it. */
const promised = new WeakMap<object, JsonSchema | undefined>();

/** A toolbox as MCP tools. It holds nothing of any caller, so any process on the same store can take any request. */
export class Service {
  /**
   * The largest message that is read. It is well above the toolbox's limit, so that large arguments get its error and
   * do not end the connection.
   */
  readonly maxMessageBytes: number;
  readonly core: Core;
  readonly offering: Offering;
  readonly onError: (error: unknown) => void;
  /** The instance is closing, so its open forms are left for another to go on with. */
  isHandingOver = false;
  readonly #options: McpOptions;
  readonly #plainSignalOf: (signal: AbortSignal) => AbortSignal;
  readonly #openCalls = new WeakMap<Server, number>();

  /**
   * Throws if the tools are wired wrongly, rather than failing every request. `plainSignalOf` gives what stands in for a
   * request's signal in a call that needs no run.
   */
  constructor(box: Toolbox, options: McpOptions, plainSignalOf = (signal: AbortSignal) => signal) {
    this.core = coreOf(box);
    this.#options = options;
    this.#plainSignalOf = plainSignalOf;
    this.onError = options.onError ?? ((error) => console.error(error));
    this.maxMessageBytes = Math.min(2 * this.core.limits.maxArgumentBytes + 2 ** 20, Number.MAX_SAFE_INTEGER);
    this.offering = new Offering(this.core, options.offer);
    this.offering.definitions();
    if (options.target !== undefined && !TARGETS.includes(options.target))
      throw new TypeError(`target must be one of ${TARGETS.join(', ')}.`);
    if (this.offering.grows && this.offering.has(CALL_TOOL))
      throw new Error(`Duplicate tool name ${CALL_TOOL}: toolSearch adds a tool of that name over MCP.`);
  }

  /**
   * Makes the SDK's low-level server. Its `McpServer` would validate arguments itself, and list the same tools for
   * everyone.
   */
  createServer(identify: Identify, Kind = Server): Server {
    const { name = 'toolwright', version = '0.0.0', instructions } = this.#options;
    const server = new Kind(
      { name, version },
      { capabilities: { tools: { listChanged: true } }, instructions },
    );
    return this.attach(server, identify);
  }

  /** Adds the toolbox to a server as middleware, so that the server's own tools are still served. */
  attach(server: Server, identify: Identify): Server {
    server.use('tools/list', async (request, context, next) => {
      const theirs = ((await next(request, context).catch(unlessNoTools)) ?? {
        tools: [],
      }) as ListToolsResult;
      const caller = theirs.nextCursor === undefined && (await identify(context));
      const others = theirs.tools.filter(({ name }) => !this.#has(name));
      return { ...theirs, tools: [...others, ...(caller ? this.#list(caller) : [])] };
    });
    server.use('tools/call', async (request, context, next) => {
      const { name, arguments: args = {} } = request.params ?? {};
      if (typeof name !== 'string' || !isObject(args))
        throw invalid('A call needs a name, and arguments that are an object.');
      const isOurs = this.#has(name);
      const caller = isOurs && (await identify(context));
      if (caller) {
        const call = (): Reply | Promise<Reply> => this.#route(server, name, args, context, caller);
        return await (propagation.current?.within(context.mcpReq._meta, call) ?? call());
      }
      const result = !isOurs && (await next(request, context).catch(unlessNoTools));
      if (result) return result;
      const asker = isOurs ? undefined : await identify(context);
      const { code, message } = this.#unknown(name, asker);
      throw invalid(`${code}: ${message}`);
    });
    return server;
  }

  isBusy(server: Server): boolean {
    return !!this.#openCalls.get(server);
  }

  #has(offeredName: string): boolean {
    return (
      this.offering.has(this.#ownName(offeredName)) || (offeredName === CALL_TOOL && this.offering.grows)
    );
  }

  #ownName(offeredName: string): string {
    return ownName({ core: this.core, options: { target: this.#options.target } }, offeredName);
  }

  #unknown(name: string, caller: Partial<Caller> | undefined): CallError {
    const granted = caller
      ? definitionsOf(this.core, caller.grants, caller.locals ?? this.#options.locals)
      : [];
    const names = granted
      .filter(({ entry }) => isForModels(entry.mcpMeta))
      .map((one) => toolNameFor(one.name, this.#options.target));
    return unknownTool(clip(name, 100), names, () => true);
  }

  #list({ grants, locals = this.#options.locals }: Partial<Caller>): Tool[] {
    const listed = this.offering.definitions(grants, [], locals);
    if (!this.offering.grows) return listed.map(({ entry }) => this.#toTool(entry));
    const granted = definitionsOf(this.core, grants, locals);
    // A client finds an MCP App's view, and the tools that the view may call, only in the list.
    const ofApps = granted.filter((tool) => belongsToApp(tool.entry.mcpMeta) && !listed.includes(tool));
    return [...listed, ...ofApps].map(({ entry }) => this.#toTool(entry)).toSpliced(1, 0, callTool(granted));
  }

  #toTool(entry: ManifestTool): Tool {
    return toTool(entry, this.core.graph, this.#outputOf(entry.name).schema, this.#options.target);
  }

  /** A call through `call_tool` is a call of the tool that it names, with that tool's grants, forms and result. */
  #route(
    server: Server,
    name: string,
    args: Fields,
    context: ServerContext,
    caller: Partial<Caller>,
  ): Reply | Promise<Reply> {
    if (name !== CALL_TOOL || !this.offering.grows)
      return this.#call(server, this.#ownName(name), args, context, caller);
    const { name: wanted, arguments: given, ...stray } = args;
    if (typeof wanted !== 'string' || Object.keys(stray).length > 0)
      return errorResult(
        callError(
          'invalid_arguments',
          `${CALL_TOOL} takes only name and arguments. Put the tool's own under arguments.`,
        ),
      );
    const tool = this.#ownName(wanted);
    return this.offering.has(tool) && isForModels(this.core.graph.entry(tool)!.mcpMeta)
      ? this.#call(server, tool, given, context, caller)
      : errorResult(this.#unknown(wanted, caller));
  }

  async #call(
    server: Server,
    name: string,
    args: unknown,
    { mcpReq }: ServerContext,
    caller: Partial<Caller>,
  ): Promise<Reply> {
    const { core, onError } = this;
    const { dryRun, target } = this.#options;
    const isOld = (server.getNegotiatedProtocolVersion() ?? '') < '2026';
    const envelope = mcpReq.envelope as Record<string, ClientCapabilities> | undefined;
    const client = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
    const { id: threadId, grants, privateData, locals = this.#options.locals } = caller;
    const onEvent = progressListener(name, mcpReq);
    const options = {
      threadId,
      grants,
      privateData,
      locals,
      dryRun,
      onEvent,
      signal: mcpReq.signal,
      disposable: true,
      untrustedForMs: UNTRUSTED_MS,
      ...this.offering.sessionOptions,
    };
    const request = {
      host: { core, options },
      call: callOf({ core, options: { target } }, crypto.randomUUID(), name, args),
      client,
      isOld,
    };
    const state = mcpReq.requestState<unknown>();
    const sweeping = sweepForms(core)?.catch(onError);
    this.#openCalls.set(server, (this.#openCalls.get(server) ?? 0) + 1);
    try {
      let standing = await (state === undefined
        ? beginCall(request, this.#plainSignalOf(mcpReq.signal))
        : answerCall(request, typeof state === 'string' ? state : '', mcpReq.inputResponses));
      while (isOld && 'forms' in standing) {
        const { forms, requestState } = standing;
        const responses = await askClient(forms, { name: toolNameFor(name, target), requestState }, mcpReq);
        if (this.isHandingOver)
          throw new ProtocolError(ProtocolErrorCode.InternalError, 'The server is closing');
        standing = await answerCall(request, requestState, responses);
      }
      if (!('forms' in standing)) {
        if (standing.fault) onError(standing.fault);
        const found = this.offering.namesIn(name, standing.output).map((one) => core.graph.entry(one)!);
        const tools = found.filter(({ mcpMeta }) => isForModels(mcpMeta)).map((entry) => this.#toTool(entry));
        return await toResult(found[0] ? searchResult(tools) : standing, this.#outputOf(name), isOld);
      }
      const requests = Object.entries(standing.forms).map(
        ([field, form]) => [field, inputRequired.elicit(form)] as const,
      );
      return inputRequired({
        inputRequests: Object.fromEntries(requests),
        requestState: standing.requestState,
      });
    } catch (thrown) {
      if (thrown instanceof ProtocolError) throw thrown;
      if (isToolError(thrown)) return errorResult(thrown);
      onError(thrown);
      const message = `The server failed, and ${name} may have taken effect. Do not repeat it; tell the user.`;
      return errorResult({ code: 'outcome_unknown', message });
    } finally {
      this.#openCalls.set(server, this.#openCalls.get(server)! - 1);
      if (sweeping) await sweeping;
    }
  }

  #outputOf(name: string): Output {
    const tool = this.core.registry.links.byName.get(name)!;
    const isDryRun = !!this.#options.dryRun;
    const isHidden = !!tool.origin.live.toModelOutput || !!tool.entry.withhold;
    // A plan or a missing result would break the schema.
    if (isDryRun || isHidden || tool.spec.optionalOutput) return { isHidden, isDryRun };
    if (!promised.has(tool)) promised.set(tool, promisedOutput(tool.entry));
    return { schema: promised.get(tool), isHidden, isDryRun };
  }
}

function invalid(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}

/** A server that has registered no tool of its own has no handler for them. */
function unlessNoTools(thrown: unknown): undefined {
  if (thrown instanceof ProtocolError && thrown.code === (ProtocolErrorCode.MethodNotFound as number))
    return undefined;
  throw thrown;
}

/** The 2025 protocol asks within the request, which stays open meanwhile. Gives the responses, or why it failed. */
async function askClient(
  forms: Forms,
  resumption: Resumption,
  { send, signal }: ServerContext['mcpReq'],
): Promise<Record<string, unknown> | string> {
  const responses: Record<string, unknown> = {};
  try {
    const [only, other] = Object.keys(forms);
    const resumptionToken = JSON.stringify({ ...resumption, field: other ? undefined : only });
    for (const [field, params] of Object.entries(forms))
      responses[field] = await send(
        { method: 'elicitation/create', params },
        { signal, timeout: FORM_MS - 1000, resumptionToken },
      );
    return responses;
  } catch (thrown) {
    return `The client could not ask, so it did not run: ${messageOf(thrown)}`;
  }
}
