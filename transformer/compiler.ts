import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { type Target as Provider, TARGETS } from '../runtime/schema/dialects/index.js';
import { Assembler, type Assembly } from './assembler.js';
import type { ModuleDeclarations } from './declarations.js';
import { inOrder, isError } from './diagnostics/diagnostic.js';
import { isDeclarationFile, mayDeclareTools } from './project/candidates.js';
import { configFileAt, findUp, type ProjectConfig } from './project/config.js';
import { type EmitSettings, emitSettings } from './project/emit-settings.js';
import { Packages } from './project/packages.js';
import { type Update, Workspace } from './project/workspace.js';
import { scanFiles } from './scan/index.js';

export interface CompilerOptions {
  /** Where a relative `tsconfig` is resolved, and the search for one begins. */
  readonly directory?: string | undefined;
  readonly tsconfig?: string | undefined;
  readonly targets?: readonly Provider[] | undefined;
  /** With `false`, every type is read through the checker. The result is the same, only slower. */
  readonly syntaxFastPath?: boolean;
}

export interface Compilation extends Assembly {
  /** If so, neither the manifest nor the edits may be used. */
  readonly hasErrors: boolean;
  /** Every file that was consulted. */
  readonly files: readonly string[];
}

/** Compiles the tools of one project, and again as its files change. */
export class Compiler {
  readonly #workspace: Workspace;
  readonly #assembler: Assembler;
  readonly #root: string;
  readonly #syntaxFastPath: boolean;
  #scanned: ReadonlyMap<string, ModuleDeclarations> = new Map();
  #names: ReadonlyMap<string, string> | undefined;
  #projects: readonly ProjectConfig[] = [];
  #last: Compilation | undefined;

  constructor({ directory = '.', tsconfig, targets = [], syntaxFastPath = true }: CompilerOptions = {}) {
    const unknown = targets.find((target) => !TARGETS.includes(target));
    if (unknown !== undefined)
      throw new TypeError(`Unknown target "${String(unknown)}". Use ${TARGETS.join(', ')}.`);
    const start = realpathSync(directory);
    const named =
      tsconfig === undefined ? findUp(start, 'tsconfig.json') : configFileAt(resolve(start, tsconfig));
    const config = named && existsSync(named) ? realpathSync(named) : named;
    this.#root = config ? dirname(config) : start;
    this.#workspace = new Workspace(start, config);
    this.#assembler = new Assembler(targets);
    this.#syntaxFastPath = syntaxFastPath;
  }

  /** The project as it is on disk. If nothing has changed, this is the same object as last time. */
  compile(): Compilation {
    const last = this.#last;
    try {
      // An error may come from a file that is missing, and so cannot be seen to change.
      const update = this.#workspace.update(last?.hasErrors ?? true);
      return (this.#last = update ? this.#compile(update) : last!);
    } catch (error) {
      // The compiler's process may have died since the last time, so a new one gets one try.
      this.#last = undefined;
      this.close();
      if (!last) throw error;
      return this.compile();
    }
  }

  /**
   * A compilation that covers a file with exactly this text (less any byte order mark), even one that the tsconfig
   * does not list or that another plugin has changed. It looks at the disk only if the last one does not.
   */
  including(path: string, text: string): Compilation {
    const file = path.replaceAll(sep, '/');
    const last = this.#last ?? this.compile();
    if (!this.concerns(file, text) || this.#scanned.get(file)?.source.text === text) return last;
    const fresh = this.compile();
    if (this.#scanned.get(file)?.source.text === text) return fresh;
    this.#workspace.add(file, text);
    return this.compile();
  }

  /** A compilation without the files that `including` added, other than these. */
  keeping(paths: readonly string[]): Compilation {
    return this.#workspace.keepOnly(new Set(paths)) || !this.#last ? this.compile() : this.#last;
  }

  /** The compiler's name for a file that exists. Hosts follow symbolic links, and a tsconfig's `include` does not. */
  nameOf(path: string): string {
    if (!this.#last) this.compile();
    const real = realpathSync(path);
    this.#names ??= new Map(
      [...this.#scanned.keys()].filter(existsSync).map((name) => [realpathSync(name), name]),
    );
    return this.#names.get(real) ?? real.replaceAll(sep, '/');
  }

  /** Whether a file with this text may declare tools. JavaScript may only if it is part of the project (`allowJs`). */
  concerns(path: string, text: string): boolean {
    const file = path.replaceAll(sep, '/');
    if (!this.#last) this.compile();
    if (this.#scanned.has(file)) return true;
    return (
      /\.[cm]?tsx?$/.test(file) &&
      !isDeclarationFile(file) &&
      mayDeclareTools(text, this.#workspace.files.aliases)
    );
  }

  /** What the tsconfig that a file belongs to says of turning it into JavaScript. */
  settingsFor(path: string): EmitSettings {
    if (!this.#last) this.compile();
    return emitSettings(this.#projects, path.replaceAll(sep, '/'));
  }

  /** Ends the compiler's process. It starts again if the compiler is used again. */
  close(): void {
    this.#workspace.close();
  }

  #compile(update: Update): Compilation {
    const { files } = this.#workspace;
    this.#projects = update.configuration.projects;
    const assembly = this.#assembler.assemble(this.#scan(update));
    const diagnostics = inOrder([...update.configuration.diagnostics, ...assembly.diagnostics]);
    // A global type may come from a package that only a file without tools imports.
    if (diagnostics.some(({ code }) => code === 'unresolved_type') && this.#workspace.openAll())
      return this.#compile(this.#workspace.update(true)!);
    const hasErrors = diagnostics.some(isError);
    if (hasErrors) files.trackMissingImports();
    return { ...assembly, diagnostics, hasErrors, files: files.paths };
  }

  #scan({ api, units, isStale }: Update): ModuleDeclarations[] {
    const packages = new Packages(this.#workspace.files, this.#root);
    const scanned = new Map<string, ModuleDeclarations>();
    for (const { program, candidates } of units) {
      const stale = candidates.filter((path) => !this.#scanned.has(path) || isStale(path));
      for (const path of candidates) if (this.#scanned.has(path)) scanned.set(path, this.#scanned.get(path)!);
      const modules = scanFiles({ api, program, packages, syntaxFastPath: this.#syntaxFastPath }, stale);
      for (const module of modules) scanned.set(module.source.path, module);
    }
    this.#scanned = scanned;
    this.#names = undefined;
    return [...scanned.keys()].sort().map((path) => scanned.get(path)!);
  }
}
