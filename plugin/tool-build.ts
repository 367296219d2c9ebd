import { existsSync, realpathSync } from 'node:fs';
import { sep } from 'node:path';
import type { SourceMap } from 'magic-string';
import { type Compilation, Compiler, type Diagnostic, type EmitSettings } from '../transformer/index.js';
import { applyEdits } from './apply-edits.js';
import type { ToolwrightOptions } from './options.js';

export const SOURCE_FILE = /\.[cm]?[jt]sx?$/;

/** What became of a file that may declare tools. */
export type Transformed =
  | { readonly kind: 'edited'; readonly code: string; readonly map: SourceMap }
  | { readonly kind: 'unchanged' }
  /** The project has errors. */
  | { readonly kind: 'failed' };

/** The compiler as a host sees it: runs, one file at a time, and each diagnostic once a run. */
export class ToolBuild {
  readonly directory: string;
  readonly #compiler: Compiler;
  #compilation: Compilation | undefined;
  readonly #reported = new Set<string>();
  /** What each file was last transformed with, by the host's name for it. */
  readonly #served = new Map<string, string>();

  constructor(directory: string, { tsconfig, targets }: ToolwrightOptions) {
    this.directory = realpathSync(directory);
    this.#compiler = new Compiler({ directory, tsconfig, targets });
  }

  get compilation(): Compilation {
    return (this.#compilation ??= this.#compiler.compile());
  }

  /** The user's own files that the result depends on, with those that it looked for in vain. */
  get watchFiles(): string[] {
    return this.compilation.files
      .filter((path) => !/[\\/]node_modules[\\/]/.test(path))
      .map((path) => path.replaceAll('/', sep));
  }

  /** Begins a run, with the project as it is on disk. */
  start(): void {
    this.#reported.clear();
    this.#served.clear();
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
    this.#compilation = this.#compiler.compile();
    const current = new Set(this.#compilation.diagnostics.map(keyOf));
    for (const key of this.#reported) if (!current.has(key)) this.#reported.delete(key);
  }

  /** The diagnostics that this run has not given yet. A file that the tsconfig does not list brings its own late. */
  takeDiagnostics(): Diagnostic[] {
    const news = this.compilation.diagnostics.filter((one) => !this.#reported.has(keyOf(one)));
    for (const one of news) this.#reported.add(keyOf(one));
    return news;
  }

  /** Gives nothing for a file that cannot declare tools, whatever other files say. */
  transform(path: string, contents: string): Transformed | undefined {
    const text = contents.replace(/^\uFEFF/, '');
    if (!SOURCE_FILE.test(path) || !existsSync(path)) return undefined;
    const file = this.#compiler.nameOf(path);
    if (!this.#compiler.concerns(file, text)) return undefined;
    this.#compilation = this.#compiler.including(file, text);
    this.#served.set(path, this.#fingerprint(path));
    if (this.#compilation.hasErrors) return { kind: 'failed' };
    const module = this.#compilation.modules.get(file);
    if (!module) return { kind: 'unchanged' };
    const edited = applyEdits(module);
    const map = edited.generateMap({ source: path, hires: 'boundary', includeContent: true });
    return { kind: 'edited', code: edited.toString(), map };
  }

  settingsFor(path: string): EmitSettings {
    return this.#compiler.settingsFor(this.#compiler.nameOf(path));
  }

  hasTransformed(path: string): boolean {
    return this.#served.has(path);
  }

  /** The files that would not be transformed now as they were. Each is given once. */
  takeOutdated(): string[] {
    const outdated = [...this.#served.keys()].filter(
      (path) => this.#served.get(path) !== this.#fingerprint(path),
    );
    for (const path of outdated) this.#served.set(path, this.#fingerprint(path));
    return outdated;
  }

  /** Ends the compiler's process. It starts again when it is needed. */
  close(): void {
    this.#compiler.close();
  }

  #fingerprint(path: string): string {
    const { hasErrors, modules, diagnostics } = this.compilation;
    if (!existsSync(path)) return '';
    return JSON.stringify(
      hasErrors ? diagnostics.map(keyOf) : (modules.get(this.#compiler.nameOf(path))?.edits ?? []),
    );
  }
}

function keyOf({ location, message }: Diagnostic): string {
  return `${location.source.path}:${location.start}:${message}`;
}
