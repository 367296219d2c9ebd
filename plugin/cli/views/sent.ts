// What a model is sent for each tool, made by the same functions as at run time.

import { toTool } from '../../../runtime/adapters/mcp/listing.js';
import { promisedOutput } from '../../../runtime/adapters/mcp/output-schema.js';
import type { Manifest } from '../../../runtime/manifest.js';
import { definitionOf, ToolGraph } from '../../../runtime/run/index.js';
import { namerFor } from '../manifests.js';

/** A common figure for JSON in English. Tokenizers differ. */
const BYTES_PER_TOKEN = 4;

export interface Sent {
  /** By an agent or a framework, before a provider's dialect is applied. */
  readonly definitions: readonly object[];
  /** In MCP's `tools/list`. */
  readonly mcp: readonly object[];
}

export function sentFor(manifest: Manifest): Sent {
  const { tools } = manifest;
  const nameOf = namerFor(manifest);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const edges = tools.map(({ name, dependencies }) => {
    const linked = dependencies.flatMap((edge) =>
      'tool' in edge ? [{ ...edge, tool: nameOf(edge.tool) }] : [],
    );
    return [name, linked] as const;
  });
  const graph = new ToolGraph(edges, (name) => byName.get(name));
  return {
    definitions: tools.map((tool) => {
      const { name, description, inputSchema } = definitionOf(tool, graph);
      return { name, description, inputSchema };
    }),
    mcp: tools.map((tool) => toTool(tool, graph, promisedOutput(tool))),
  };
}

export function bytesOf(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function sizeOf(value: object): string {
  const bytes = bytesOf(value);
  return `${bytes} B, about ${Math.round(bytes / BYTES_PER_TOKEN)} tokens`;
}
