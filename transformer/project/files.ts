import { existsSync, readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { exportedAliases, isAmbient, isCompiled, mayDeclareTools } from './candidates.js';

type Stamp = readonly [modified: number, changed: number, size: number];

interface FileState {
  readonly stamp: Stamp;
  text?: string;
  isAmbient?: boolean;
  /** The verdict, and the aliases that were known for it. */
  look?: { readonly aliases: string; readonly isCandidate: boolean; readonly exported: readonly string[] };
}

const RELATIVE_IMPORT = /\b(?:from|import)[\s(]*['"](\.\.?\/[^'"\n]+)['"]/g;

const MISSING: Stamp = [0, 0, -1];

function stampOf(path: string): Stamp {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? [stats.mtimeMs, stats.ctimeMs, stats.size] : MISSING;
}

/** The files that a compilation consulted, and whether they have changed on disk since. */
export class Files {
  readonly #states = new Map<string, FileState>();
  /** Text that a host has in place of what is on disk. */
  readonly overlays = new Map<string, string>();
  #aliases: readonly string[] = [];

  get paths(): string[] {
    return [...this.#states.keys()];
  }

  get aliases(): readonly string[] {
    return this.#aliases;
  }

  track(path: string): void {
    this.#state(path);
  }

  /** Tracks where the files that are imported and do not exist would be, so that a watcher sees one arrive. */
  trackMissingImports(): void {
    for (const [path, { text = '' }] of Array.from(this.#states)) {
      for (const [, specifier] of text.matchAll(RELATIVE_IMPORT)) {
        const target = posix.join(posix.dirname(path), specifier!);
        const [, stem, format] = /^(.*?)(?:\.([cm]?)jsx?)?$/.exec(target)!;
        const places = [`${stem}.${format ?? ''}ts`, `${stem}.tsx`, `${stem}.d.ts`, target];
        if (!places.some(existsSync)) for (const place of places) this.track(place);
      }
    }
  }

  exists(path: string): boolean {
    return this.overlays.has(path) || this.#state(path).stamp !== MISSING;
  }

  text(path: string): string {
    const state = this.#state(path);
    state.text ??=
      this.overlays.get(path) ??
      (state.stamp === MISSING ? '' : readFileSync(path, 'utf8').replace(/^\uFEFF/, ''));
    return state.text;
  }

  overlay(path: string, text: string): void {
    this.overlays.set(path, text);
    this.#states.set(path, { stamp: stampOf(path) });
  }

  /** The files that differ from when they were last seen. From now on they are seen as they are. */
  takeChanges(): string[] {
    const changed: string[] = [];
    for (const [path, state] of this.#states) {
      const stamp = stampOf(path);
      if (stamp.every((part, index) => part === state.stamp[index])) continue;
      changed.push(path);
      this.overlays.delete(path);
      this.#states.set(path, { stamp });
    }
    return changed;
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
      if (exported.every((alias) => this.#aliases.includes(alias))) return found;
      this.#aliases = [...new Set([...this.#aliases, ...exported])];
    }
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
    if (!state) this.#states.set(path, (state = { stamp: stampOf(path) }));
    return state;
  }
}
