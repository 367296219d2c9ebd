import { createFileSystemLayer } from 'typescript/fs';
import type { Program, Snapshot } from 'typescript/sync';
import { isDeclarationFile } from './candidates.js';
import type { Files } from './files.js';
import { isInstalled } from './locate.js';

/**
 * TypeScript keeps a program's resolved imports when one file changes, and resolves them all again when several do.
 * That costs about as much as this many single changes.
 */
const MOST_SINGLE_UPDATES = 64;

const isSource = (path: string): boolean =>
  !isInstalled(path) && !isDeclarationFile(path) && !path.endsWith('.json');

/** A second copy of a program, in which some files have another text. */
export class Overlay {
  readonly #snapshot: Snapshot;
  readonly #program: Program;
  readonly #files: Files;
  /** The program's files, other than the default libraries. */
  readonly paths: readonly string[];
  #sources: readonly string[] | undefined;
  #opened: Snapshot | undefined;

  constructor(snapshot: Snapshot, program: Program, files: Files, paths: readonly string[]) {
    this.#snapshot = snapshot;
    this.#program = program;
    this.#files = files;
    this.paths = paths;
  }

  /** The program's TypeScript and JavaScript files whose text matches. */
  filesMatching(pattern: RegExp, maxLength = Infinity): string[] {
    const isSearched = (path: string): boolean =>
      !path.endsWith('.json') && this.text(path).length <= maxLength;
    return this.paths.filter((path) => isSearched(path) && this.matches(path, pattern));
  }

  /** The same, among the project's own source files. */
  sourcesMatching(pattern: RegExp): string[] {
    return (this.#sources ??= this.paths.filter(isSource)).filter((path) => this.matches(path, pattern));
  }

  matches(path: string, pattern: RegExp): boolean {
    return this.#files.matches(path, pattern);
  }

  text(path: string): string {
    return this.#files.text(path);
  }

  /** The files that are not named keep their syntax trees, so the copy costs little but a new checker. */
  open(texts: ReadonlyMap<string, string>): Program {
    this.close();
    const entries = [...texts];
    const steps = entries.length > MOST_SINGLE_UPDATES ? [] : entries.slice(1).map((entry) => [entry]);
    this.#opened = changed(this.#snapshot, entries.slice(0, entries.length - steps.length));
    for (const step of steps) {
      const before: Snapshot = this.#opened;
      this.#opened = changed(before, step);
      before.dispose();
    }
    return this.#opened.getProgram(this.#program.id)!;
  }

  close(): void {
    this.#opened?.dispose();
    this.#opened = undefined;
  }
}

function changed(snapshot: Snapshot, texts: readonly (readonly [string, string])[]): Snapshot {
  return snapshot.update({
    fileSystem: createFileSystemLayer(texts),
    fileNotifications: { changed: texts.map(([path]) => path) },
    ensurePrograms: true,
  });
}
