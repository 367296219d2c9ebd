// What the hosts in plugin/ use. It is not an entry point of the package.
// `npm run build` joins all it imports into this one file. Nothing here may import TypeScript or the phases, which
// are loaded with pipeline.ts, and only when the cache has no answer.

export { replaceFile } from './cache/replace-file.js';
export type { Store } from './cache/store.js';
export type { Compilation, CompiledModule } from './compilation.js';
export { Compiler, type CompilerOptions } from './compiler.js';
export { type Diagnostic, isError } from './diagnostics/diagnostic.js';
export { codeFrame, formatDiagnostic, positionOf } from './diagnostics/format.js';
export type { Edit } from './emit/edits.js';
export { optimisingLater } from './optimiser.js';
export { MARKERS } from './project/candidates.js';
export type { EmitSettings } from './project/emit-settings.js';
export { MANIFEST_FILE } from './project/folders.js';
export { configFileAt, findUp, isInstalled } from './project/locate.js';
export { decode } from './project/text.js';
export type { Code, Span } from './source.js';
