// Tools as TypeScript, for a model that writes scripts.

import type { Core, ToolDefinition } from '../../run/index.js';
import { shareParts } from '../../schema/share.js';
import { inputsOf } from '../../tool/inputs.js';
import { comment, keyOf, TypePrinter } from './type-printer.js';

/** A result type whose schema is longer than this is shown only in outline. */
const MAX_RESULT_SCHEMA = 16_000;

const HANDLES = `// A call's promise has a \`handle\`. A parameter that takes a result_handle takes \`promise.handle\`.`;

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
