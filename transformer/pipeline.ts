// The compiler proper: open the project, scan it, and assemble what was found.
// `npm run build` joins all that this imports into one file, which `Compiler` loads when the cache has no answer.

import type { Node, SourceFile } from 'typescript/ast';
import { assemble } from './assemble.js';
import type { AddedFiles, Compilation, Project } from './compilation.js';
import type { ModuleDeclarations } from './declarations.js';
import { type Diagnostic, diagnostic, inOrder, isError } from './diagnostics/diagnostic.js';
import type { Learnt } from './effects/index.js';
import { installersIn } from './effects/installed.js';
import { memoize } from './memoize.js';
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
  readonly #learnt = new WeakMap<object, Learnt>();
  #scanned: ReadonlyMap<string, ModuleDeclarations> = new Map();
  /** The file of each site that `installersIn` found. */
  #installing: readonly string[] = [];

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
    const installers = units.map(({ program, overlay }) => installersIn(program, overlay));
    const isOutdated = this.#hasSameInstallers(installers, isStale) ? isStale : () => true;
    for (const [at, { program, overlay, candidates, identity }] of units.entries()) {
      const stale = candidates.filter((path) => !this.#scanned.has(path) || isOutdated(path));
      const learnt = this.#stillKnown(identity, isOutdated);
      for (const path of candidates) if (this.#scanned.has(path)) scanned.set(path, this.#scanned.get(path)!);
      const modules = scanFiles(
        {
          api,
          program,
          overlay,
          packages,
          overrides,
          syntaxFastPath,
          readsBodies,
          installers: installers[at]!,
          learnt,
        },
        stale,
      );
      for (const module of modules) scanned.set(module.source.path, module);
    }
    this.#scanned = scanned;
    return [...scanned.keys()].sort().map((path) => scanned.get(path)!);
  }

  /** What one file installs on an object reaches files that never import it, so a change there makes them all stale. */
  #hasSameInstallers(installers: readonly (readonly Node[])[], isStale: Update['isStale']): boolean {
    const before = this.#installing;
    this.#installing = installers.flatMap((sites) => sites.map(pathOf));
    return before.join() === this.#installing.join() && !before.some(isStale);
  }

  #stillKnown(program: object, isStale: Update['isStale']): Learnt {
    const learnt = this.#learnt.get(program) ?? { meanings: new Map(), summaries: new Map() };
    for (const known of [learnt.meanings, learnt.summaries])
      for (const node of known.keys()) if (isStale(pathOf(node))) known.delete(node);
    this.#learnt.set(program, learnt);
    return learnt;
  }
}

const nameOfFile = memoize((file: SourceFile): string => file.fileName);

const pathOf = (node: Node): string => nameOfFile(node.getSourceFile());
