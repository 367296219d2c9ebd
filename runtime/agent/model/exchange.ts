// Between an agent's terms and a provider's: a request on its way out, and the response on its way back.

import { ensure } from '../../maps.js';
import { type Aliases, renameKeys, type Target, toolNameFor } from '../../schema/dialects/index.js';
import { acceptable } from './acceptable.js';
import { hasResultMedia, withMediaFor } from './media.js';
import type {
  CallableModel,
  Content,
  FunctionTool,
  Message,
  ModelRequest,
  ModelResponse,
} from './protocol.js';
import { bindThinking, idFormOf, targetOf, withDefaultsFor } from './provider.js';
import { type Failure, type RequestOptions, requestStep } from './request.js';

/** A tool under its own name, with its schema in the provider's dialect. */
export interface OfferedTool extends FunctionTool {
  readonly aliases?: Aliases;
}

export type Request = Omit<ModelRequest, 'tools'> & { readonly tools?: readonly OfferedTool[] };

/** Words in a provider's error that show which part of the request it refused. */
const FORMAT = /(response|output)[ _.]?(format|schema|mime|config)|text\.format/i;
const STRICT = /schema|strict|grammar/i;
const MEDIA = /image|audio|video|pdf|file|media|mime/i;

/** For each model, the tools that it accepted only after `strict` was turned off. */
const laxTools = new WeakMap<CallableModel, Set<string>>();

/**
 * Sends a request in the provider's terms. We cannot know all of a provider's limits, so if it refuses strict schemas,
 * media or a response format, it is asked again without them.
 */
export async function exchange(
  model: CallableModel,
  target: Target | undefined,
  wanted: Request,
  options: RequestOptions,
): Promise<ModelResponse | Failure> {
  // A server such as vLLM holds the whole reply to a response format, which leaves the model no way to call a tool.
  // Such servers speak OpenAI's protocols, and nothing tells them from OpenAI itself.
  const maker = targetOf(model) ?? 'openai';
  let request =
    wanted.responseFormat && wanted.tools && maker === 'openai' ? withFormatInWords(wanted) : wanted;
  const lax = ensure(laxTools, model, () => new Set());
  const isStrict = ({ name, strict }: OfferedTool): boolean => strict && !isRelaxed && !lax.has(name);
  const renames = target === 'gemini' || !!request.tools?.some(({ aliases }) => aliases);
  let isRelaxed = false;
  let sendsMedia = true;
  for (let attempt = 1; ; attempt++) {
    let sent: Request = {
      ...request,
      prompt: acceptable(withMediaFor(model, request.prompt, sendsMedia), idFormOf(model)),
    };
    if (renames || isRelaxed || lax.size > 0) sent = withNamesFor(target, sent, isStrict);
    const [bound, stamped] =
      target === 'anthropic' || maker === 'anthropic' ? bindThinking(sent, !!options.onPart) : [sent];
    const response = await requestStep(model, withDefaultsFor(model, bound), options);
    if ('content' in response) {
      if (isRelaxed) for (const { name, strict } of request.tools!) if (strict) lax.add(name);
      const content = response.content.map((part) =>
        withOwnNames(stamped?.(part) ?? part, target, request.tools),
      );
      return { ...response, content };
    }
    const { isRefusal, isUnclear, message } = response;
    if (!isRefusal && !isUnclear) return response;
    if (request.responseFormat && FORMAT.test(message)) request = withFormatInWords(request);
    else if (request.tools?.some(isStrict) && STRICT.test(message)) isRelaxed = true;
    else if (sendsMedia && request.prompt.some(hasResultMedia) && MEDIA.test(message)) sendsMedia = false;
    else return response;
    options.onRetry(response, attempt, 0);
  }
}

export function formatInWords(schema: object): string {
  return `Give your final answer as nothing but JSON that fits this schema: ${JSON.stringify(schema)}`;
}

/** Asks for the format in a system message. Gemini before version 3, for one, takes none together with tools. */
function withFormatInWords({ responseFormat, ...request }: Request): Request {
  const content = formatInWords(responseFormat!.schema);
  return { ...request, prompt: [...request.prompt, { role: 'system', content }] };
}

function withNamesFor(
  target: Target | undefined,
  request: Request,
  isStrict: (tool: OfferedTool) => boolean,
): Request {
  const { tools, toolChoice } = request;
  const aliasesOf = new Map(tools?.map(({ name, aliases }) => [name, aliases]));
  const named = <Part extends object>(part: Part): Part => {
    if (!('toolName' in part)) return part;
    const name = part.toolName as string;
    const input = 'input' in part && { input: renameKeys(part.input, aliasesOf.get(name), true) };
    return { ...part, toolName: toolNameFor(name, target), ...input };
  };
  return {
    ...request,
    prompt: request.prompt.map((message) =>
      message.role === 'system' ? message : ({ ...message, content: message.content.map(named) } as Message),
    ),
    ...(tools && {
      tools: tools.map(({ aliases: _aliases, ...tool }) => ({
        ...tool,
        name: toolNameFor(tool.name, target),
        strict: isStrict(tool),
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
