import type { ManifestTool } from '../../manifest.js';
import { ensure } from '../../maps.js';
import { checkCounts, defineOffer, type Offer, RUN_CODE, type ToolDefinition } from '../../run/index.js';
import { declare, isForScripts, listedDirectly } from './declarations.js';
import { runScript } from './script.js';

/** Options of `codeMode`. Each limit is for one script. */
export interface CodeModeOptions {
  /** How long it may compute. Time spent waiting for tools and people does not count. Defaults to 10 seconds. */
  readonly timeoutMs?: number;
  /** Defaults to 64 MiB. */
  readonly memoryBytes?: number;
  /** How many calls it may make. Defaults to 1,000. */
  readonly maxCalls?: number;
}

/** An `offer` that gives the model `run_code`, with which it calls the tools from a script. */
export function codeMode(options: CodeModeOptions = {}): Offer {
  const { timeoutMs = 10_000, memoryBytes = 64 * 2 ** 20, maxCalls = 1000 } = options;
  const limits = { timeoutMs, memoryBytes, maxCalls };
  checkCounts(limits);
  for (const [name, value] of Object.entries(limits))
    if (value > 2 ** 30) throw new TypeError(`${name} must be at most ${2 ** 30}.`);
  if (memoryBytes < 2 ** 20) throw new TypeError(`memoryBytes must be at least ${2 ** 20}.`);
  const lists = new WeakMap<readonly ToolDefinition[], ToolDefinition[]>();

  return defineOffer({
    entry: {
      name: RUN_CODE,
      inputSchema: {
        type: 'object',
        properties: { code: { type: 'string', minLength: 1, maxLength: 100_000 } },
        required: ['code'],
        additionalProperties: false,
      },
    },
    declare: (tools, core) => declare(tools.filter(isForScripts(core)), core),
    answer: (call) => runScript(call, limits),
    show: (tools, view) =>
      ensure(lists, tools, () => {
        const { core, granted } = view;
        const others = tools.filter(({ name }) => view.isOwn(name));
        const declared = tools.filter((tool) => !others.includes(tool) && isForScripts(core)(tool));
        const description = [
          `Run TypeScript as the body of an async function. Call tools with \`await tools.NAME(args)\`, and ` +
            `several at once with Promise.all, up to ${maxCalls} calls. You see only what it returns or logs, so ` +
            `filter and sum up in the script. A failed call throws an Error with a \`code\`. There are no ` +
            `imports, timers, files or network.`,
          others[0] && `Find tools and their declarations with ${others[0].name} first.`,
          declared[0] && declare(declared, core),
        ];
        const own = view.own(description.filter(Boolean).join('\n'));
        const entry = { ...own.entry, ...reachOf(granted.filter(isForScripts(core))) };
        return [...others, { ...own, entry }, ...listedDirectly(granted, core)];
      }),
  });
}

/** A client may skip its own confirmation for a read-only tool, so `run_code` is listed as all that a script can do. */
function reachOf(tools: readonly ToolDefinition[]): Pick<ManifestTool, 'permissions' | 'destructive'> {
  return {
    permissions: [...new Set(tools.flatMap(({ entry }) => entry.permissions))],
    destructive: tools.some(({ entry }) => entry.destructive),
  };
}
