// Limits on all the tools of one request together.

import type { JsonSchema } from '../schema.js';
import { measure, type Target } from './rules.js';

/** Anthropic's, over the strict tools of a request. It states 24 optionals, but fails to compile 13, and 11 on Vertex. */
export const STRICT_LIMITS = { tools: 20, optionals: 10, unions: 16 };

export const optionalCount = (root: JsonSchema): number =>
  measure(root, ({ properties = {}, required = [] }) => Object.keys(properties).length - required.length);

export const unionCount = (root: JsonSchema): number => measure(root, ({ anyOf }) => (anyOf ? 1 : 0));

/**
 * For each result of `toDialect`, whether it can be sent as strict along with the others. Earlier tools come
 * first, so adding a tool never changes those before it. One that cannot is sent with the same schema.
 */
export function strictTools(
  tools: readonly { readonly schema: JsonSchema; readonly strict: boolean }[],
  target: Target,
): boolean[] {
  const left = { ...STRICT_LIMITS };
  return tools.map(({ schema, strict }) => {
    if (!strict || target !== 'anthropic') return strict;
    if (left.tools === 0) return false;
    const optionals = optionalCount(schema);
    const unions = unionCount(schema);
    if (optionals > left.optionals || unions > left.unions) return false;
    left.tools -= 1;
    left.optionals -= optionals;
    left.unions -= unions;
    return true;
  });
}

/** Why the provider would refuse a request with this many tools, if it would. */
export function requestProblem(toolCount: number, target: Target, isChat = false): string | undefined {
  const limit = target === 'gemini' ? 512 : target === 'openai' && isChat ? 128 : Infinity;
  const api = target === 'gemini' ? target : 'Chat Completions';
  return toolCount > limit
    ? `${api} takes ${limit} tools in a request, and there are ${toolCount}`
    : undefined;
}
