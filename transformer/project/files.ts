import { remembered } from '../memoize.js';
import { exportedAliases, isAmbient, isCompiled, mayDeclareTools } from './candidates.js';
import type { Disk } from './disk.js';
import { realPathOf, TYPESCRIPT } from './folders.js';
import { Libraries } from './libraries.js';
import { findUp, namedBy } from './locate.js';
import {
  foreignBases,
  heirsAmong,
  type Kinship,
  kinshipIn,
  mayMarkClasses,
  type Overrides,
  overridesAmong,
} from './subclasses.js';
import { decode } from './text.js';

interface FileState {
  text?: string;
  isAmbient?: boolean;
  kinship?: Kinship;
  /** Whether the text matches, by the source of a pattern. */
  matches?: Map<string, boolean>;
  /** The cached result of the search for markers. It holds for as long as the known `aliases` are the same. */
  look?: { readonly aliases: string; readonly isCandidate: boolean; readonly exported: readonly string[] };
}

const RELATIVE_IMPORT = /\b(?:from|import)[\s(]*['"](\.\.?\/[^'"\n]+)['"]/g;

/** The text of the files that a compilation consulted. Every read goes through `Disk`, which the cache relies on. */
export class Files {
  readonly #disk: Disk;
  readonly #states = new Map<string, FileState>();
  /** Text that a host has in place of what is on disk. */
  readonly overlays = new Map<string, string>();
  #libraries: Libraries | undefined;
  #aliases: readonly string[] = [];
  /** The names of the classes that may have tools, their own or inherited. */
  readonly #classes = new Set<string>();

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  get paths(): string[] {
    return [...this.#states.keys()];
  }

  get aliases(): readonly string[] {
    return this.#aliases;
  }

  track(path: string): void {
    this.#state(path);
    if (!this.#disk.observations.contents.has(path)) this.#disk.exists(path);
  }

  /** Tracks where the files that are imported and do not exist would be, so that a watcher sees one arrive. */
  trackMissingImports(): void {
    for (const [path, { text = '' }] of Array.from(this.#states)) {
      for (const [, specifier] of text.matchAll(RELATIVE_IMPORT)) {
        const target = namedBy(path, specifier!);
        const [, stem, format] = /^(.*?)(?:\.([cm]?)jsx?)?$/.exec(target)!;
        const places = [`${stem}.${format ?? ''}ts`, `${stem}.tsx`, `${stem}.d.ts`, target];
        if (!places.some((place) => this.#disk.exists(place))) for (const place of places) this.track(place);
      }
    }
  }

  exists(path: string): boolean {
    this.track(path);
    return this.overlays.has(path) || this.#disk.exists(path);
  }

  /** The nearest file of that name in the directory or above it. */
  nearest(directory: string, name: string): string | undefined {
    return findUp(directory, name, (path) => this.#disk.exists(path));
  }

  /** Where a folder really is, past any links. */
  realFolder(path: string): string | undefined {
    return this.#disk.noteLookups(path) ? realPathOf(path) : undefined;
  }

  text(path: string): string {
    const state = this.#state(path);
    state.text ??= this.overlays.get(path) ?? decode(this.#disk.read(path) ?? new Uint8Array());
    return state.text;
  }

  /** Remembers the answer, so that a rebuild searches only the files that were edited. */
  matches(path: string, pattern: RegExp): boolean {
    const known = (this.#state(path).matches ??= new Map());
    return remembered(known, pattern.source, () => this.text(path).search(pattern) >= 0);
  }

  /** Puts a host's text in place of a file's, or with none takes it back. */
  overlay(path: string, text: string | undefined): void {
    if (text === undefined) this.overlays.delete(path);
    else this.overlays.set(path, text);
    // Saving the file ends the overlay, so the save must be seen.
    this.#disk.noteContent(path);
    this.#states.set(path, {});
  }

  /** Forgets what was read of a file that has changed. */
  forget(path: string): void {
    if (!TYPESCRIPT.test(path)) this.#libraries = undefined;
    if (this.#states.has(path)) this.#states.set(path, {});
  }

  isAmbient(path: string): boolean {
    return (this.#state(path).isAmbient ??= isAmbient(path, this.text(path)));
  }

  /** Those that may declare tools, also through a marker that one of them re-exports under another name. */
  candidates(paths: readonly string[]): string[] {
    for (;;) {
      const key = this.#aliases.join();
      const found = paths.filter((path) => this.#look(path, key).isCandidate);
      const exported = found.flatMap((path) => this.#look(path, key).exported);
      if (exported.every((alias) => this.#aliases.includes(alias))) return this.#withHeirs(found, paths);
      this.#aliases = [...new Set([...this.#aliases, ...exported])];
    }
  }

  overridesIn(paths: readonly string[]): Overrides {
    return overridesAmong(paths.map((path) => this.#kinshipOf(path)));
  }

  /** Adds the files that extend a class with tools, whose overrides must be checked. */
  #withHeirs(found: string[], paths: readonly string[]): string[] {
    const kinships = new Map(paths.map((path) => [path, this.#kinshipOf(path)]));
    for (const path of found) {
      if (mayMarkClasses(this.text(path), this.#aliases))
        for (const name of kinships.get(path)!.classes.flatMap(({ names }) => names)) this.#classes.add(name);
    }
    const libraries = (this.#libraries ??= new Libraries(this));
    for (const name of foreignBases(kinships, (specifier, path) => libraries.mayHaveTools(specifier, path)))
      this.#classes.add(name);
    if (this.#classes.size === 0) return found;
    const heirs = heirsAmong(kinships, this.#classes);
    const marked = new Set(found);
    return paths.filter(
      (path) => marked.has(path) || (heirs.has(path) && !isCompiled(path, this.text(path))),
    );
  }

  #kinshipOf(path: string): Kinship {
    return (this.#state(path).kinship ??= kinshipIn(path, this.text(path)));
  }

  #look(path: string, aliases: string): NonNullable<FileState['look']> {
    const state = this.#state(path);
    if (state.look?.aliases !== aliases) {
      const text = this.text(path);
      const isCandidate = mayDeclareTools(text, this.#aliases) && !isCompiled(path, text);
      state.look = {
        aliases,
        isCandidate,
        exported: isCandidate ? exportedAliases(text, this.#aliases) : [],
      };
    }
    return state.look;
  }

  #state(path: string): FileState {
    let state = this.#states.get(path);
    if (!state) this.#states.set(path, (state = {}));
    return state;
  }
}
