import type { ToolsetFilters } from '../host.js';
import { bindToolset } from './bind.js';
import { edges } from './edges.js';
import { type Edge, ToolGraph } from './graph.js';
import { ORIGIN, type RegisteredTool } from './registered-tool.js';

/** The tools of one toolbox. They may be added in any order, so wiring is checked on first use. */
export class Registry {
  readonly tools: RegisteredTool[] = [];
  /** By name, the tools that are in no list: those that offers add, and those that an MCP server has withdrawn. */
  readonly own = new Map<string, RegisteredTool>();
  /** Called whenever tools have been added. */
  readonly watchers = new Set<() => void>();
  readonly #bySource = new Map<unknown, RegisteredTool>();
  readonly #denyDestructive: boolean;
  #links: Links | undefined;

  constructor(denyDestructive: boolean) {
    this.#denyDestructive = denyDestructive;
  }

  /** Adds all of them or none. */
  add(tools: readonly RegisteredTool[]): void {
    const denied = this.#denyDestructive && tools.find((tool) => tool.entry.destructive);
    if (denied) {
      throw new Error(
        `${denied.name} is destructive, and this toolbox has destructive: 'deny'. Leave it out, as with excludeTags: ['destructive'].`,
      );
    }
    for (const tool of tools) {
      this.tools.push(tool);
      this.#bySource.set(tool.origin.source, tool);
      tool.origin.onAdded?.(this);
    }
    this.unlink();
    for (const watcher of this.watchers) watcher();
  }

  /** Has the tools linked again when they are next used. */
  unlink(): void {
    this.#links = undefined;
  }

  addToolset(instance: unknown, filters: ToolsetFilters = {}): void {
    const { tools, requireMarker } = bindToolset(instance);
    const kept = filterTools(tools, filters);
    if (requireMarker && kept.length === 0) {
      const reason = tools.length > 0 ? 'The filters leave no tool of' : 'No method has @toolify in';
      throw new Error(`${reason} ${(instance as object).constructor.name}.`);
    }
    this.add(kept);
  }

  /** The same object until a tool is added. Throws on a duplicate name, a cycle, or a name that is no tool's. */
  get links(): Links {
    return (this.#links ??= link([...this.tools, ...this.own.values()]));
  }

  /** The name that a caller means by a string or a tool value. */
  nameOf(tool: unknown): string {
    if (typeof tool === 'string') return tool;
    if (typeof tool !== 'function' && !(ORIGIN in Object(tool)))
      throw new TypeError('A call needs a tool or its name.');
    // The mark keeps an unregistered function from being taken for a registered tool of the same name.
    return this.#bySource.get(tool)?.name ?? `${(tool as { name: string }).name}()`;
  }
}

/** Adds the tool of an offer, unless an offer of the same kind has done so. */
export function addOwn(registry: Registry, tool: RegisteredTool): void {
  if (registry.own.has(tool.name)) return;
  if (registry.tools.some(({ name }) => name === tool.name))
    throw new Error(`Duplicate tool name ${tool.name}: the offer adds a tool of that name.`);
  registry.own.set(tool.name, tool);
  registry.unlink();
}

export interface Links {
  readonly byName: ReadonlyMap<string, RegisteredTool>;
  /** The edges of each tool that has any, by the tool's name. */
  readonly edges: ReadonlyMap<string, readonly Edge[]>;
  /** For each tool that needs one which is not registered, the error that says so. */
  readonly missing: ReadonlyMap<string, () => Error>;
  readonly graph: ToolGraph;
}

function link(tools: readonly RegisteredTool[]): Links {
  const byName = new Map<string, RegisteredTool>();
  for (const tool of tools) {
    const other = byName.get(tool.name);
    if (other) throw new Error(`Duplicate tool name ${tool.name}: ${other.entry.id} and ${tool.entry.id}.`);
    byName.set(tool.name, tool);
  }

  const { linked, missing } = edges?.resolve(tools, byName) ?? withoutEdges(tools);
  const graph = new ToolGraph(linked, (name) => byName.get(name)?.entry, [...byName.keys()]);
  return { byName, edges: linked, missing, graph };
}

/** A tool that reached a bundle unseen must not run without its edges. */
function withoutEdges(tools: readonly RegisteredTool[]): {
  linked: Links['edges'];
  missing: Links['missing'];
} {
  const tool = tools.find(
    (one) => !one.origin.hasNoEdges && one.entry.dependencies.some(({ kind }) => kind !== 'privateData'),
  );
  if (tool)
    throw new Error(
      `${tool.name} has an edge, and this bundle was built without any. Make toolwright external.`,
    );
  return { linked: new Map(), missing: new Map() };
}

/** The tools that pass every filter. A name that matches nothing throws, as a typo would expose a tool. */
function filterTools(tools: readonly RegisteredTool[], filters: ToolsetFilters): RegisteredTool[] {
  const { include, exclude, includeTags, excludeTags, ...others } = filters;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw new TypeError(`There is no filter "${unknown}". Use include, exclude, includeTags or excludeTags.`);
  }
  for (const name of [...(include ?? []), ...(exclude ?? [])]) {
    if (!tools.some((tool) => shortName(tool) === name)) {
      throw new Error(
        `The filter "${name}" matches no tool. Use one of: ${tools.map(shortName).join(', ')}.`,
      );
    }
  }
  return tools.filter(
    (tool) =>
      (!include || include.includes(shortName(tool))) &&
      !exclude?.includes(shortName(tool)) &&
      (!includeTags || includeTags.some((tag) => tool.entry.tags.includes(tag))) &&
      !excludeTags?.some((tag) => tool.entry.tags.includes(tag)),
  );
}

function shortName(tool: RegisteredTool): string {
  return tool.spec.shortName ?? tool.name;
}
