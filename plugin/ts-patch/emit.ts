import type { Emit, Program, Transformer, TypeScript } from './classic.js';
import type { CompiledProgram } from './compile.js';
import { transformFile } from './transform.js';

/** An `emit` that makes the edits, or else reports the tools' errors and emits nothing. */
export function emitWithEdits(
  ts: TypeScript,
  program: Program,
  { edits, errors }: CompiledProgram,
  emit: Emit,
): Emit {
  const transformer: Transformer = (context) => (file) => {
    const found = edits.get(file.fileName);
    return found ? transformFile(ts, context, file, found) : file;
  };
  const untold = [...errors];
  return (file, writeFile, cancellation, emitOnly, transformers, isForSignature, ...rest) => {
    // A builder emits file by file and joins the results, in which not every host drops what is repeated.
    if (errors.length > 0 && !isForSignature)
      return { emitSkipped: true, diagnostics: program.getBuildInfo ? untold.splice(0) : [...errors] };
    // First, because the edits' positions are those of the text as it was written.
    const before = [transformer, ...(transformers?.before ?? [])];
    return emit(
      file,
      writeFile,
      cancellation,
      emitOnly,
      { ...transformers, before },
      isForSignature,
      ...rest,
    );
  };
}
