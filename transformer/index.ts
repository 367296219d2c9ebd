// What the hosts in plugin/ use. It is not an entry point of the package.
// `npm run build` joins all it imports into this one file, as loading them one by one slows every cold build.

export type { CompiledModule } from './assembler.js';
export { type Compilation, Compiler, type CompilerOptions } from './compiler.js';
export { type Diagnostic, isError } from './diagnostics/diagnostic.js';
export { codeFrame, formatDiagnostic, positionOf } from './diagnostics/format.js';
export type { Edit } from './emit/edits.js';
export type { EmitSettings } from './project/emit-settings.js';
export { MANIFEST_FILE } from './project/packages.js';
export type { Code, Span } from './source.js';
