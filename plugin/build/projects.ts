import { existsSync, realpathSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import type { API, ParsedCommandLine, RawCompilerOptions } from 'typescript/sync';
import { configFileAt } from '../../transformer/project/locate.js';
import { upToDate } from './older-options.js';
import type { Report } from './report.js';

export interface Project {
  readonly tsconfig: string;
  readonly fileNames: readonly string[];
  readonly options: RawCompilerOptions;
  readonly projectReferences: ParsedCommandLine['projectReferences'];
}

/** A project and all that it refers to, each after those it needs. */
export function projectsInOrder(api: API, root: string, report: Report): Project[] {
  const projects = new Map<string, Project>();
  const name = (path: string): string => relative('.', path);

  function visit(tsconfig: string, dependents: readonly string[]): void {
    if (projects.has(tsconfig)) return;
    const chain = [...dependents, tsconfig];
    if (dependents.includes(tsconfig))
      return report.addError(`Project references form a cycle: ${chain.map(name).join(' → ')}.`);
    if (!existsSync(tsconfig)) {
      const referrer = dependents.length > 0 ? ` ${name(dependents.at(-1)!)} refers to it.` : '';
      return report.addError(`${name(tsconfig)} does not exist.${referrer}`);
    }
    const { fileNames, options, projectReferences, errors } = api.parseConfigFile(tsconfig);
    const { error: syntaxError } = api.readConfigFile(tsconfig);
    report.addTypeScript(syntaxError ? [syntaxError] : errors);
    for (const reference of projectReferences ?? []) {
      const path = configFileAt(reference.path);
      visit(existsSync(path) ? realpathSync(path) : path, chain);
    }
    projects.set(tsconfig, { tsconfig, fileNames, options: upToDate(options), projectReferences });
  }

  visit(root, []);
  return [...projects.values()];
}

/** A runtime that runs TypeScript itself has a tsconfig that only checks, and may import files as `./a.ts`. */
export function emittingTo(outDir: string, { fileNames, options, ...project }: Project): Project {
  return {
    ...project,
    // With `allowJs`, the tsconfig takes in the last output, of which it does not know.
    fileNames: fileNames.filter((path) => !isOutput(path, outDir)),
    options: {
      ...options,
      outDir,
      noEmit: false,
      emitDeclarationOnly: false,
      ...(options.allowImportingTsExtensions && { rewriteRelativeImportExtensions: true }),
    },
  };
}

/** Whether an earlier build may have written the file. */
export function isOutput(path: string, outDir: string | undefined): boolean {
  return (
    !!outDir && /\.d\.[cm]?ts$|\.[cm]?jsx?$/.test(path) && resolve(path).startsWith(resolve(outDir) + sep)
  );
}
