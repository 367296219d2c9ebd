import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import {
  type API,
  type Diagnostic as TsDiagnostic,
  ModuleKind,
  ModuleResolutionKind,
  type RawCompilerOptions,
  ScriptTarget,
} from 'typescript/sync';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { configFileAt, namedBy } from './locate.js';
import { decode } from './text.js';

export interface ProjectConfig {
  /** Where its tsconfig is, as TypeScript spells it. */
  readonly folder?: string;
  readonly fileNames: readonly string[];
  readonly options: RawCompilerOptions;
}

export interface Configuration {
  /** The named project first, then those it refers to. */
  readonly projects: readonly ProjectConfig[];
  readonly configFiles: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Without a tsconfig file, a project has only the files that a host brings. */
export function readConfiguration(api: API, tsconfig: string | undefined): Configuration {
  if (!tsconfig)
    return { projects: [{ fileNames: [], options: mended({}) }], configFiles: [], diagnostics: [] };
  const projects: ProjectConfig[] = [];
  const diagnostics: Diagnostic[] = [];
  const read = new Set<string>();
  const paths = new Set([tsconfig]);
  for (const path of paths) {
    if (!existsSync(path)) {
      const location = { source: { path, text: '' }, start: 0, end: 0 };
      diagnostics.push(diagnostic('invalid_config', location, { problem: 'This file does not exist.' }));
      continue;
    }
    const { fileNames, options, projectReferences, errors } = api.parseConfigFile(path);
    projects.push({ folder: namedBy(path, '.'), fileNames, options: mended(options) });
    diagnostics.push(
      ...errors.filter(({ code }) => !HARMLESS.has(code)).map((error) => configError(error, path)),
    );
    for (const reference of projectReferences ?? []) paths.add(configFileAt(reference.path));
    readChain(api, path, read, diagnostics);
  }
  if (projects.length === 0) projects.push({ fileNames: [], options: mended({}) });
  return { projects, configFiles: [...new Set([...paths, ...read])], diagnostics };
}

/** Options and values that only another version of TypeScript knows, and projects without files. */
const HARMLESS: ReadonlySet<number> = new Set([5023, 5025, 5078, 5079, 6046, 17010, 17018, 18002, 18003]);

function configError({ fileName, pos, end, text }: TsDiagnostic, config: string): Diagnostic {
  const path = fileName ?? config;
  const source = { path, text: decode(readFileSync(path)) };
  return diagnostic(
    'invalid_config',
    { source, start: Math.max(pos, 0), end: Math.max(end, 0) },
    { problem: text },
  );
}

/** Reads a config and those it extends, for their paths and for the syntax errors that parsing passes over. */
function readChain(api: API, path: string, read: Set<string>, diagnostics: Diagnostic[]): void {
  if (read.has(path)) return;
  read.add(path);
  if (!existsSync(path)) return;
  const { config, error } = api.readConfigFile(path);
  if (error) diagnostics.push(configError(error, path));
  for (const base of [(config as { extends?: unknown } | undefined)?.extends].flat()) {
    if (typeof base !== 'string' || !base.startsWith('.')) continue;
    readChain(api, resolve(dirname(path), base.endsWith('.json') ? base : `${base}.json`), read, diagnostics);
  }
}

/** With absolute `paths`, which also stand in for the `baseUrl` that TypeScript 7 has dropped. */
export function withoutBaseUrl(given: object): RawCompilerOptions {
  const { baseUrl, pathsBasePath, ...options } = given as RawCompilerOptions & { pathsBasePath?: string };
  const base = baseUrl ?? pathsBasePath ?? '.';
  const paths = Object.fromEntries(
    Object.entries(options.paths ?? {}).map(([alias, targets]) => [
      alias,
      targets.map((one) => resolve(base, one)),
    ]),
  );
  if (baseUrl) paths['*'] ??= [join(baseUrl, '*')];
  return { ...options, paths };
}

/** Makes the options of an older tsconfig mean to TypeScript 7 what they meant to the user's compiler. */
function mended(given: object): RawCompilerOptions {
  const options = withoutBaseUrl(given);
  const isCurrent = (options.moduleResolution ?? Infinity) >= ModuleResolutionKind.Node16;
  return {
    ...options,
    types: options.types ?? ['*'],
    // Without it, `null` vanishes from types.
    strictNullChecks: true,
    ...(!isCurrent && { module: ModuleKind.Preserve, moduleResolution: ModuleResolutionKind.Bundler }),
    ...((options.target ?? Infinity) < ScriptTarget.ES2015 && { target: ScriptTarget.ES2015 }),
  };
}
