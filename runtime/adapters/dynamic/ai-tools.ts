// The AI SDK's tools, read by their shape, so that this entry point does not need that package.

import { messageOf } from '../../errors.js';
import type { Fields } from '../../schema/kinds.js';
import type { AiCallbacks, DynamicTool } from '../../tool/registered-tool.js';
import { foreignTool, type Treatment } from './dynamic-tool.js';
import { type StandardInput, standardOf } from './input.js';
import { toolNames } from './names.js';

/** Options of `fromAiTools`. They hold for every tool of the set. */
export interface AiToolsOptions extends Omit<Treatment, 'title' | 'toModelOutput'> {
  /** Tools are named `prefix_name`. */
  readonly prefix?: string;
  /** What a `description` that is a function is given. Under `toAiTools` it gets each request's context instead. */
  readonly context?: unknown;
}

/** What the SDK's `jsonSchema` and `zodSchema` make. */
interface AiSchema {
  readonly jsonSchema: object;
  readonly validate?: (value: unknown) => Validated | PromiseLike<Validated>;
}

type Validated = { readonly success: boolean; readonly value?: unknown; readonly error?: Error };

interface AiOutput {
  readonly type: string;
  readonly value: unknown;
}

interface AiTool extends Omit<AiCallbacks, 'description'> {
  readonly title?: string;
  readonly description?: string | AiCallbacks['description'];
  readonly providerOptions?: object;
  readonly inputExamples?: object;
  readonly strict?: boolean;
  readonly inputSchema: object;
  readonly needsApproval?: boolean | ((input: unknown, options: object) => boolean | Promise<boolean>);
  readonly toModelOutput?: (call: object) => AiOutput | Promise<AiOutput>;
  readonly execute?: (input: unknown, options: object) => unknown;
}

/** The tools of an AI SDK tool set. Each counts as a write unless `permissions` says otherwise. */
export function fromAiTools(
  toolSet: Readonly<Record<string, object>>,
  options: AiToolsOptions = {},
): DynamicTool[] {
  const { prefix, context, ...treatment } = options;
  const names = toolNames(Object.keys(toolSet), prefix);
  return Object.entries(toolSet as Record<string, AiTool>).map(([name, tool]) => {
    const { title, description, needsApproval, toModelOutput, execute } = tool;
    if (!execute)
      throw new TypeError(`${name} has no execute function, so only its provider or a client can run it.`);
    const { providerOptions, inputExamples, strict, onInputStart, onInputDelta, onInputAvailable } = tool;
    const isComputed = typeof description === 'function';
    const extras = {
      modelSettings: JSON.parse(JSON.stringify({ providerOptions, inputExamples, strict })) as object,
      aiCallbacks: { onInputStart, onInputDelta, onInputAvailable, ...(isComputed && { description }) },
    };
    return foreignTool(
      {
        ...treatment,
        name: names.get(name)!,
        title,
        description: isComputed ? described(name, description, context) : description,
        inputSchema: inputOf(name, tool.inputSchema),
        needsApproval: eitherRule(needsApproval, treatment.needsApproval),
        toModelOutput:
          toModelOutput &&
          (async (
            output: unknown,
            { args: input, callId: toolCallId }: { args?: Fields; callId?: string } = {},
          ) => shownOf(await toModelOutput({ toolCallId, input, output }))),
        // AI SDK 6 and 7 each have their name for the request's data.
        execute: (args, { callId: toolCallId, signal: abortSignal, locals }) =>
          streamed(
            execute.call(tool, args, {
              toolCallId,
              abortSignal,
              messages: [],
              context: locals,
              experimental_context: locals,
            }),
          ),
      },
      extras,
    );
  });
}

function described(
  name: string,
  describe: NonNullable<AiCallbacks['description']>,
  context: unknown,
): string {
  try {
    return describe({ context });
  } catch (cause) {
    const message = `The description of ${name} failed: ${messageOf(cause)}. Give fromAiTools the context that it reads.`;
    throw new TypeError(message, { cause });
  }
}

/** For the SDK any async iterable is a series of results, of which the last counts. A toolbox reads a generator so. */
function streamed(returned: unknown): unknown {
  if (!(Symbol.asyncIterator in Object(returned))) return returned;
  return (async function* () {
    for await (const result of returned as AsyncIterable<unknown>) yield result;
  })();
}

/** A toolbox gives a rule only the arguments. One that reads anything else throws here, and so asks for approval. */
const NO_REQUEST = new Proxy(
  {},
  {
    get(): never {
      throw new TypeError('An approval rule is given only the arguments.');
    },
  },
);

function eitherRule(
  theirs: AiTool['needsApproval'],
  ours: Treatment['needsApproval'],
): Treatment['needsApproval'] {
  if (typeof theirs !== 'function' || ours === true) return theirs === true || ours;
  return async (args, context) => !!(await theirs(args, NO_REQUEST)) || (!!ours && ours(args, context));
}

function inputOf(name: string, given: object): object {
  if (standardOf(given)) return given;
  const { jsonSchema, validate } = (typeof given === 'function' ? given() : given) as AiSchema;
  if (!jsonSchema || 'then' in jsonSchema)
    throw new TypeError(
      `The JSON Schema of ${name} is not at hand yet. Await it, and give it to jsonSchema().`,
    );
  if (!validate) return jsonSchema;
  const standard: StandardInput['~standard'] = {
    jsonSchema: { input: () => jsonSchema },
    async validate(args) {
      const { success, value, error } = await validate(args);
      return success ? { value } : { issues: [{ message: error!.message }] };
    },
  };
  return { '~standard': standard };
}

/** Parts become MCP's content, which the renderer knows. */
function shownOf({ type, value }: AiOutput): unknown {
  if (type !== 'content') return value;
  const content = (value as Fields[]).map(({ text, data, mediaType: mimeType, ...rest }) => {
    const bytes = (data as Fields | undefined)?.data ?? data;
    if (typeof bytes !== 'string') return { type: 'text', text: text ?? JSON.stringify({ data, ...rest }) };
    const [kind] = /^(image|audio)(?=\/)/.exec(String(mimeType)) ?? [];
    return kind
      ? { type: kind, data: bytes, mimeType }
      : { type: 'resource', resource: { uri: 'attachment:', blob: bytes, mimeType } };
  });
  return { content };
}
