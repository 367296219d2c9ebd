// The data of the Tools view. Definitions come from the functions that make them for a model, so they cannot differ.

import { toTool } from '../../runtime/adapters/mcp/listing.js';
import { promisedOutput } from '../../runtime/adapters/mcp/output-schema.js';
import { profileOf } from '../../runtime/agent/profile.js';
import type { Manifest, ManifestTool } from '../../runtime/manifest.js';
import { coreOf, definitionOf, definitionsOf, type ToolDefinition } from '../../runtime/run/index.js';
import type { Toolbox } from '../../runtime/toolbox.js';
import { namerFor } from '../cli/manifests.js';
import { graphOf } from '../cli/views/graph.js';
import { sentFor, sizeOf } from '../cli/views/sent.js';
import { svgOf } from '../cli/views/svg.js';
import type { Catalogue, ToolCard } from './api.js';
import { badgesOf, type Policies, rulesOf } from './rules.js';

type Definition = Omit<ToolDefinition, 'entry'>;

/** The definitions that each kind of host sends. */
type Lists = Readonly<Record<string, readonly object[]>>;

export function catalogueOfManifest(manifest: Manifest): Catalogue {
  const { definitions, mcp } = sentFor(manifest);
  return catalogueOf(
    manifest,
    definitions as Definition[],
    { 'An agent': definitions, 'An MCP client': mcp },
    {},
  );
}

/** Unlike a manifest, a toolbox knows its grants and policies, and an agent its provider's dialect and its offer. */
export function catalogueOfBox(box: Toolbox, locals: unknown): Catalogue {
  const core = coreOf(box);
  const { graph, registry } = core;
  const granted = definitionsOf(core, undefined, locals);
  const profile = profileOf(box);
  const bare = ({ name, description, inputSchema }: Definition): Definition => ({
    name,
    description,
    inputSchema,
  });
  const lists: Lists = profile
    ? {
        [`The model of ${profile.name}`]: profile
          .offer(core.grants(), locals)
          .tools.map((tool) => bare(tool as Definition)),
      }
    : {
        'An agent': granted.map(bare),
        'A framework': granted.map(({ entry }) => bare(definitionOf(entry, graph, true))),
        'An MCP client': granted.map(({ entry }) => toTool(entry, graph, promisedOutput(entry))),
      };
  // Two instances of a toolset share their ids, so the linked edges, which use names, stand in for the declared ones.
  const tools = registry.tools.map(({ name, entry }) => ({
    ...entry,
    id: name,
    dependencies: [
      ...(registry.links.edges.get(name) ?? []),
      ...entry.dependencies.filter((edge) => !('tool' in edge)),
    ],
  }));
  return catalogueOf({ version: 1, tools, toolsets: [] }, granted, lists, core.options);
}

function catalogueOf(
  manifest: Manifest,
  granted: readonly Definition[],
  lists: Lists,
  policies: Policies,
): Catalogue {
  const nameOf = namerFor(manifest);
  const byName = (list: readonly object[]): Map<string, Definition> =>
    new Map((list as Definition[]).map((definition) => [definition.name, definition]));
  const offered = byName(granted);
  const hosts = Object.entries(lists).map(([host, list]) => [host, byName(list)] as const);
  const sentOf = (name: string): ToolCard['sent'] =>
    hosts.flatMap(([host, definitions]) => {
      const definition = definitions.get(name);
      return definition ? [{ host, definition, size: sizeOf(definition) }] : [];
    });
  const strangers = manifest.tools.filter(({ untrusted }) => untrusted).map(({ name }) => name);
  const cardOf = (tool: ManifestTool): ToolCard => {
    const { name, title, outputSchema } = tool;
    const { description, inputSchema } = offered.get(name) ?? tool;
    const canTry = offered.has(name);
    const badges = badgesOf(tool, policies, canTry);
    const rules = rulesOf(tool, nameOf, policies, strangers);
    return { name, title, description, inputSchema, outputSchema, badges, rules, sent: sentOf(name), canTry };
  };
  const declared = new Set(manifest.tools.map(({ name }) => name));
  const added = [...hosts[0]![1].values()]
    .filter(({ name }) => !declared.has(name))
    .map((definition): ToolCard => ({
      ...definition,
      badges: [{ text: 'added by the agent', tone: 'info' }],
      rules: [],
      sent: sentOf(definition.name),
      canTry: false,
    }));
  const { nodes, edges } = graphOf(manifest);
  const wired = new Set(edges.flatMap(({ from, to }) => [from, to]));
  return {
    tools: [...manifest.tools.map(cardOf), ...added],
    totals: Object.entries(lists).map(([host, list]) => ({ host, size: sizeOf(list) })),
    graph: edges[0] && svgOf({ nodes: nodes.filter(({ key }) => wired.has(key)), edges }),
  };
}
