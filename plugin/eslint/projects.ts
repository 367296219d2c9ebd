import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import {
  type Compilation,
  Compiler,
  type Diagnostic,
  findUp,
  isInstalled,
  positionOf,
} from '../../transformer/index.js';
import { SOURCE_FILE } from '../tool-build.js';
import type { Context } from './api.js';

export interface Finding {
  readonly diagnostic: Diagnostic;
  /** Its place, if that is in another file. */
  readonly elsewhere?: string;
}

/** Each has a process that holds a whole program. The others start theirs again when they need it. */
const MAX_RUNNING = 3;

/** After this many files, it is a run over a whole project, which cannot afford a look at the disk for each. */
const BATCH_SIZE = 20;

/** In such a run, looking at the disk takes one part in this many of the time. */
const LOOK_RATIO = 10;

class Project {
  readonly compiler: Compiler;
  readonly #linted = new Set<string>();
  #trustedUntil = 0;
  #last: Compilation | undefined;

  constructor(compiler: Compiler) {
    this.compiler = compiler;
  }

  compile(file: string, text: string): Compilation {
    const isSaved = existsSync(file) && readFileSync(file, 'utf8').replace(/^\uFEFF/, '') === text;
    const isInBatch = this.#linted.size >= BATCH_SIZE && !this.#linted.has(file);
    this.#linted.add(file);
    const began = performance.now();
    if (isSaved && isInBatch && began < this.#trustedUntil) return this.compiler.including(file, text);
    const compilation = this.compiler.withUnsaved(isSaved ? undefined : { path: file, text });
    const ended = performance.now();
    const isQuiet = isSaved && compilation === this.#last;
    this.#trustedUntil = isQuiet ? ended + (ended - began) * LOOK_RATIO : 0;
    this.#last = compilation;
    return isSaved ? this.compiler.including(file, text) : compilation;
  }
}

/** The most recently used is last. */
const projects = new Map<string, Project>();

function projectOf(path: string, { cwd, settings }: Context): Project {
  const { tsconfig, targets } = settings.toolwright ?? {};
  const options = { directory: cwd, tsconfig: tsconfig ?? findUp(dirname(path), 'tsconfig.json'), targets };
  const key = JSON.stringify(options);
  // Text that is still being typed is not worth storing.
  const project = projects.get(key) ?? new Project(new Compiler({ ...options, cache: false }));
  projects.delete(key);
  projects.set(key, project);
  [...projects.values()].at(-1 - MAX_RUNNING)?.compiler.close();
  return project;
}

/** Lets the two rules share one compilation of a file. It is not keyed by the context, as oxlint has one for all files. */
let shared:
  { readonly asker: string; readonly key: string; readonly findings: readonly Finding[] } | undefined;

/** What the compiler says of the text that is being linted, with every other file as it is saved. */
export function findingsFor(context: Context, rule: string): readonly Finding[] {
  const key = JSON.stringify([context.filename, context.settings.toolwright, context.sourceCode.text]);
  const known = shared?.key === key && shared.asker !== rule ? shared.findings : undefined;
  shared = known ? undefined : { asker: rule, key, findings: find(context) };
  return known ?? shared!.findings;
}

function find(context: Context): Finding[] {
  const { filename, physicalFilename, sourceCode, cwd } = context;
  if (filename !== physicalFilename || !SOURCE_FILE.test(filename)) return [];
  const path = resolve(cwd, filename);
  const project = projectOf(path, context);
  const file = existsSync(path) ? project.compiler.nameOf(path) : realPathOf(path).replaceAll(sep, '/');
  const { diagnostics, modules } = project.compile(file, sourceCode.text);
  const home = findUp(dirname(path), 'tsconfig.json');
  return diagnostics.flatMap((diagnostic): Finding[] => {
    const { source } = diagnostic.location;
    if (source.path === file) return [{ diagnostic }];
    // Linting that file would not show it, as with a tsconfig or a type from another package.
    const isOutOfSight = (): boolean =>
      !SOURCE_FILE.test(source.path) ||
      isInstalled(source.path) ||
      (!modules.has(source.path) && findUp(dirname(source.path), 'tsconfig.json') !== home);
    if (!modules.has(file) || !isOutOfSight()) return [];
    const { line, column } = positionOf(diagnostic.location);
    return [{ diagnostic, elsewhere: `${relative(cwd, source.path)}:${line}:${column}` }];
  });
}

/** Also of a file that has never been saved. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}
