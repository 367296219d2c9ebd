// What a chat keeps beside the agent's messages: which run answered which of the browser's messages. That tells an
// edit from a new message, and finds the approvals that a new message withdraws.

import { getToolName, isToolUIPart, type UIMessage } from 'ai';
import type { Agent } from '../../agent/agent.js';
import { REPLACED } from '../../agent/history.js';
import { readPrompt, redactPrompt } from '../../agent/input.js';
import { redactMessage } from '../../agent/messages.js';
import type { AssistantPart, Message, ResultPart } from '../../agent/model/protocol.js';
import { AGENT_VERSION } from '../../agent/state.js';
import type { Team } from '../../agent/team.js';
import { type Exchange, KEEP_ALL, listOf } from '../../agent/thread.js';
import { callError } from '../../errors.js';
import type { RunOptions } from '../../host.js';
import { coreOf, delegates, isUnknownRun, untrustedToolsOf } from '../../run/index.js';
import { isObject } from '../../schema/kinds.js';
import type { Json } from '../../schema/schema.js';
import { UNTRUSTED_LIST } from '../../stores/store.js';
import { inputOf, type UIPart } from './parts.js';

/** Says that `run` began with the user's message whose id is `message`, or else that it has paused. */
interface Entry {
  readonly run: string;
  readonly message?: string;
  readonly isPaused?: true;
}

type Options = RunOptions & { readonly threadId: string; readonly history?: readonly UIMessage[] };

export class ChatThread {
  readonly #agent: Agent;
  readonly #team: Team;
  readonly #options: Options;
  readonly #list: string;
  #entries: Entry[] = [];

  private constructor(agent: Agent, team: Team, options: Options) {
    this.#agent = agent;
    this.#team = team;
    this.#options = options;
    this.#list = `chat:${agent.name}`;
  }

  static async open(agent: Agent, team: Team, options: Options): Promise<ChatThread> {
    const thread = new ChatThread(agent, team, options);
    thread.#entries = await thread.#read<Entry>(thread.#list);
    return thread;
  }

  /** Adds an entry, unless its run was deleted with its thread. */
  note(entry: Entry): Promise<void> {
    return this.#append(this.#list, [entry], entry.run);
  }

  /** A message that began no run still has its place in the chat, so that an edit of it replaces what followed. */
  noteRejected({ id }: UIMessage): Promise<void> {
    return this.#append(this.#list, [{ run: crypto.randomUUID(), message: id }]);
  }

  /** Withdraws what the chat has asked. If `message` was sent before, it replaces that and all that followed. */
  async makeWayFor(message: UIMessage): Promise<void> {
    if (!this.#entries[0]) await this.#begin(message);
    const entries = this.#entries;
    const sinceLastMessage = entries.slice(entries.findLastIndex(({ isPaused }) => !isPaused) + 1);
    for (const run of new Set(sinceLastMessage.map((entry) => entry.run))) await this.#cancel(run);

    const at = message.id ? entries.findIndex((entry) => entry.message === message.id) : -1;
    if (at < 0) return;
    const replaced = new Set(entries.slice(at).flatMap(({ run, isPaused }) => (isPaused ? [] : run)));
    for (const [{ core }, alias] of this.#team) {
      const list = listOf(alias);
      // The id of an inner agent's run begins with that of the outermost.
      const runs =
        core === coreOf(this.#agent)
          ? [...replaced]
          : (await this.#read<Exchange>(list))
              .map(({ run }) => run)
              .filter((run) => replaced.has(run.split('/')[0]!));
      const omits = Object.fromEntries(runs.map((run) => [run, { keep: REPLACED }]));
      const exchange: Exchange = { version: AGENT_VERSION, run: crypto.randomUUID(), messages: [], omits };
      if (runs[0]) await this.#append(list, [exchange]);
    }
  }

  /** Cancels a run that a later message has passed. It was still at work then, so that message could not withdraw it. */
  async withdrawIfPassed(run: string): Promise<void> {
    const begun = this.#entries.filter(({ isPaused }) => !isPaused).map((entry) => entry.run);
    if (begun.includes(run) && begun.at(-1) !== run) await this.#cancel(run);
  }

  async #cancel(run: string): Promise<void> {
    await this.#agent.cancel(run).catch((thrown: unknown) => {
      if (!isUnknownRun(thrown)) throw thrown;
    });
  }

