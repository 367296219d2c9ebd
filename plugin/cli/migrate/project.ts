// The user's project as TypeScript sees it, before the migration and with it.

import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isShorthandPropertyAssignment, type Node, type SourceFile } from 'typescript/ast';
import { createFileSystemLayer } from 'typescript/fs';
import { API, type Checker, type Program, type RawCompilerOptions, SymbolFlags } from 'typescript/sync';
import { readConfiguration } from '../../../transformer/project/config.js';
import { findUp } from '../../../transformer/project/locate.js';

export interface TypeFault {
  readonly path: string;
  readonly start: number;
  readonly code: number;
  readonly text: string;
}

export interface Package {
  readonly name: string;
  readonly version: readonly number[];
}

export class Project {
  readonly tsconfig: string | undefined;
  readonly options: RawCompilerOptions;
  readonly checker: Checker;
  readonly #api = new API();
  readonly #roots: string[];
  readonly #program: Program;
  #knownFaults: TypeFault[] | undefined;

  /** The program has `paths` even where the tsconfig does not list them. */
  constructor(tsconfig: string | undefined, paths: readonly string[]) {
    const { projects } = readConfiguration(this.#api, tsconfig);
    const config = projects.find(({ fileNames }) => paths.some((path) => fileNames.includes(path)));
    this.tsconfig = tsconfig;
    this.options = { ...(config ?? projects[0]!).options, skipLibCheck: true };
    this.#roots = [...new Set([...(config?.fileNames ?? []), ...paths])];
    this.#program = this.#open(new Map()).program;
    this.checker = this.#program.getProject().checker;
  }

  file(path: string): SourceFile {
    return this.#program.getSourceFile(path)!;
  }

  /** The files that are the user's own. */
  get files(): SourceFile[] {
    return this.#roots.flatMap((path) => this.#program.getSourceFile(path) ?? []);
  }

  /** Where a name is declared, past any imports unless `followsImports` is false. */
  declarationOf(name: Node, followsImports = true): Node | undefined {
    const symbol = isShorthandPropertyAssignment(name.parent)
      ? this.checker.getShorthandAssignmentValueSymbol(name.parent)
      : this.checker.getSymbolAtLocation(name);
    const isImport = followsImports && symbol && symbol.flags & SymbolFlags.Alias;
    const target = isImport ? this.checker.getAliasedSymbol(symbol) : symbol;
    return (target?.valueDeclaration ?? target?.declarations[0])?.resolve();
  }

  /** The type errors that the project has with these texts, and does not have on disk. */
  newFaults(texts: ReadonlyMap<string, string>): TypeFault[] {
    const known = [...(this.#knownFaults ??= this.#faultsOf(this.#program))];
    const { program, dispose } = this.#open(texts);
    const faults = this.#faultsOf(program);
    dispose();
    const takeKnown = (fault: TypeFault, needsSameText: boolean): boolean => {
      const at = known.findIndex(
        ({ path, code, text }) =>
          path === fault.path && code === fault.code && (!needsSameText || text === fault.text),
      );
      return at >= 0 && known.splice(at, 1).length > 0;
    };
    // An old error is worded anew where it names a type that the migration has replaced.
    return faults.filter((fault) => !takeKnown(fault, true)).filter((fault) => !takeKnown(fault, false));
  }

  close(): void {
    this.#api.close();
  }

  #open(texts: ReadonlyMap<string, string>): { program: Program; dispose: () => void } {
    const snapshot = this.#api.createSnapshot({
      fileSystem: createFileSystemLayer([...texts]),
      fileNotifications: { invalidateAll: true },
      createPrograms: [{ rootFiles: this.#roots, compilerOptions: this.options }],
    });
    const program = snapshot.getProgram(snapshot.operation.createdPrograms![0]!.id)!;
    return { program, dispose: () => snapshot.dispose() };
  }

  #faultsOf(program: Program): TypeFault[] {
    const faults = [...program.getSyntacticDiagnostics(), ...program.getSemanticDiagnostics()];
    if (this.options.declaration) faults.push(...program.getDeclarationDiagnostics());
    return faults.map(({ fileName = '', pos, code, text }) => ({ path: fileName, start: pos, code, text }));
  }
}

/** The package that a file belongs to. A `package.json` without a name only sets the module format of its folder. */
export function packageOf(path: string): Package | undefined {
  const manifest = findUp(dirname(path), 'package.json');
  if (!manifest) return undefined;
  const text = new TextDecoder().decode(readFileSync(manifest));
  const { name, version = '0' } = JSON.parse(text) as { name?: string; version?: string };
  if (name) return { name, version: version.split('.').map(Number) };
  return dirname(manifest) === dirname(dirname(manifest)) ? undefined : packageOf(dirname(manifest));
}
