import { dirname } from 'node:path';
import type { API, Diagnostic, Program, RawCompilerOptions, Snapshot } from 'typescript/sync';
import { isDeclarationFile } from '../../transformer/project/candidates.js';
import type { Project } from './projects.js';

export interface OpenProgram {
  readonly snapshot: Snapshot;
  readonly program: Program;
}

/** "'rootDir' must be explicitly set": TypeScript 5 took the directory that the sources have in common. */
const NEEDS_ROOT_DIR = 5011;

export function openProgram(api: API, project: Project): OpenProgram {
  const { fileNames, options, projectReferences } = project;
  const snapshot = api.createSnapshot({
    createPrograms: [{ rootFiles: fileNames, compilerOptions: options, options: { projectReferences } }],
  });
  const [program] = snapshot.operation.createdPrograms;
  if (options.rootDir || !program.getProgramDiagnostics().some(({ code }) => code === NEEDS_ROOT_DIR))
    return { snapshot, program };
  const sources = program
    .getSourceFileNames()
    .filter(
      (path) => !isDeclarationFile(path) && !program.getSourceFileMetadata(path)?.isFromExternalLibrary,
    );
  return openProgram(api, { ...project, options: { ...options, rootDir: commonDirectory(sources) } });
}

function commonDirectory(paths: readonly string[]): string {
  let directory = dirname(paths[0]!);
  while (directory !== dirname(directory) && !paths.every((path) => path.startsWith(`${directory}/`)))
    directory = dirname(directory);
  return directory;
}

/** In the stages of `tsc`: the errors of one make those of the next unreliable. */
export function checkProgram(program: Program, options: RawCompilerOptions): readonly Diagnostic[] {
  const stages = [
    () => program.getSyntacticDiagnostics(),
    () => [...program.getProgramDiagnostics(), ...program.getGlobalDiagnostics()],
    () => program.getSemanticDiagnostics(),
    () => (options.declaration || options.composite ? program.getDeclarationDiagnostics() : []),
  ];
  for (const stage of stages) {
    const diagnostics = stage();
    if (diagnostics.length > 0) return diagnostics;
  }
  return [];
}
