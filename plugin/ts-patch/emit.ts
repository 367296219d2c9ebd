import type { Emit, Transformer, TypeScript } from './classic.js';
import type { CompiledProgram } from './compile.js';
import { transformFile } from './transform.js';

/** An `emit` that makes the edits, or else reports the tools' errors and emits nothing. */
export function emitWithEdits(ts: TypeScript, { edits, errors }: CompiledProgram, emit: Emit): Emit {
  const transformer: Transformer = (context) => (file) => {
    const found = edits.get(file.fileName);
    return found ? transformFile(ts, context, file, found) : file;
  };
  return (file, writeFile, cancellation, emitOnly, transformers, isForSignature, ...rest) => {
    if (errors.length > 0 && !isForSignature) return { emitSkipped: true, diagnostics: [...errors] };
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
