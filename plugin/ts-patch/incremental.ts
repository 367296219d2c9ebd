// Under `--watch`, `-b` and `incremental`, tsc emits a file again only if its own text or its imports' declarations
// have changed, and runs no transformer if there is nothing to emit. A tool's schema reaches further than that.

import { createHash, randomUUID } from 'node:crypto';
import type { Emit, Program, TypeScript } from './classic.js';
import type { CompiledProgram } from './compile.js';

const MARK = '*';

/** Makes the next run start afresh. Were the file left as it was, `-b` would touch it and then trust it. */
const FAILED = JSON.stringify({ errors: true });

/** For the next run of tsc: its .tsbuildinfo file is made to say that the files with tools have changed. */
export function distrustBuildInfo(ts: TypeScript, program: Program, compiled: CompiledProgram): void {
  const { sources, edits, errors } = compiled;
  // One file without tools is marked too, so that tsc still loads the plugin after the last file with tools is deleted.
  const spare = sources.findLast((file) => !edits.has(file.fileName) && ts.isExternalModule(file));
  const versions = new Set(
    sources.filter((file) => edits.has(file.fileName) || file === spare).map(({ version }) => version),
  );
  const marked = (buildInfo: string): string =>
    buildInfo.replace(/(?<=")[\w*]+(?=")/g, (word) => (versions.has(word) ? word + MARK : word));
  // `-b` skips a project unless its own files or its references' declarations have changed, and a marker is in neither.
  const unfinished = (buildInfo: string): string =>
    edits.size > 0 ? JSON.stringify({ ...(JSON.parse(buildInfo) as object), errors: true }) : buildInfo;
  const { emitBuildInfo } = program;
  program.emitBuildInfo = (writeFile = (path, text) => ts.sys.writeFile(path, text)) =>
    emitBuildInfo((path, text, ...rest) =>
      writeFile(path, errors.length > 0 ? FAILED : unfinished(marked(text)), ...rest),
    );
}

/** For a rebuild that is about to begin: a file counts as changed if its edits have, or the project's errors. */
export function versionByEdits({ sources, edits, errors }: CompiledProgram, mayHaveDependents = false): void {
  const failure = errors.map(({ file, start, messageText }) => [file?.fileName, start, messageText]);
  for (const file of sources) {
    const own = file.version?.split(MARK)[0];
    if (own === undefined) continue;
    const hash = createHash('sha256').update(JSON.stringify([edits.get(file.fileName), failure]));
    // `wakingDependents` needs a file to be emitted, also in a project that only passes a change on.
    if (mayHaveDependents && file === sources.at(-1)) hash.update(randomUUID());
    file.version = own + MARK + hash.digest('hex');
    // The watcher compares versions with the disk's to tell whether there is anything to do.
    process.nextTick(() => (file.version = own));
  }
}

/** For a watcher that calls no plugin before it plans: its next rebuild takes these files to have changed. */
export function distrustInWatcher({ sources, edits, errors }: CompiledProgram): void {
  // After this build, which compares versions as it goes.
  process.nextTick(() => {
    for (const file of sources) {
      if (errors.length > 0 || edits.has(file.fileName))
        file.version &&= file.version.split(MARK)[0]! + MARK + randomUUID().replaceAll('-', '');
    }
  });
}

/**
 * `-b --watch` rebuilds a project's dependents only if it has written a changed declaration file. So the first of each
 * build is written twice: changed, and then as it is.
 */
export function wakingDependents(emit: Emit): Emit {
  let isDone = false;
  return (file, writeFile, cancellation, emitOnly, transformers, isForSignature, ...rest) => {
    if (!writeFile || isForSignature)
      return emit(file, writeFile, cancellation, emitOnly, transformers, isForSignature, ...rest);
    const write: typeof writeFile = (path, text, hasMark, onError, files, data) => {
      if (!isDone && /\.d\.[cm]?ts$/.test(path)) {
        isDone = true;
        writeFile(path, `${text}\n`, hasMark, onError, files, {});
      }
      writeFile(path, text, hasMark, onError, files, data);
    };
    return emit(file, write, cancellation, emitOnly, transformers, isForSignature, ...rest);
  };
}

/** Under `noEmit` a builder never calls `emit`, so the project's errors go with those of its first file. */
export function reportWithoutEmit(program: Program, compiled: () => CompiledProgram): void {
  const { getProgramDiagnostics } = program;
  program.getProgramDiagnostics = (file) => [
    ...getProgramDiagnostics(file),
    ...(file === program.getSourceFiles()[0] ? compiled().errors : []),
  ];
}
