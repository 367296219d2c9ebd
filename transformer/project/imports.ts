import type { StringLiteralLikeNode } from 'typescript/ast';
import type { API, Program } from 'typescript/sync';
import { answer, type Ask, each } from './requests.js';

/** Which of the user's files import which. It is first needed after an edit, so a single build never pays for it. */
export class ImportGraph {
  readonly #imports = new Map<string, readonly string[]>();

  /** The changed files and all that import them, however indirectly. `files` are the program's own. */
  affectedBy(changed: readonly string[], files: readonly string[], api: API, program: Program): Set<string> {
    for (const path of changed) this.#imports.delete(path);
    const unknown = files.filter((path) => !this.#imports.has(path));
    const found = answer(
      api,
      each(unknown, (path) => importsOf(program, path)),
    );
    unknown.forEach((path, index) => this.#imports.set(path, found[index]!));

    const importers = new Map<string, string[]>();
    for (const path of files) {
      for (const imported of this.#imports.get(path)!) {
        if (!importers.has(imported)) importers.set(imported, []);
        importers.get(imported)!.push(path);
      }
    }
    const affected = new Set(changed);
    for (const path of affected) for (const importer of importers.get(path) ?? []) affected.add(importer);
    return affected;
  }
}

function* importsOf(program: Program, path: string): Ask<string[]> {
  const specifiers = (program.getSourceFile(path)?.imports ?? []) as readonly StringLiteralLikeNode[];
  const modules = yield* each(specifiers, (specifier) =>
    program.getResolvedModuleFromModuleSpecifier.gen(specifier, path),
  );
  return modules.flatMap((module) => module?.resolvedFileName ?? []);
}
