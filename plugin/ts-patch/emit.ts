import type { ToolwrightOptions } from '../options.js';
import type { Emit, Program, Transformer, TypeScript } from './classic.js';
import { compileProgram } from './compile.js';
import { BuildMemory } from './incremental.js';
import { transformFile } from './transform.js';

/** An `emit` that compiles the tools when it is first called, and emits nothing if they have an error. */
export function emitWithTools(
  ts: TypeScript,
  program: Program,
  options: ToolwrightOptions,
  emit: Emit,
): Emit {
  let ready: Emit | undefined;
  return (...args) => (ready ??= prepare(ts, program, options, emit))(...args);
}

function prepare(ts: TypeScript, program: Program, options: ToolwrightOptions, emit: Emit): Emit {
  const { sources, edits, errors } = compileProgram(ts, program, options);
  const memory = new BuildMemory(ts, program, errors.length > 0);
  // With one file besides those of the tools, tsc still comes here after the last of them is deleted.
  const spare = sources.findLast((file) => !edits.has(file.fileName) && ts.isExternalModule(file));
  for (const file of sources) if (edits.has(file.fileName) || file === spare) memory.forget(file);

  const transformer: Transformer = (context) => (file) => {
    const found = edits.get(file.fileName);
    return found ? transformFile(ts, context, file, found) : file;
  };
  return (file, writeFile, cancellation, emitOnly, transformers, isForSignature, ...rest) => {
    if (errors.length > 0 && !isForSignature) {
      if (file) memory.forget(file);
      return { emitSkipped: true, diagnostics: [...errors] };
    }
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
