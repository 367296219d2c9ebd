import { createFileSystemLayer } from 'typescript/fs';
import type { Diagnostic } from 'typescript/sync';
import type { CompiledModule } from '../../transformer/index.js';
import { applyEdits } from '../apply-edits.js';
import type { OpenProgram } from './program.js';
import { mappedToOriginal } from './source-maps.js';

export interface Emitted {
  /** Text by path. */
  readonly files: ReadonlyMap<string, string>;
  readonly diagnostics: readonly Diagnostic[];
}

/** Everything comes from the files as they were written, except the JavaScript of those that have edits. */
export function emitProject(
  { snapshot, program }: OpenProgram,
  modules: ReadonlyMap<string, CompiledModule>,
): Emitted {
  const { outputFiles, diagnostics } = program.emitToString();
  const files = new Map<string, string>([...outputFiles].map(([path, { text }]) => [path, text]));
  const sources = new Set<string | undefined>([...outputFiles.values()].map((file) => file.sourceFileName));
  const edited = new Map(
    [...modules].filter(([path]) => sources.has(path)).map(([path, module]) => [path, applyEdits(module)]),
  );
  if (edited.size === 0 || program.getCompilerOptions().emitDeclarationOnly) return { files, diagnostics };

  const overlay = snapshot.update({
    fileSystem: createFileSystemLayer([...edited].map(([path, text]) => [path, text.toString()])),
    ensurePrograms: true,
  });
  const scripts = overlay.getProgram(program.id)!.getJavaScriptEmit([...edited.keys()]);
  for (const [path, { text, sourceFileName }] of scripts.outputFiles) {
    const script = scripts.outputFiles.get(path.replace(/\.map$/, '') as typeof path);
    files.set(path, mappedToOriginal(path, text, edited.get((sourceFileName ?? script?.sourceFileName)!)!));
  }
  return { files, diagnostics: [...diagnostics, ...scripts.diagnostics] };
}
