import { existsSync, realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { default as MagicString, SourceMap } from 'magic-string';
import {
  type Compilation,
  type CompiledModule,
  Compiler,
  type Diagnostic,
  type Edit,
  type EmitSettings,
  isInstalled,
  type Store,
} from '../transformer/index.js';
import { applyEdits } from './apply-edits.js';
import { refreshEnvFile } from './env-types/file.js';
import type { ToolwrightOptions } from './options.js';
import { refuseMarkers } from './uncompiled.js';

export const SOURCE_FILE = /\.[cm]?[jt]sx?$/;

export const TYPESCRIPT_FILE = /\.(?:[cm]?ts|tsx)$/;

/** What became of a file that may declare tools. */
export type Transformed =
  /** The same object for as long as the file's edits are. Each read of `map` makes one, which is slow. */
  | {
      readonly kind: 'edited';
      readonly edits: readonly Edit[];
      readonly code: string;
      readonly map: SourceMap;
    }
  | { readonly kind: 'unchanged' }
  /** The project has errors. */
  | { readonly kind: 'failed' };

/** The compiler as a host sees it: runs, one file at a time, and each diagnostic once a run. */
export class ToolBuild {
  readonly directory: string;
  readonly #compiler: Compiler;
  #compilation: Compilation | undefined;
  readonly #watched = new Set<string>();
  #watchedFor: Compilation | undefined;
  readonly #reported = new Set<string>();
  /** What each file was last transformed with, by the host's name for it. */
  readonly #served = new Map<string, unknown>();
  readonly #edited = new Map<string, { module: CompiledModule; result: Transformed }>();

  /** A host that knows that it will write no manifest gives `manifest: false`, which spares reading some tools' bodies. */
  constructor(
    directory: string,
    { tsconfig, targets, manifest }: ToolwrightOptions,
    isForDevelopment = false,
  ) {
    const readsBodies = manifest !== false ? 'all' : isForDevelopment ? 'risky' : 'checked';
    this.directory = realpathSync(directory);
    this.#compiler = new Compiler({ directory, tsconfig, targets, readsBodies });
  }

  /** The project's cache on disk, for what a host makes of the result. */
  get store(): Store {
    return this.#compiler.store;
  }

  get compilation(): Compilation {
    return (this.#compilation ??= this.#compile());
  }

  /** The user's own files that the result depends on, with those that it looked for in vain. */
  get watchFiles(): string[] {
    return this.compilation.files
      .filter((path) => !/[\\/]node_modules[\\/]/.test(path))
      .map((path) => path.replaceAll('/', sep));
  }

  /** Those of `watchFiles` that this run has not given yet. A host may ask after every file. */
  takeWatchFiles(): string[] {
    if (this.#watchedFor === this.compilation) return [];
    this.#watchedFor = this.compilation;
    return this.watchFiles.filter((path) => !this.#watched.has(path) && this.#watched.add(path));
  }

  /** Begins a run, with the project as it is on disk. */
  start(): void {
    this.#reported.clear();
    this.#served.clear();
    this.#watched.clear();
    this.#watchedFor = undefined;
    this.refresh();
  }

  /** Ends a run that has met all its files. One that the tsconfig does not list is forgotten once nothing imports it. */
  finish(): void {
    if (this.compilation.hasErrors) return;
    this.#compilation = this.#compiler.keeping(
      [...this.#served.keys()].filter(existsSync).map((path) => this.#compiler.nameOf(path)),
    );
  }

  /** Catches up with the disk within a run, as a server must. */
  refresh(): void {
    this.#compilation = this.#compile();
    const current = new Set(this.#compilation.diagnostics.map(keyOf));
    for (const key of this.#reported) if (!current.has(key)) this.#reported.delete(key);
  }

  /** The diagnostics that this run has not given yet. A file that the tsconfig does not list brings its own late. */
  takeDiagnostics(): Diagnostic[] {
    const news = this.compilation.diagnostics.filter((one) => !this.#reported.has(keyOf(one)));
    for (const one of news) this.#reported.add(keyOf(one));
    return news;
  }

  /** Whether a file may declare tools. If not, it stays as it is, whatever other files say. */
  concerns(path: string, text: string): boolean {
    return (
      SOURCE_FILE.test(path) && existsSync(path) && this.#compiler.concerns(this.#compiler.nameOf(path), text)
    );
  }

  /** Gives nothing for a file that is of no concern, and throws for one with markers that cannot be compiled. */
  transform(path: string, contents: string): Transformed | undefined {
    const text = contents.replace(/^\uFEFF/, '');
    if (!this.concerns(path, text)) return this.#passOver(path, text);
    const file = this.#compiler.nameOf(path);
    this.#compilation = this.#compiler.including(file, text);
    this.#served.set(path, this.#basisOf(file));
    if (this.#compilation.hasErrors) return { kind: 'failed' };
    const module = this.#compilation.modules.get(file);
    if (!module) return { kind: 'unchanged' };
    if (this.#edited.get(path)?.module !== module)
      this.#edited.set(path, { module, result: edit(module, path) });
    return this.#edited.get(path)!.result;
  }

  /**
   * As `transform`, for a host that has no runs. It looks at the disk each time, and forgets the files that were brought
   * before, so the result does not depend on which files this process happened to get.
   */
  transformAlone(path: string, text: string): Transformed | undefined {
    if (!this.concerns(path, text)) return this.#passOver(path, text);
    this.#compiler.keeping([this.#compiler.nameOf(path)]);
    this.refresh();
    return this.transform(path, text);
  }

  settingsFor(path: string): EmitSettings {
    return this.#compiler.settingsFor(this.#compiler.nameOf(path));
  }

  hasTransformed(path: string): boolean {
    return this.#served.has(path);
  }

  /** The files that would not be transformed now as they were. Each is given once. */
  takeOutdated(): string[] {
    const outdated: string[] = [];
    for (const [path, before] of this.#served) {
      const now = existsSync(path) ? this.#basisOf(this.#compiler.nameOf(path)) : undefined;
      if (!isDeepStrictEqual(now, before)) outdated.push(path);
      this.#served.set(path, now);
    }
    return outdated;
  }

  /** Ends the compiler's process. It starts again when it is needed. */
  close(): void {
    this.#compiler.close();
  }

  #passOver(path: string, text: string): undefined {
    if (!isInstalled(path)) refuseMarkers(path, text);
  }

  #compile(): Compilation {
    const compilation = this.#compiler.compile();
    // The file of types is the same from every host.
    if (!this.#compiler.hasUnlistedTools) refreshEnvFile(compilation);
    return compilation;
  }

  /** All that decides what becomes of a file, besides its text. */
  #basisOf(file: string): unknown {
    const { hasErrors, modules, diagnostics } = this.compilation;
    return hasErrors ? diagnostics.map(keyOf) : (modules.get(file)?.edits ?? []);
  }
}

/** The edits are made on first use, as a host may have cached what it makes of them. */
function edit(module: CompiledModule, path: string): Transformed {
  let text: MagicString | undefined;
  let code: string | undefined;
  const edited = (): MagicString => (text ??= applyEdits(module));
  return {
    kind: 'edited',
    edits: module.edits,
    get code() {
      return (code ??= edited().toString());
    },
    get map() {
      return edited().generateMap({ source: path, hires: 'boundary', includeContent: true });
    },
  };
}

function keyOf({ location, message }: Diagnostic): string {
  return `${location.source.path}:${location.start}:${message}`;
}
