import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import {
  type Compilation,
  Compiler,
  type Diagnostic,
  type Edit,
  formatDiagnostic,
  isError,
  replaceFile,
} from '../../transformer/index.js';
import { refreshEnvFile } from '../env-types/file.js';
import { manifestPath } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import type { Diagnostic as TsDiagnostic, Program, SourceFile, TypeScript } from './classic.js';

export interface CompiledProgram {
  /** The program's own TypeScript and JavaScript files. */
  readonly sources: readonly SourceFile[];
  readonly edits: ReadonlyMap<string, readonly Edit[]>;
  readonly errors: readonly TsDiagnostic[];
}

/** tsc prints a number as a diagnostic's code; ours are words, which go in the message. */
const TOOLWRIGHT_CODE = 90000;

/** Compiles the tools of a program, prints the warnings and, if nothing is wrong, writes the manifest. */
export function compileProgram(
  ts: TypeScript,
  program: Program,
  options: ToolwrightOptions,
): CompiledProgram {
  const { configFilePath, outDir, noEmit } = program.getCompilerOptions();
  const directory = configFilePath ? dirname(configFilePath) : program.getCurrentDirectory();
  const files = new Map(
    program
      .getSourceFiles()
      .filter((file) => !file.isDeclarationFile && !program.isSourceFileFromExternalLibrary(file))
      .filter((file) => !file.fileName.endsWith('.json'))
      .map((file) => [realPath(file.fileName), file]),
  );
  const tsconfig = options.tsconfig ?? (configFilePath && resolve(configFilePath));
  const compilation = compileFiles(new Compiler({ directory, tsconfig, targets: options.targets }), files);

  // tsc exits with a failure for a diagnostic of any category, so warnings cannot go through it.
  for (const warning of compilation.diagnostics.filter((one) => !isError(one)))
    ts.sys.write(`${formatDiagnostic(warning, program.getCurrentDirectory())}\n\n`);
  const path = noEmit || compilation.hasErrors ? undefined : manifestPath(options, outDir ?? directory);
  if (path && isNews(path, compilation.manifestText) && ts.getPreEmitDiagnostics(program).length === 0)
    replaceFile(path, compilation.manifestText);

  const edits = new Map<string, readonly Edit[]>();
  for (const [real, { fileName }] of files) {
    const module = compilation.modules.get(real);
    if (module) edits.set(fileName, module.edits);
  }
  const errors = compilation.diagnostics.filter(isError).map((one) => errorOf(ts, one, files));
  return { sources: [...files.values()], edits, errors };
}

/** The compiler is closed at once: tsc does not say when it is done with a plugin. */
function compileFiles(compiler: Compiler, files: ReadonlyMap<string, SourceFile>): Compilation {
  try {
    let compilation = compiler.compile();
    refreshEnvFile(compilation);
    for (const [path, { text }] of files) compilation = compiler.including(path, text);
    return compilation;
  } finally {
    compiler.close();
  }
}

function realPath(path: string): string {
  return (existsSync(path) ? realpathSync(path) : resolve(path)).replaceAll(sep, '/');
}

function isNews(path: string, text: string): boolean {
  return !existsSync(path) || readFileSync(path, 'utf8') !== text;
}

function errorOf(
  ts: TypeScript,
  { code, message, fix, location: { source, start, end } }: Diagnostic,
  files: ReadonlyMap<string, SourceFile>,
): TsDiagnostic {
  return {
    category: ts.DiagnosticCategory.Error,
    code: TOOLWRIGHT_CODE,
    messageText: `${code}: ${message} ${fix}`,
    file: files.get(source.path) ?? ts.createSourceFile(source.path, source.text, ts.ScriptTarget.Latest),
    start,
    length: end - start,
  };
}
