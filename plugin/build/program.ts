import { dirname, relative, resolve, sep } from 'node:path';
import type { StringLiteral } from 'typescript/ast';
import type { API, Diagnostic, ModuleResolver, Program, RawCompilerOptions, Snapshot } from 'typescript/sync';
import { isDeclarationFile } from '../../transformer/project/candidates.js';
import { withoutExtension } from '../../transformer/project/folders.js';
import { isOutput, type Project } from './projects.js';

export interface OpenProgram {
  readonly snapshot: Snapshot;
  readonly program: Program;
}

interface ImportOfOutput {
  readonly moduleName: string;
  readonly containingDirectory: string;
  /** Relative to `outDir`. */
  readonly output: string;
}

/** "'rootDir' must be explicitly set": TypeScript 5 took the directory that the sources have in common. */
const NEEDS_ROOT_DIR = 5011;

export function openProgram(api: API, project: Project): OpenProgram {
  const { options, tsconfig } = project;
  const opened = open(api, project);
  const { program } = opened;
  const imports = importsOfOutput(program, project);
  const needsRootDir =
    !options.rootDir && program.getProgramDiagnostics().some(({ code }) => code === NEEDS_ROOT_DIR);
  if (!needsRootDir && imports.length === 0) return opened;

  const sources = program
    .getSourceFileNames()
    .filter((path) => !isDeclarationFile(path) && !isOutput(path, options.outDir))
    .filter((path) => !program.getSourceFileMetadata(path)?.isFromExternalLibrary);
  if (sources.length === 0) return opened;
  const rootDir = options.rootDir ?? (options.composite ? dirname(tsconfig) : commonDirectory(sources));
  const entries = imports.flatMap(({ output, ...entry }) => {
    const stem = withoutExtension(resolve(rootDir, output));
    const resolvedFileName = sources.find((path) => withoutExtension(resolve(path)) === stem);
    return resolvedFileName ? [{ ...entry, result: { resolvedFileName } }] : [];
  });
  const resolver =
    entries[0] && api.createModuleResolver(options, { moduleResolutions: { fallback: 'resolve', entries } });
  return open(api, { ...project, options: { ...options, rootDir } }, resolver);
}

function open(
  api: API,
  { fileNames, options, projectReferences }: Project,
  moduleResolver?: ModuleResolver,
): OpenProgram {
  const snapshot = api.createSnapshot({
    createPrograms: [
      { rootFiles: fileNames, compilerOptions: options, options: { projectReferences, moduleResolver } },
    ],
  });
  return { snapshot, program: snapshot.operation.createdPrograms[0] };
}

/**
 * The imports by which the project's declaration files name its output, as those of `wrangler types` do. They are resolved to
 * the sources, since the output is missing in the first build, and would be compiled again in the next.
 */
function importsOfOutput(program: Program, { fileNames, options: { outDir } }: Project): ImportOfOutput[] {
  if (!outDir) return [];
  // TypeScript refuses two resolutions of one name in one directory.
  const found = new Map<string, ImportOfOutput>();
  for (const file of fileNames.filter(isDeclarationFile)) {
    const containingDirectory = dirname(file);
    for (const specifier of program.getSourceFile(file)?.imports ?? []) {
      const moduleName = (specifier as StringLiteral).text;
      const path = resolve(containingDirectory, moduleName);
      if (moduleName.startsWith('.') && path.startsWith(resolve(outDir) + sep))
        found.set(`${containingDirectory}/${moduleName}`, {
          moduleName,
          containingDirectory,
          output: relative(outDir, path),
        });
    }
  }
  return [...found.values()];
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
