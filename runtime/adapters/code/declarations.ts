// Which tools a script may call, and their declarations in TypeScript for the model that writes it.

import type { Core, ToolDefinition } from '../../run/index.js';
import { shareParts } from '../../schema/share.js';
import { inputsOf } from '../../tool/inputs.js';
import { comment, keyOf, TypePrinter } from './type-printer.js';

/** A result type whose schema is longer than this is shown only in outline. */
const MAX_RESULT_SCHEMA = 16_000;

const HANDLES = `// A call's promise has a \`handle\`. A parameter that takes a result_handle takes \`promise.handle\`.`;

/**
 * Whether a script may call a tool. A script cannot review a result for a `reevaluate` edge, and the agent's loop must
 * see the calls of a final or an `alwaysExecute` tool.
 */
export function isForScripts({ graph, registry }: Core): (tool: { readonly name: string }) => boolean {
  return ({ name }) => {
    const { finalTool, alwaysExecute } = graph.entry(name) ?? {};
    const { needs, triggers } = graph.node(name);
    const isReviewed = triggers.length > 0 || needs.some(({ kind }) => kind === 'reevaluate');
    return !(finalTool || alwaysExecute || isReviewed || registry.own.has(name));
  };
}

/** The tools that no script may call, and all that edges join them to, so that no result has to cross from a script. */
export function listedDirectly(granted: readonly ToolDefinition[], core: Core): ToolDefinition[] {
  const { graph } = core;
  const isScripted = isForScripts(core);
  const names = new Set(granted.filter((tool) => !isScripted(tool)).map(({ name }) => name));
  const consumers = granted.filter(({ name }) => graph.node(name).needs[0]);
  for (const name of names)
    for (const other of consumers)
      if (graph.node(other.name).needs.some(({ tool }) => tool === name)) names.add(other.name);
  for (const name of names) for (const { tool } of graph.node(name).needs) names.add(tool);
  return granted.filter(({ name }) => names.has(name));
}

export function declare(tools: readonly ToolDefinition[], core: Core): string {
  const printer = new TypePrinter();
  const methods = tools.map((tool) => {
    const { name, description, inputSchema } = tool;
    const type = printer.print(inputSchema);
    const parameter = type === '{}' ? '' : `args${inputSchema.required?.length ? '' : '?'}: ${type}`;
    const method = `${keyOf(name)}(${parameter}): Promise<${resultOf(tool, core, printer)}>;`;
    return description ? `${comment(description)}\n${method}` : method;
  });
  const hasHandles = tools.some(({ name }) => inputsOf(core.graph, name)[0]);
  const lines = [...printer.aliases, 'declare const tools: {', ...methods, '};'];
  return [...lines, ...(hasHandles ? [HANDLES] : [])].join('\n');
}

function resultOf({ name, entry }: ToolDefinition, { registry }: Core, printer: TypePrinter): string {
  const { origin, spec } = registry.links.byName.get(name)!;
  const { outputSchema, withhold, isForeign } = entry;
  if (withhold) return '{ withheld: true }';
  if (origin.live.toModelOutput) return 'unknown';
  if (!outputSchema) return 'void';
  const type =
    JSON.stringify(outputSchema).length > MAX_RESULT_SCHEMA
      ? printer.outline(outputSchema)
      : printer.print(isForeign || entry.outputUnchecked ? outputSchema : shareParts(outputSchema));
  return spec.optionalOutput && type !== 'unknown' ? `${type} | undefined` : type;
}
