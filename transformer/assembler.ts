import type { MemberData } from '../runtime/compiled.js';
import type { Manifest, ManifestTool } from '../runtime/manifest.js';
import type { Target as Provider } from '../runtime/schema/dialects/index.js';
import { checkCycles } from './check/cycles.js';
import { resolveInterrupt } from './check/interrupts.js';
import { Linker } from './check/link.js';
import { checkProviders } from './check/providers.js';
import { type CheckedTool, checkTool } from './check/tool.js';
import { checkToolsets } from './check/toolsets.js';
import { checkWiring, type Links } from './check/wiring.js';
import {
  type Edge,
  type MemberSite,
  type ModuleDeclarations,
  type ToolDeclaration,
  toolsAt,
} from './declarations.js';
import { type Diagnostic, isError } from './diagnostics/diagnostic.js';
import { contractOf } from './emit/contract.js';
import { type Edit, editsAt, jsonLiteral, type Records } from './emit/edits.js';
import { dependenciesOf, toolDataOf, wiringOf } from './emit/entry.js';
import { manifestOf, manifestText, toolsetEntry } from './emit/manifest.js';
import type { Source } from './source.js';

export interface CompiledModule {
  readonly source: Source;
  /** The outer before the inner. */
  readonly edits: readonly Edit[];
}

export interface Assembly {
  readonly diagnostics: readonly Diagnostic[];
  readonly manifest: Manifest;
  readonly manifestText: string;
  readonly modules: ReadonlyMap<string, CompiledModule>;
}

interface Emitted {
  /** All that it was made from, besides the declaration. */
  readonly inputs: readonly unknown[];
  readonly diagnostics: readonly Diagnostic[];
  /** Absent for a tool with an error. */
  readonly entry?: ManifestTool;
  readonly record: string;
}

/** Checks and emits what was scanned. The work for a declaration is kept for as long as the declaration is. */
export class Assembler {
  readonly #providers: readonly Provider[];
  readonly #checked = new WeakMap<ToolDeclaration, CheckedTool>();
  readonly #emitted = new WeakMap<ToolDeclaration, Emitted>();
  readonly #modules = new WeakMap<
    ModuleDeclarations,
    { inputs: readonly string[]; compiled: CompiledModule }
  >();
  readonly #texts = new WeakMap<object, string>();

  constructor(providers: readonly Provider[]) {
    this.#providers = providers;
  }

  assemble(modules: readonly ModuleDeclarations[]): Assembly {
    const sites = modules.flatMap((module) => module.sites);
    const declarations = sites.flatMap(toolsAt);
    const linker = new Linker(declarations);
    const linksOf = (edges: readonly Edge[], consumer?: ToolDeclaration): Links =>
      new Map(
        edges.filter((edge) => 'target' in edge).map((edge) => [edge, linker.resolve(edge.target, consumer)]),
      );
    const links = new Map(declarations.map((tool) => [tool, linksOf(tool.edges, tool)]));
    const emitted = new Map(
      declarations.map((tool) => [tool, this.#emit(tool, linker.idOf(tool), links.get(tool)!)]),
    );
    const members = new Map(
      sites
        .filter((site) => site.kind === 'member')
        .map((site) => [site, this.#member(site, linksOf(site.edges))]),
    );
    const classes = sites.filter((site) => site.kind === 'class');
    const diagnostics = [
      ...modules.flatMap((module) => module.diagnostics),
      ...[...emitted.values(), ...members.values()].flatMap((one) => one.diagnostics),
      ...checkToolsets(classes),
      ...checkCycles(links),
    ];

    const records = {
      tool: (tool: ToolDeclaration) => emitted.get(tool)!.record,
      member: (site: MemberSite) => members.get(site)!.record,
    };
    const compiled = modules
      .filter((module) => module.sites.length > 0)
      .map((module) => this.#edit(module, records));
    const manifest = manifestOf(
      linker.tools.flatMap((tool) => emitted.get(tool)!.entry ?? []),
      classes.flatMap(({ toolset }) =>
        toolset
          ? toolsetEntry(
              toolset,
              toolset.tools.map((tool) => linker.idOf(tool)),
            )
          : [],
      ),
    );
    return {
      diagnostics,
      manifest,
      manifestText: manifestText(manifest, this.#texts),
      modules: new Map(compiled.map((module) => [module.source.path, module])),
    };
  }

  readonly #check = (declaration: ToolDeclaration): CheckedTool => {
    if (!this.#checked.has(declaration)) this.#checked.set(declaration, checkTool(declaration));
    return this.#checked.get(declaration)!;
  };

  #emit(declaration: ToolDeclaration, id: string, links: Links): Emitted {
    const inputs: unknown[] = [id];
    for (const link of links.values()) inputs.push(link?.id, link?.kind === 'local' && link.tool);
    const known = this.#emitted.get(declaration);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known;

    const tool = this.#check(declaration);
    const diagnostics = [...tool.diagnostics, ...checkWiring(declaration, links, this.#check)];
    let emitted: Emitted = { inputs, diagnostics, record: '' };
    if (!diagnostics.some(isError)) {
      const contract = contractOf(tool);
      const data = toolDataOf(tool, contract, id, links);
      diagnostics.push(...checkProviders(declaration, data.entry.inputSchema, this.#providers));
      const record = `name:${JSON.stringify(data.entry.name)},data:${jsonLiteral(data)},guard:${contract.guard}`;
      emitted = { inputs, diagnostics, entry: data.entry, record };
    }
    this.#emitted.set(declaration, emitted);
    return emitted;
  }

  /** The same object for as long as its edits are the same, so that a host can keep what it made of it. */
  #edit(module: ModuleDeclarations, records: Records): CompiledModule {
    const inputs = module.sites.flatMap((site) =>
      site.kind === 'member' ? records.member(site) : toolsAt(site).map(records.tool),
    );
    const known = this.#modules.get(module);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known.compiled;
    const compiled = { source: module.source, edits: module.sites.flatMap((site) => editsAt(site, records)) };
    this.#modules.set(module, { inputs, compiled });
    return compiled;
  }

  #member({ edges }: MemberSite, links: Links): Pick<Emitted, 'diagnostics' | 'record'> {
    const diagnostics = checkWiring(undefined, links, this.#check);
    const report = (one: Diagnostic): void => void diagnostics.push(one);
    const interrupts = new Map(
      edges.flatMap((edge) =>
        edge.kind === 'interrupt'
          ? [[edge as Edge, resolveInterrupt(edge, undefined, 'the member', report)]]
          : [],
      ),
    );
    const data: MemberData = { dependencies: dependenciesOf(edges, links, interrupts), ...wiringOf(links) };
    return { diagnostics, record: `data:${jsonLiteral(data)}` };
  }
}
