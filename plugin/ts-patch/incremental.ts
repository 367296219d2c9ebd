// Under `--watch`, `-b` and `incremental`, tsc emits a file again only if its own text or a direct import's
// declarations have changed, and runs no transformer if there is nothing to emit. A tool's schema reaches further.

import type { Program, SourceFile, TypeScript } from './classic.js';

/** What tsc remembers of one build for the next, in memory and in its .tsbuildinfo file. */
export class BuildMemory {
  readonly #forgotten = new Set<string>();

  /** A failed build is not recorded, so that the next one goes over the same ground. */
  constructor(ts: TypeScript, program: Program, hasFailed: boolean) {
    const { emitBuildInfo } = program;
    program.emitBuildInfo = (writeFile = (path, text) => ts.sys.writeFile(path, text)) =>
      hasFailed
        ? { emitSkipped: true, diagnostics: [] }
        : emitBuildInfo((path, text, ...rest) => writeFile(path, this.#withoutForgotten(text), ...rest));
  }

  /** Makes the next build take the file for changed. */
  forget(file: SourceFile): void {
    if (file.version === undefined) return;
    this.#forgotten.add(file.version);
    file.version += '*';
  }

  #withoutForgotten(buildInfo: string): string {
    return buildInfo.replace(/(?<=")\w+(?=")/g, (word) => (this.#forgotten.has(word) ? `${word}*` : word));
  }
}
