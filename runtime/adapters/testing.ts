import type {
  Content,
  LanguageModel,
  ModelRequest,
  ModelResponse,
  StreamPart,
} from '../agent/model/protocol.js';

/** One step of a scripted model: calls, text or both. */
export interface ScriptedTurn {
  readonly text?: string;
  readonly calls?: readonly {
    readonly tool: string;
    /** An object, or text that is sent as it is, so that it can be malformed. */
    readonly args?: unknown;
    readonly id?: string;
  }[];
  readonly usage?: { readonly inputTokens?: number; readonly outputTokens?: number };
}

/** A language model that plays a script. The AI SDK's own functions take it too. */
export interface ScriptedModel extends LanguageModel {
  readonly specificationVersion: 'v4';
  readonly supportedUrls: Record<string, RegExp[]>;
  // `never` fits the SDK's result types, which this package's types must not import.
  doGenerate(request: unknown): PromiseLike<never>;
  doStream(request: unknown): PromiseLike<never>;
  /** What it was sent, in order, as AI SDK call options: `prompt`, `tools`, `toolChoice`. */
  readonly requests: readonly ModelRequest[];
}

/** A model for tests: each request gets the next turn. A turn may be a function of the request. */
export function scriptedModel(
  turns: readonly (ScriptedTurn | ((request: ModelRequest) => ScriptedTurn | Promise<ScriptedTurn>))[],
): ScriptedModel {
  const requests: ModelRequest[] = [];

  async function doGenerate(request: ModelRequest): Promise<ModelResponse> {
    const step = requests.push(request);
    const turn = turns[step - 1];
    if (!turn) throw new Error(`The script has no turn ${step}: it ends after ${turns.length}.`);
    const played = typeof turn === 'function' ? await turn(request) : turn;
    if (typeof played !== 'object')
      throw new TypeError(`Turn ${step} must be an object: { text } or { calls }.`);
    return responseOf(played, step);
  }

  async function doStream(request: ModelRequest): Promise<{ stream: ReadableStream<StreamPart> }> {
    const { content, ...finish } = await doGenerate(request);
    const parts: StreamPart[] = [...content.flatMap(streamPartsOf), { type: 'finish', ...finish }];
    const stream = new ReadableStream<StreamPart>({
      start(controller): void {
        for (const part of parts) controller.enqueue(part);
        controller.close();
      },
    });
    return { stream };
  }

  const identity = { specificationVersion: 'v4', provider: 'scripted', modelId: 'scripted' } as const;
  const model = { ...identity, supportedUrls: {}, requests, doGenerate, doStream };
  return model as LanguageModel as ScriptedModel;
}

function responseOf({ text, calls = [], usage }: ScriptedTurn, step: number): ModelResponse {
  const content: Content[] = calls.map(({ tool, args = {}, id }, index) => ({
    type: 'tool-call',
    toolCallId: id ?? `call_${step}_${index + 1}`,
    toolName: tool,
    input: typeof args === 'string' ? args : JSON.stringify(args),
  }));
  if (text !== undefined) content.unshift({ type: 'text', text });
  const response = {
    content,
    finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop' },
    usage: {
      inputTokens: { total: usage?.inputTokens ?? 0 },
      outputTokens: { total: usage?.outputTokens ?? 0 },
    },
    warnings: [],
  } as const;
  return response;
}

/** Text comes a word at a time. */
function streamPartsOf(part: Content): StreamPart[] {
  if (part.type === 'tool-call' || part.type === 'custom' || part.type === 'file') return [part];
  const id = 'text';
  return [
    { type: 'text-start', id },
    ...part.text.split(/(?<=\s)/).map((delta): StreamPart => ({ type: 'text-delta', id, delta })),
    { type: 'text-end', id },
  ];
}
