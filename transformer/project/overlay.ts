import { createFileSystemLayer } from 'typescript/fs';
import type { Program, Snapshot } from 'typescript/sync';
import type { Files } from './files.js';

/** A second copy of a program, in which some files have another text. */
export class Overlay {
  readonly #snapshot: Snapshot;
  readonly #program: Program;
  readonly #files: Files;
  readonly #paths: readonly string[];
  #opened: Snapshot | undefined;

  constructor(snapshot: Snapshot, program: Program, files: Files, paths: readonly string[]) {
    this.#snapshot = snapshot;
    this.#program = program;
    this.#files = files;
    this.#paths = paths;
  }

  /** The program's TypeScript and JavaScript files whose text matches. */
  filesMatching(pattern: RegExp, maxLength = Infinity): string[] {
    const matches = (text: string): boolean => text.length <= maxLength && text.search(pattern) >= 0;
    return this.#paths.filter((path) => !path.endsWith('.json') && matches(this.text(path)));
  }

  text(path: string): string {
    return this.#files.text(path);
  }

  /** The files that are not named keep their syntax trees, so the copy costs little but a new checker. */
  open(texts: ReadonlyMap<string, string>): Program {
    this.close();
    this.#opened = this.#snapshot.update({
      fileSystem: createFileSystemLayer([...texts]),
      fileNotifications: { changed: [...texts.keys()] },
      ensurePrograms: true,
    });
    return this.#opened.getProgram(this.#program.id)!;
  }

  close(): void {
    this.#opened?.dispose();
    this.#opened = undefined;
  }
}
