// Gives every tool its final id, and finds the tool that each reference means.

import type { ManifestTool } from '../../runtime/manifest.js';
import type { Anchor, Target, ToolDeclaration } from '../declarations.js';
import { groupBy } from '../group.js';

export type Link = { readonly id: string; readonly name: string; readonly isByName: boolean } & (
  | { readonly kind: 'local'; readonly tool: ToolDeclaration }
  | { readonly kind: 'prebuilt'; readonly entry: ManifestTool }
  /** A name that no single tool of the project has. The toolbox checks it. It may be short for `sibling`. */
  | { readonly kind: 'open'; readonly sibling: string | undefined }
);

export class Linker {
  /** Once each: an unmarked function is declared anew wherever it is added. */
  readonly tools: ToolDeclaration[] = [];
  readonly #ids = new Map<ToolDeclaration, string>();
  readonly #byAnchor = new Map<Anchor, ToolDeclaration>();
  readonly #byAlias: ReadonlyMap<Anchor, readonly { readonly tool: ToolDeclaration }[]>;
  readonly #byName: ReadonlyMap<string, readonly ToolDeclaration[]>;
  readonly #byShortName: ReadonlyMap<string | undefined, readonly ToolDeclaration[]>;

  /** The declarations must come in an order that is the same on every machine. */
  constructor(declarations: readonly ToolDeclaration[]) {
    const counts = new Map<string, number>();
    const distinct = new Map<string, string>();
    for (const tool of declarations) {
      const key = `${tool.anchor} ${tool.name.value} ${tool.permissions.join()} ${tool.destructive} ${tool.edges.length}`;
      if (!distinct.has(key)) {
        const count = (counts.get(tool.id) ?? 0) + 1;
        counts.set(tool.id, count);
        distinct.set(key, count === 1 ? tool.id : `${tool.id}~${count}`);
        this.tools.push(tool);
        if (!this.#byAnchor.has(tool.anchor)) this.#byAnchor.set(tool.anchor, tool);
      }
      this.#ids.set(tool, distinct.get(key)!);
    }
    this.#byAlias = groupBy(
      this.tools.flatMap((tool) => tool.aliases.map(({ anchor }) => ({ anchor, tool }))),
      ({ anchor }) => anchor,
    );
    this.#byName = groupBy(this.tools, (tool) => tool.name.value);
    this.#byShortName = groupBy(this.tools, (tool) => tool.method?.shortName);
  }

  idOf(tool: ToolDeclaration): string {
    return this.#ids.get(tool)!;
  }

  /** Gives nothing where the target is no tool. */
  resolve(target: Target, consumer: ToolDeclaration | undefined): Link | undefined {
    const isSibling = (tool: ToolDeclaration): boolean =>
      tool.method !== undefined && tool.method.toolset === consumer?.method?.toolset;
    const local = (tool: ToolDeclaration, id = this.idOf(tool)): Link => ({
      kind: 'local',
      tool,
      id,
      name: tool.name.value,
      isByName: target.kind === 'name',
    });
    if (target.kind === 'name') {
      const named = this.#byName.get(target.name) ?? [];
      const tool = named.length === 1 ? named[0] : named.find(isSibling);
      if (tool) return local(tool);
      const sibling = named[0] ? undefined : this.#byShortName.get(target.name)?.find(isSibling)?.name.value;
      return { kind: 'open', id: target.name, name: target.name, isByName: true, sibling };
    }
    for (const anchor of target.anchors) {
      const heirs = this.#byAlias.get(anchor)?.map(({ tool }) => tool) ?? [];
      const tool = heirs.find(isSibling) ?? this.#byAnchor.get(anchor);
      if (tool) return local(tool);
      if (heirs[0] && target.kind === 'declared') {
        // Which of several subclasses is meant shows only when one is registered.
        return local(
          heirs[0],
          heirs.length > 1 ? heirs[0].aliases.find((alias) => alias.anchor === anchor)!.id : undefined,
        );
      }
    }
    if (target.kind === 'declared') return undefined;
    const { entry } = target;
    return { kind: 'prebuilt', entry, id: entry.id, name: entry.name, isByName: true };
  }
}
