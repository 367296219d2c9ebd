// The phases after scanning: link, check, emit. They are pure functions of plain data.

import type { MemberData } from '../runtime/compiled.js';
import type { Manifest, ManifestTool } from '../runtime/manifest.js';
import type { Target as Provider } from '../runtime/schema/dialects/index.js';
import { checkCycles } from './check/cycles.js';
import { checkFetchedText } from './check/effects.js';
import { resolveInterrupt } from './check/interrupts.js';
import { Linker } from './check/link.js';
import { checkProviders } from './check/providers.js';
import { checkSize } from './check/size.js';
import { checkTool } from './check/tool.js';
import { checkToolsets } from './check/toolsets.js';
import { checkType } from './check/types.js';
import { checkWiring, type Links } from './check/wiring.js';
import type { Assembly, CompiledModule, ExactTypes } from './compilation.js';
import {
  type ClassSite,
  type Edge,
  type Located,
  type MemberSite,
  type ModuleDeclarations,
  type SchemaSite,
  type ToolDeclaration,
  toolsAt,
} from './declarations.js';
import { type Diagnostic, diagnostic, isError } from './diagnostics/diagnostic.js';
import { basesOf } from './emit/bases.js';
import { contractOf } from './emit/contract.js';
import { editsAt, jsonLiteral, type Records } from './emit/edits.js';
import { dependenciesOf, toolDataOf, wiringOf } from './emit/entry.js';
import { manifestOf, manifestText, toolsetEntry } from './emit/manifest.js';
import { schemaDataOf } from './emit/standard.js';
import { memoize } from './memoize.js';

interface Linked {
  readonly linker: Linker;
  readonly tools: ReadonlyMap<ToolDeclaration, Links>;
  readonly members: ReadonlyMap<MemberSite, Links>;
  readonly classes: readonly ClassSite[];
  readonly schemas: readonly SchemaSite[];
}

/** What one tool, member or schema compiles to. */
interface Output {
  readonly diagnostics: readonly Diagnostic[];
  /** Only a tool without an error has one. */
  readonly entry?: ManifestTool;
  readonly exact?: ExactTypes;
  readonly record: string;
}

type Declared = ToolDeclaration | MemberSite | SchemaSite;

type Outputs = ReadonlyMap<Declared, Output>;

export function assemble(modules: readonly ModuleDeclarations[], providers: readonly Provider[]): Assembly {
  const linked = link(modules);
  const outputs = compileEach(linked, providers);
  const diagnostics = [
    ...modules.flatMap((module) => module.diagnostics),
    ...[...outputs.values()].flatMap((output) => output.diagnostics),
    ...checkToolsets(linked.classes),
    ...checkCycles(linked.tools),
  ];
  const manifest = emitManifest(linked, outputs);
  return {
    diagnostics,
    manifest,
    manifestText: manifestText(manifest),
    exact: new Map([...outputs.values()].flatMap(({ entry, exact }) => (exact ? [[entry!.id, exact]] : []))),
    modules: emitModules(modules, outputs),
  };
}

function link(modules: readonly ModuleDeclarations[]): Linked {
  const sites = modules.flatMap((module) => module.sites);
  const declarations = sites.flatMap(toolsAt);
  const linker = new Linker(declarations);
  const linksOf = (edges: readonly Edge[], consumer?: ToolDeclaration): Links =>
    new Map(
      edges.filter((edge) => 'target' in edge).map((edge) => [edge, linker.resolve(edge.target, consumer)]),
    );
  return {
    linker,
    tools: new Map(declarations.map((tool) => [tool, linksOf(tool.edges, tool)])),
    members: new Map(
      sites.filter((site) => site.kind === 'member').map((site) => [site, linksOf(site.edges)]),
    ),
    classes: sites.filter((site) => site.kind === 'class'),
    schemas: sites.filter((site) => site.kind === 'schema'),
  };
}

