// Limits on all the tools of one request together.

import type { JsonSchema } from '../schema.js';
import { nodesOf, type Target } from './rules.js';

/** Anthropic's, over the strict tools of a request. */
export const STRICT_LIMITS = { tools: 20, optionals: 24, unions: 16 };

const GEMINI_DECLARATIONS = 512;

export function optionalCount(root: JsonSchema): number {
  return nodesOf(root).flatMap(({ properties = {}, required }) =>
    Object.keys(properties).filter((key) => !required?.includes(key)),
  ).length;
}

export function unionCount(root: JsonSchema): number {
  return nodesOf(root).filter(({ anyOf }) => anyOf).length;
}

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
export function requestProblem(toolCount: number, target: Target): string | undefined {
  return target === 'gemini' && toolCount > GEMINI_DECLARATIONS
    ? `gemini takes ${GEMINI_DECLARATIONS} tools in a request, and there are ${toolCount}`
    : undefined;
}
