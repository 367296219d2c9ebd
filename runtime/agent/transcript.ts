import { callError } from '../errors.js';
import { lastTurnOf, type PlannedCall, reportedWrites, type Session, writesOf } from '../run/index.js';
import { notice, outputOf, partOf, redactPart } from './messages.js';
import type { AssistantPart, Message, ResultPart } from './model/protocol.js';
import { REEVALUATE } from './menu.js';
import { read, write } from './state.js';
import type { Step } from './step.js';

const CUT_OFF = callError(
  'invalid_arguments',
  'Your output was cut off in this call, so it did not run. Call it again with less.',
  true,
);

const NOT_NOW = callError('permission_denied', 'This tool is not available in this step.', true);

/** JSON text this short cannot nest deeper than a provider's SDK can write. */
const SURELY_SHALLOW = 1000;

/** The messages of one invocation. */
export class Transcript {
  readonly messages: Message[] = [];
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
    for (let message; (message = read(session, `message:${this.messages.length}`));)
      this.messages.push(message);
  }

  add(message: Message): void {
    write(this.#session, `message:${this.messages.length}`, message);
    this.messages.push(message);
  }

  /** Adds a model's step, and gives what it said and the calls it asked for. None gets an id that is `taken`. */
  addStep(
    { content, finishReason, allowed }: Step,
    taken: Set<string>,
  ): { text: string; calls: PlannedCall[] } {
    const { vault } = this.#session;
    const parts: AssistantPart[] = [];
    const calls: PlannedCall[] = [];
    let text = '';
    for (const item of content) {
      if (item.type === 'text') text += item.text;
      let part = partOf(item);
      if (!part) continue;
      if (item.type === 'tool-call') {
        // Some servers give every call the same id, or none.
        let id = item.toolCallId;
        for (let count = taken.size; !id || taken.has(id);) id = `${item.toolCallId || 'call'}_${++count}`;
        taken.add(id);
        // Some providers close a cut-off call's JSON, so it may look valid and lack half of what was meant.
        const isCut = finishReason.unified === 'length' && item === content.at(-1);
        // What was read for the history need not be parsed again. An empty object may stand for text that was not JSON.
        const { input } = part as { input: object };
        // Parsing may have rounded a long integer, which only the text can tell.
        const args = Object.keys(input).length > 0 && !/\d{16}/.test(item.input) ? input : item.input;
        const refusal = allowed?.includes(item.toolName) === false ? NOT_NOW : isCut ? CUT_OFF : undefined;
        calls.push({ id, tool: item.toolName, args, refusal });
        if (id !== item.toolCallId) part = { ...part, toolCallId: id } as AssistantPart;
      }
      parts.push(redactPart(part, vault, item.type === 'tool-call' && item.input.length < SURELY_SHALLOW));
    }
    // Providers refuse a message that is empty, and reasoning that leads to nothing.
    if (calls[0] || text.trim() || parts.some(({ type }) => type === 'media'))
      this.add({ role: 'assistant', content: parts });
    return { text: vault.redactText(text), calls };
  }

  /** The results of the last step's calls as they stand now, unless it has them already. */
  pendingResults(): Message | undefined {
    const last = this.messages.at(-1);
    const asked = last?.role === 'assistant' ? last.content.filter((part) => part.type === 'tool-call') : [];
    if (!asked[0]) return undefined;
    const calls = new Map(lastTurnOf(this.#session).map((call) => [call.id, call]));
    const content = asked.map(({ toolCallId, toolName }): ResultPart => {
      const call = calls.get(toolCallId);
      const output = call
        ? outputOf(call, writesOf(this.#session, call.index))
        : notice(
            toolName === REEVALUATE ? 'Review the results, then go on.' : 'It did not run. Call it again.',
          );
      const writes = call && reportedWrites(this.#session, call.index);
      return { type: 'tool-result', toolCallId, toolName, output, ...(writes !== undefined && { writes }) };
    });
    return { role: 'tool', content };
  }
}