function compileEach({ linker, tools, members, schemas }: Linked, providers: readonly Provider[]): Outputs {
  const outputs = new Map<Declared, Output>();
  for (const [tool, links] of tools)
    outputs.set(
      tool,
      withinStack(tool.name, () => compiledTool(tool, linker.idOf(tool), links, providers)),
    );
  for (const [member, links] of members) outputs.set(member, compileMember(member, links));
  for (const schema of schemas)
    outputs.set(
      schema,
      withinStack({ ...schema.type, value: 'value' }, () => compiledSchema(schema)),
    );
  return outputs;
}

/** Schemas are written by recursion, and a chain through thousands of linked types is too long for that. */
function withinStack({ value: path, location }: Located<string>, compile: () => Output): Output {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
    return { diagnostics: [diagnostic('endless_type', location, { path, at: 'its schema' })], record: '' };
  }
}

function compileTool(
  declaration: ToolDeclaration,
  id: string,
  links: Links,
  providers: readonly Provider[],
): Output {
  const tool = checkedTool(declaration);
  const diagnostics = [...tool.diagnostics, ...checkWiring(declaration, links, checkedTool)];
  if (diagnostics.some(isError)) return { diagnostics, record: '' };
  const contract = contractOf(tool);
  const data = toolDataOf(tool, contract, id, links);
  diagnostics.push(...checkFetchedText(declaration, data.entry));
  diagnostics.push(...checkSize(data.entry, declaration.name.location));
  diagnostics.push(...checkProviders(declaration, data.entry.inputSchema, providers));
  const record = `name:${JSON.stringify(data.entry.name)},data:${jsonLiteral(data)},guard:${contract.guard}`;
  const { entry, input, output, optionalOutput } = data;
  const { shapesOutput } = declaration;
  const exact =
    (input ?? output ?? optionalOutput ?? shapesOutput)
      ? { input, output, optionalOutput, shapesOutput }
      : undefined;
  return { diagnostics, entry, exact, record };
}

function compileMember({ edges }: MemberSite, links: Links): Output {
  const diagnostics = checkWiring(undefined, links, checkedTool);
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

function compileSchema({ type: { value: type, location } }: SchemaSite): Output {
  const diagnostics = checkType({ type, path: 'value', location, direction: 'input' });
  return { diagnostics, record: diagnostics.some(isError) ? '' : `data:${jsonLiteral(schemaDataOf(type))}` };
}

function emitManifest({ linker, classes }: Linked, outputs: Outputs): Manifest {
  const idOf = (tool: ToolDeclaration): string => linker.idOf(tool);
  return manifestOf(
    linker.tools.flatMap((tool) => outputs.get(tool)!.entry ?? []),
    classes.flatMap(({ toolset }) => (toolset ? toolsetEntry(toolset, toolset.tools.map(idOf)) : [])),
    basesOf(classes, linker.tools),
  );
}

function emitModules(modules: readonly ModuleDeclarations[], outputs: Outputs): Map<string, CompiledModule> {
  const recordOf = (declared: Declared): string => outputs.get(declared)!.record;
  const records = { tool: recordOf, data: recordOf };
  return new Map(
    modules
      .filter((module) => module.sites.length > 0)
      .map((module) => [module.source.path, editedModule(module, records)]),
  );
}

function editModule({ source, sites }: ModuleDeclarations, records: Records): CompiledModule {
  return { source, edits: sites.flatMap((site) => editsAt(site, records)) };
}

// What a rebuild reuses. Each lists all that its result is made from, besides its first argument.

const checkedTool = memoize(checkTool);

const compiledSchema = memoize(compileSchema);

const compiledTool = memoize(compileTool, (_declaration, id, links, providers) => [
  id,
  providers,
  ...[...links.values()].flatMap((one) => [one?.id, one?.kind === 'local' && one.tool]),
]);

/** The same object for as long as its edits are the same, so that a host can keep what it made of it. */
const editedModule = memoize(editModule, ({ sites }, records) =>
  sites.flatMap((site) =>
    site.kind === 'member' || site.kind === 'schema' ? records.data(site) : toolsAt(site).map(records.tool),
  ),
);
