import type { Core, ToolDefinition } from '../run/index.js';
import type { ManifestTool } from '../manifest.js';
import { compiledDialect, requestProblem, strictTools, type Target } from '../schema/dialects/index.js';
import { wellFormed } from './model/acceptable.js';
import type { OfferedTool } from './model/exchange.js';
import type { LanguageModel } from './model/protocol.js';
import { isChat, targetOf } from './model/provider.js';
import type { AgentOptions } from './options.js';

export const REEVALUATE = 'reevaluate';

/** The tools that one set of grants puts before one model. */
export interface Menu {
  readonly tools: readonly OfferedTool[];
  readonly always: readonly ManifestTool[];
  readonly final: ManifestTool | undefined;
  /** `tools` has a `reevaluate` that the agent itself answers. */
  readonly reevaluates: boolean;
}

const REEVALUATE_TOOL = {
  name: REEVALUATE,
  description: 'Call this last in a turn to see its results and plan again before going on.',
  inputSchema: { type: 'object', properties: {}, required: [], additionalProperties: false },
} as const;

/** `shown` is what the agent's `offer` makes of the granted definitions. */
export function menuOf(
  { registry }: Core,
  granted: readonly ToolDefinition[],
  model: LanguageModel,
  options: Partial<AgentOptions>,
  shown = granted,
): Menu {
  const target = dialectOf(model, options);
  const entries = granted.map(({ entry }) => entry);
  const reevaluates =
    entries.some(({ dependencies }) => dependencies.some(({ kind }) => kind === 'reevaluate')) &&
    !entries.some(({ name }) => name === REEVALUATE);
  const listed: (Omit<ToolDefinition, 'entry'> & Partial<ToolDefinition>)[] = [...shown];
  // A list that grows must keep its beginning, or prompt caches would miss.
  if (reevaluates) listed.splice(shown === granted ? listed.length : 0, 0, REEVALUATE_TOOL);
  const problem = target && requestProblem(listed.length, target, isChat(model));
  if (problem) throw new Error(`Too many tools: ${problem}. Use toolSearch or fewer grants.`);

  const dialects = listed.map(({ name, inputSchema }) =>
    target
      ? (registry.links.byName.get(name)?.origin.toDialect ?? compiledDialect)(inputSchema, target)
      : { schema: structuredClone(inputSchema), strict: false, aliases: [] },
  );
  const strict = target && strictTools(dialects, target);
  return {
    tools: listed.map(({ name, description, entry }, index) =>
      wellFormed({
        type: 'function',
        name,
        description,
        inputSchema: dialects[index]!.schema,
        strict: strict?.[index] ?? false,
        ...entry?.modelSettings,
        ...(dialects[index]!.aliases[0] && { aliases: dialects[index]!.aliases }),
      }),
    ),
    always: entries.filter((entry) => entry.alwaysExecute),
    final: entries.find((entry) => entry.finalTool),
    reevaluates,
  };
}

/** A provider that is not known gets plain JSON Schema. */
export function dialectOf(
  model: LanguageModel,
  { dialect = targetOf(model) }: Partial<AgentOptions>,
): Target | undefined {
  return dialect === 'none' ? undefined : dialect;
}
