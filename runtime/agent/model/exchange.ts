// Between an agent's terms and a provider's: a request on its way out, and the response on its way back.

import { ensure } from '../../maps.js';
import { type Aliases, renameKeys, type Target, toolNameFor } from '../../schema/dialects/index.js';
import type { Failure } from './failure.js';
import { hasResultMedia, withMediaFor } from './media.js';
import type {
  CallableModel,
  Content,
  FunctionTool,
  Message,
  ModelRequest,
  ModelResponse,
} from './protocol.js';
import { targetOf, withDefaultsFor } from './provider.js';
import { type RequestOptions, requestStep } from './request.js';
import { bindThinking } from './thinking.js';

/** A tool under its own name, with its schema in the provider's dialect. */
export interface OfferedTool extends FunctionTool {
  readonly aliases?: Aliases;
}

type Request = Omit<ModelRequest, 'tools'> & { readonly tools?: readonly OfferedTool[] };

const FORMAT_REFUSAL = /(response|output)[ _.]?(format|schema|mime|config)|text\.format/i;

/** By model, the tools that it took only once they were not strict. */
const laxTools = new WeakMap<CallableModel, Set<string>>();

/** No list of a provider's limits is whole. So if it refuses strict schemas, media or a response format, it is asked again without. */
export async function exchange(
  model: CallableModel,
  target: Target | undefined,
  wanted: Request,
  options: RequestOptions,
): Promise<ModelResponse | Failure> {
  let request = wanted;
  const lax = ensure(laxTools, model, () => new Set());
  const strictNames = (request.tools ?? [])
    .filter(({ name, strict }) => strict && !lax.has(name))
    .map(({ name }) => name);
  let strict = new Set(strictNames);
  let sendsMedia = true;
  for (let attempt = 1; ; attempt++) {
    const prompt = withMediaFor(model, request.prompt, sendsMedia);
    const named = withNamesFor(target, { ...request, prompt }, strict);
    const [bound, stamped] = [target, targetOf(model)].includes('anthropic') ? bindThinking(named) : [named];
    const response = await requestStep(model, withDefaultsFor(model, bound), options);
    if ('content' in response) {
      if (strict.size === 0) for (const name of strictNames) lax.add(name);
      const content = response.content.map((part) =>
        withOwnNames(stamped?.(part) ?? part, target, request.tools),
      );
      return { ...response, content };
    }
    if (!response.isRefusal) return response;
    if (request.responseFormat && FORMAT_REFUSAL.test(response.message)) request = withFormatInWords(request);
    else if (strict.size > 0 && /schema|strict|grammar/i.test(response.message)) strict = new Set();
    else if (
      sendsMedia &&
      request.prompt.some(hasResultMedia) &&
      /image|audio|video|pdf|file|media|mime/i.test(response.message)
    )
      sendsMedia = false;
    else return response;
    options.onRetry(response, attempt, 0);
  }
}

/** Gemini before version 3, for one, takes no response format together with tools. */
function withFormatInWords({ responseFormat, ...request }: Request): Request {
  const content = `Give your final answer as nothing but JSON that fits this schema: ${JSON.stringify(responseFormat!.schema)}`;
  const at = request.prompt.findIndex(({ role }) => role !== 'system');
  return { ...request, prompt: request.prompt.toSpliced(at, 0, { role: 'system', content }) };
}

function withNamesFor(
  target: Target | undefined,
  request: Request,
  strict: ReadonlySet<string>,
): ModelRequest {
  const { tools, toolChoice } = request;
  const renames = target === 'gemini' || tools?.some(({ aliases }) => aliases);
  if (!renames && !tools?.some((tool) => tool.strict !== strict.has(tool.name))) return request;
  const aliasesOf = new Map(tools?.map(({ name, aliases }) => [name, aliases]));
  const named = <Part extends object>(part: Part): Part => {
    if (!('toolName' in part)) return part;
    const name = part.toolName as string;
    const input = 'input' in part && { input: renameKeys(part.input, aliasesOf.get(name), true) };
    return { ...part, toolName: toolNameFor(name, target), ...input };
  };
  return {
    ...request,
    prompt: renames
      ? request.prompt.map((message) =>
          message.role === 'system'
            ? message
            : ({ ...message, content: message.content.map(named) } as Message),
        )
      : request.prompt,
    ...(tools && {
      tools: tools.map(({ type, name, description, inputSchema }) => ({
        type,
        name: toolNameFor(name, target),
        description,
        inputSchema,
        strict: strict.has(name),
      })),
      toolChoice: toolChoice && named(toolChoice),
    }),
  };
}

function withOwnNames(
  part: Content,
  target: Target | undefined,
  tools: readonly OfferedTool[] = [],
): Content {
  if (part.type !== 'tool-call') return part;
  const tool = tools.find(({ name }) => toolNameFor(name, target) === part.toolName);
  return tool ? { ...part, toolName: tool.name, input: renameKeys(part.input, tool.aliases) } : part;
}
