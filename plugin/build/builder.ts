import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { API } from 'typescript/sync';
import { Compiler, MANIFEST_FILE, optimisingLater, replaceFile } from '../../transformer/index.js';
import { envFileOf, refreshEnvFile } from '../env-types/file.js';
import type { ToolwrightOptions } from '../options.js';
import { emitProject } from './emit.js';
import { checkProgram, openProgram } from './program.js';
import { emittingTo, type Project, projectsInOrder } from './projects.js';
import { Report } from './report.js';

export interface Build {
  readonly report: Report;
  /** The files that were read, and the directories in which a new file may matter. */
  readonly inputs: Set<string>;
  readonly outputs: Set<string>;
}

/** Builds a project and those it refers to, as often as it is asked. A project with an error is not written. */
export class Builder {
  readonly tsconfig: string;
  readonly #targets: ToolwrightOptions['targets'];
  readonly #isWatching: boolean;
  readonly #outDir: string | undefined;
  readonly #compilers = new Map<string, Compiler>();

  constructor(tsconfig: string, targets: ToolwrightOptions['targets'], isWatching: boolean, outDir?: string) {
    this.#outDir = outDir;
    this.tsconfig = tsconfig;
    this.#targets = targets;
    this.#isWatching = isWatching;
  }

  build(): Build {
    const api = new API({ cwd: process.cwd() });
    const build: Build = { report: new Report(api), inputs: new Set(), outputs: new Set() };
    try {
      const projects = projectsInOrder(api, this.tsconfig, build.report).map((project) =>
        this.#outDir && project.tsconfig === this.tsconfig ? emittingTo(this.#outDir, project) : project,
      );
      this.#keepOnly(projects.filter(hasSources));
      for (const project of projects) {
        build.inputs.add(dirname(project.tsconfig));
        // Later projects are skipped after an error, since they would only report its consequences.
        if (build.report.errorCount === 0 && hasSources(project))
          optimisingLater(() => this.#add(api, project, build));
      }
    } catch (error) {
      // For example, an output cannot be written. It is reported and not thrown, so that a watcher goes on.
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      build.report.addError(error.message);
    } finally {
      api.close();
    }
    return build;
  }

  close(): void {
    this.#keepOnly([]);
  }

  /** Ends the compilers of all other projects. */
  #keepOnly(projects: readonly Project[]): void {
    const kept = new Set(projects.map(({ tsconfig }) => tsconfig));
    for (const [tsconfig, compiler] of this.#compilers) {
      if (kept.has(tsconfig)) continue;
      compiler.close();
      this.#compilers.delete(tsconfig);
    }
  }

  #add(api: API, project: Project, { report, inputs, outputs }: Build): void {
    const { tsconfig, options } = project;
    const compiler = this.#compilerOf(tsconfig);
    // The types of calls are brought up to date before the calls are checked against them.
    let compilation = compiler.compile();
    if (refreshEnvFile(compilation)) {
      outputs.add(envFileOf(compilation)!);
      compilation = compiler.compile();
    }
    // Each has a process that holds a whole program, which only a rebuild can use.
    if (!this.#isWatching) compiler.close();
    const opened = openProgram(api, project);
    report.addTypeScript(checkProgram(opened.program, options));
    report.addToolwright(compilation.diagnostics);
    for (const path of [...opened.program.getSourceFileNames(), ...compilation.files]) inputs.add(path);
    if (report.errorCount > 0) return;
    if (options.noEmit)
      return report.addNote(
        `${relative('.', tsconfig)} sets "noEmit", so it was checked and not written. --outDir writes it.`,
      );

    const { files, diagnostics } = emitProject(opened, compilation.modules);
    report.addTypeScript(diagnostics);
    if (report.errorCount > 0) return;
    for (const [path, text] of files) {
      outputs.add(path);
      if (isUpToDate(path, text)) continue;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    const manifest = join(options.outDir ?? dirname(tsconfig), MANIFEST_FILE);
    outputs.add(manifest);
    if (!isUpToDate(manifest, compilation.manifestText)) replaceFile(manifest, compilation.manifestText);
  }

  #compilerOf(tsconfig: string): Compiler {
    const compiler = this.#compilers.get(tsconfig) ?? new Compiler({ tsconfig, targets: this.#targets });
    this.#compilers.set(tsconfig, compiler);
    return compiler;
  }
}

function hasSources({ fileNames }: Project): boolean {
  return fileNames.length > 0;
}

/** An unchanged file is not written again, so that programs that watch the output do not restart. */
function isUpToDate(path: string, text: string): boolean {
  return existsSync(path) && readFileSync(path, 'utf8') === text;
}
