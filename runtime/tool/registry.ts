import type { ToolsetFilters } from '../host.js';
import { bindToolset } from './bind.js';
import { ORIGIN } from './dynamic.js';
import { filterTools } from './filters.js';
import { link, type Links } from './link.js';
import type { RegisteredTool } from './registered-tool.js';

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
