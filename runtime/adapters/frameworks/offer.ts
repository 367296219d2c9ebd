import { type ToolDefinition, ToolDefinitions } from '../../call/definitions.js';
import type { Engine } from '../../call/engine.js';
import { strictTools, toDialect } from '../../schema/dialects/index.js';
import { checkOptions, type FrameworkOptions } from './options.js';

export interface OfferedTool extends ToolDefinition {
  readonly strict: boolean;
}

/** The granted tools. Each has its own copy of its schema, because frameworks change what they are given. */
export function offeredTools(engine: Engine, options: FrameworkOptions): OfferedTool[] {
  checkOptions(options);
  const { grants, target } = options;
  const definitions = new ToolDefinitions(engine).list(grants);
  if (target === undefined) {
    return definitions.map((tool) => ({
      ...tool,
      inputSchema: structuredClone(tool.inputSchema),
      strict: false,
    }));
  }
  const dialects = definitions.map(({ inputSchema }) => toDialect(inputSchema, target));
  const strict = strictTools(dialects, target);
  return definitions.map((tool, at) => ({ ...tool, inputSchema: dialects[at]!.schema, strict: strict[at]! }));
}
