import type { StringLiteralLikeNode } from 'typescript/ast';
import type { API, Program } from 'typescript/sync';
import { groupBy } from '../group.js';
import { answer, type Ask, each } from './requests.js';
import { EVERY_NAME, namesReached, type Reached } from './statements.js';

/** Which of the user's files import which. It is first needed after an edit, so a single build never pays for it. */
export class ImportGraph {
  /** For each file, what each of its specifiers resolves to. */
  readonly #imports = new Map<string, readonly (string | undefined)[]>();

  /**
   * The changed files, and those that use something which a change reaches, however indirectly. Importing such a file
   * is not enough, because in most projects some circle of imports leads from every tool to every other.
   * `files` are the program's own.
   */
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
    const reached = new Map<string | undefined, Reached>(changed.map((path) => [path, EVERY_NAME]));
    const waiting = new Set<string>();
    const visitImporters = (path: string): void => {
      for (const { by } of importsByPath.get(path) ?? []) waiting.add(by);
    };
    changed.forEach(visitImporters);
    for (const path of waiting) {
      // In a circle, a file is looked at again each time that more of its imports are reached.
      waiting.delete(path);
      const before = reached.get(path);
      if (before === EVERY_NAME) continue;
      const imported = this.#imports.get(path)!.map((target) => reached.get(target));
      const now = namesReached(program.getSourceFile(path)!, imported);
      if (!now || (now !== EVERY_NAME && now.size === before?.size)) continue;
      reached.set(path, now);
      visitImporters(path);
    }
    return new Set(reached.keys() as Iterable<string>);
  }
}

function* importsOf(program: Program, path: string): Ask<(string | undefined)[]> {
  const specifiers = (program.getSourceFile(path)?.imports ?? []) as readonly StringLiteralLikeNode[];
  const modules = yield* each(specifiers, (specifier) =>
    program.getResolvedModuleFromModuleSpecifier.gen(specifier, path),
  );
  return modules.map((module) => module?.resolvedFileName);
}
