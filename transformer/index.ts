// What the hosts in plugin/ use. It is not an entry point of the package.

export type { CompiledModule } from './assembler.js';
export { type Compilation, Compiler, type CompilerOptions } from './compiler.js';
export { type Diagnostic, isError } from './diagnostics/diagnostic.js';
export { codeFrame, formatDiagnostic, positionOf } from './diagnostics/format.js';
export type { Edit } from './emit/edits.js';
export type { EmitSettings } from './project/emit-settings.js';
export { MANIFEST_FILE } from './project/packages.js';
export type { Code, Span } from './source.js';
