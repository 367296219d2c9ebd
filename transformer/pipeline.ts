// The compiler proper: open the project, scan it, and assemble what was found.
// `npm run build` joins all that this imports into one file, which `Compiler` loads when the cache has no answer.

import { assemble } from './assemble.js';
import type { AddedFiles, Compilation, Project } from './compilation.js';
import type { ModuleDeclarations } from './declarations.js';
import { type Diagnostic, diagnostic, inOrder, isError } from './diagnostics/diagnostic.js';
import { Connection } from './project/connection.js';
import type { Changes, Disk } from './project/disk.js';
import { emitSettings } from './project/emit-settings.js';
import { Packages } from './project/packages.js';
import { type Update, Workspace } from './project/workspace.js';
import { scanFiles } from './scan/index.js';

/** Compiles one project, and again after changes. What a change cannot reach is not scanned again. */
export class Pipeline {
  readonly #project: Project;
  readonly #connection: Connection;
  readonly #workspace: Workspace;
  #scanned: ReadonlyMap<string, ModuleDeclarations> = new Map();

  constructor(project: Project, disk: Disk) {
    this.#project = project;
    this.#connection = new Connection(project.root, disk);
    this.#workspace = new Workspace(project.tsconfig, disk, this.#connection);
  }

  /** Ends TypeScript's process. The next run starts it again. */
  close(): void {
    this.#connection.close();
  }

  run(changes: Changes, added: AddedFiles): Compilation {
    const { files } = this.#workspace;
    const update = this.#workspace.update(changes, added);
    const modules = this.#scan(update);
    const assembly = assemble(modules, this.#project.targets);

    const diagnostics = inOrder([...update.diagnostics, ...this.#blamingPlugAndPlay(assembly.diagnostics)]);
    // A global type may come from a package that only a file without tools imports.
    if (diagnostics.some(({ code }) => code === 'unresolved_type') && this.#workspace.openAll())
      return this.run(changes, added);
    const hasErrors = diagnostics.some(isError);
    if (hasErrors) files.trackMissingImports();
    return {
      ...assembly,
      diagnostics,
      hasErrors,
      files: files.paths,
      scanned: new Map(modules.map(({ source }) => [source.path, source])),
      aliases: files.aliases,
      configs: update.configuration.projects.map(({ fileNames, options }) => ({
        files: new Set(fileNames),
        settings: emitSettings(options),
      })),
    };
  }

  /** Under Plug'n'Play no package resolves, so every other diagnostic would mislead. */
  #blamingPlugAndPlay(diagnostics: readonly Diagnostic[]): readonly Diagnostic[] {
    const unresolved = diagnostics.find(({ code }) => code === 'unresolved_import');
    const isFound = (name: string): unknown => this.#workspace.files.nearest(this.#project.root, name);
    return unresolved && ['.pnp.cjs', '.pnp.js'].some(isFound)
      ? [diagnostic('plug_n_play', unresolved.location, {})]
      : diagnostics;
  }

  #scan({ api, units, overrides, isStale }: Update): ModuleDeclarations[] {
    const { root, syntaxFastPath, readsBodies } = this.#project;
    const packages = new Packages(this.#workspace.files, root);
    const scanned = new Map<string, ModuleDeclarations>();
    for (const { program, overlay, candidates } of units) {
      const stale = candidates.filter((path) => !this.#scanned.has(path) || isStale(path));
      for (const path of candidates) if (this.#scanned.has(path)) scanned.set(path, this.#scanned.get(path)!);
      const modules = scanFiles(
        { api, program, overlay, packages, overrides, syntaxFastPath, readsBodies },
        stale,
      );
      for (const module of modules) scanned.set(module.source.path, module);
    }
    this.#scanned = scanned;
    return [...scanned.keys()].sort().map((path) => scanned.get(path)!);
  }
}
