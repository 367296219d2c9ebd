// The toolboxes that hold a server's tools, which are kept up with its list.

import { bindTool } from '../../tool/bind.js';
import type { DynamicTool, RegisteredTool } from '../../tool/registered-tool.js';
import type { Registry } from '../../tool/registry.js';

export class Followers {
  /** A toolbox may be made for each request, so none is kept alive from here. */
  readonly #registries = new Set<WeakRef<Registry>>();
  readonly #known = new WeakSet<Registry>();
  readonly #abandoned = new FinalizationRegistry<WeakRef<Registry>>((one) => this.#registries.delete(one));
  /** Every version of every tool that the server has listed. */
  readonly #ours = new WeakSet<object>();
  #first: readonly DynamicTool[] | undefined;
  #tools: readonly DynamicTool[] = [];

  /** Called when a toolbox registers one of the tools, which may be after the list has changed. */
  readonly add = (registry: Registry): void => {
    if (this.#known.has(registry)) return;
    const reference = new WeakRef(registry);
    this.#known.add(registry);
    this.#registries.add(reference);
    this.#abandoned.register(registry, reference);
    if (this.#tools !== this.#first) queueMicrotask(() => this.#bringUpToDate(registry));
  };

  update(tools: readonly DynamicTool[]): void {
    this.#first ??= tools;
    this.#tools = tools;
    for (const tool of tools) this.#ours.add(tool);
    for (const reference of this.#registries) {
      const registry = reference.deref();
      if (registry) this.#bringUpToDate(registry);
    }
  }

  #bringUpToDate(registry: Registry): void {
    const byName = new Map([...registry.own, ...registry.tools.map((tool) => [tool.name, tool] as const)]);
    const isOurs = (tool: RegisteredTool | undefined): boolean =>
      this.#ours.has(tool?.origin.source as object);
    // A toolbox that was given only some of the tools has chosen them, and gets no others.
    const takesNew = this.#first!.every(({ name }) => isOurs(byName.get(name)));
    const listed = new Set<unknown>(this.#tools);

    // An old tool leaves every list, but stays known: a call may be under way, or another tool may depend on it.
    const outdated = registry.tools.filter((tool) => isOurs(tool) && !listed.has(tool.origin.source));
    for (const tool of outdated) {
      registry.tools.splice(registry.tools.indexOf(tool), 1);
      registry.own.set(tool.name, tool);
    }
    for (const tool of this.#tools) {
      const held = byName.get(tool.name);
      if (held ? !isOurs(held) || held.origin.source === tool : !takesNew) continue;
      try {
        registry.add([bindTool(tool)]);
        registry.own.delete(tool.name);
      } catch {
        // The toolbox denies destructive tools, so it goes without this one.
      }
    }
    if (outdated[0]) registry.add([]);
  }
}