  /** Gives an empty thread the host's `history`, as one invocation for each of the user's messages. */
  async #begin(next: UIMessage): Promise<void> {
    const { threadId, history = [] } = this.#options;
    const list = listOf(this.#agent.name);
    if (!history[0] || (await this.#read(list, 1))[0]) return;
    const core = coreOf(this.#agent);
    const { vault } = core.executor();
    core.setUp(vault, threadId, this.#options);
    for (const other of this.#team.keys()) if (other.core !== core) vault.keyring.join(other.core.secrets);

    // Many hosts save a message before they answer it.
    const earlier = history.at(-1)!.id === next.id ? history.slice(0, -1) : history;
    const exchanges: { version: number; run: string; messages: Message[] }[] = [];
    for (const { id, role, parts } of earlier.filter((message) => message.role !== 'system')) {
      if (role === 'user' || !exchanges[0]) {
        // Two requests that begin the thread at once write the same runs, which then count once.
        const run = `history:${exchanges.length}`;
        exchanges.push({ version: AGENT_VERSION, run, messages: [] });
        this.#entries.push({ run, message: id });
      }
      const content = parts
        .flatMap(inputOf)
        .filter((part) => !('text' in part) || (part.text as string).trim());
      const messages =
        role === 'assistant'
          ? stepsOf(parts, (tool) => !!core.graph.entry(tool)?.withhold).map((message) =>
              redactMessage(message, vault),
            )
          : redactPrompt(content[0] ? await readPrompt({ role: 'user', content }) : [], vault);
      exchanges.at(-1)!.messages.push(...messages);
    }

    const tools = earlier.flatMap(({ parts }) => parts.filter(isToolUIPart).map(getToolName));
    const labels = this.#untrustedBehind(tools).map((source) => ({ source, run: 'history', at: Date.now() }));
    if (labels[0]) await this.#append(UNTRUSTED_LIST, labels);
    if (!exchanges[0]) return;
    await this.#append(list, exchanges);
    await this.#append(this.#list, this.#entries);
  }

  /** The untrusted tools whose text the results of these tools may quote. A script or an agent may have called any. */
  #untrustedBehind(tools: readonly string[]): string[] {
    const { graph } = coreOf(this.#agent);
    const reached = new Set(tools);
    for (const name of reached)
      for (const { kind, tool } of graph.node(name).needs) if (kind === 'tool') reached.add(tool);
    const isOpenEnded = [...reached].some((tool) => delegates({ graph, tool }));
    return [...this.#team.keys()]
      .flatMap(({ core }) => untrustedToolsOf(core.graph))
      .filter((name) => isOpenEnded || reached.has(name));
  }

  async #read<Item>(list: string, last?: number): Promise<Item[]> {
    return [...(await this.#agent.store.readThread(this.#options.threadId, list, last))] as Item[];
  }

  #append(list: string, items: readonly object[], run?: string): Promise<void> {
    return this.#agent.store.appendToThread(
      this.#options.threadId,
      list,
      [...items] as Json[],
      KEEP_ALL,
      run,
    );
  }
}

/** An assistant's text and calls. Its reasoning and files are left out, as they lack what a provider signs. */
function stepsOf(parts: readonly UIPart[], withholds: (tool: string) => boolean): Message[] {
  return parts.flatMap((part): Message[] => {
    if (part.type === 'text' && part.text.trim())
      return [{ role: 'assistant', content: [{ type: 'text', text: part.text }] }];
    if (!isToolUIPart(part)) return [];
    const call = {
      toolCallId: part.toolCallId.replace(/[^\w-]/g, '_').slice(0, 40),
      toolName: getToolName(part),
    };
    const input = isObject(part.input) ? part.input : {};
    const error =
      part.state === 'output-error'
        ? callError('tool_failed', part.errorText)
        : part.state === 'output-denied'
          ? callError('approval_denied', 'The user declined this call.')
          : callError('outcome_unknown', 'The chat has no result of this call.');
    const output: ResultPart['output'] =
      part.state === 'output-available'
        ? { type: 'json', value: withholds(call.toolName) ? { withheld: true } : (part.output ?? null) }
        : { type: 'error-json', value: { error } };
    const providerOptions = part.callProviderMetadata;
    return [
      {
        role: 'assistant',
        content: [
          { type: 'tool-call', ...call, input, ...(providerOptions && { providerOptions }) } as AssistantPart,
        ],
      },
      { role: 'tool', content: [{ type: 'tool-result', ...call, output }] },
    ];
  });
}
