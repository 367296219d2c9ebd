import type { StringLiteralLikeNode } from 'typescript/ast';
import type { API, Program } from 'typescript/sync';
import { groupBy } from '../group.js';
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

    const imports = files.flatMap((by) => this.#imports.get(by)!.map((path) => ({ path, by })));
    const importsByPath = groupBy(imports, ({ path }) => path);
    const affected = new Set(changed);
    for (const path of affected) for (const { by } of importsByPath.get(path) ?? []) affected.add(by);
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
