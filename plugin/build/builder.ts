import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { API } from 'typescript/sync';
import { Compiler, MANIFEST_FILE } from '../../transformer/index.js';
import { writeManifest } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import { emitProject } from './emit.js';
import { checkProgram, openProgram } from './program.js';
import { type Project, projectsInOrder } from './projects.js';
import { Report } from './report.js';

export interface BuildResult {
  /** Errors and warnings, as a person reads them. */
  readonly messages: readonly string[];
  readonly errorCount: number;
  /** The files that were read, and the directories in which a new file may matter. */
  readonly inputs: ReadonlySet<string>;
  readonly outputs: readonly string[];
}

/** What a build has made so far. It reaches the disk only when every project has passed. */
interface Progress {
  readonly report: Report;
  readonly inputs: Set<string>;
  readonly files: Map<string, string>;
  readonly manifests: Map<string, string>;
}

/** Builds a project and those it refers to, all or nothing, as often as it is asked. */
export class Builder {
  readonly tsconfig: string;
  readonly #targets: ToolwrightOptions['targets'];
  readonly #compilers = new Map<string, Compiler>();

  constructor(tsconfig: string, targets: ToolwrightOptions['targets']) {
    this.tsconfig = tsconfig;
    this.#targets = targets;
  }

  build(): BuildResult {
    const api = new API({ cwd: process.cwd() });
    const report = new Report(api);
    const progress: Progress = { report, inputs: new Set(), files: new Map(), manifests: new Map() };
    try {
      const projects = projectsInOrder(api, this.tsconfig, report);
      for (const { tsconfig } of projects) progress.inputs.add(dirname(tsconfig));
      // A project's errors would only come again, in disguise, in those that depend on it.
      for (const project of projects) if (report.errorCount === 0) this.#add(api, project, progress);
    } finally {
      api.close();
    }
    const { messages, errorCount } = report;
    const outputs = errorCount === 0 ? write(progress) : [];
    return { messages, errorCount, inputs: progress.inputs, outputs };
  }

  close(): void {
    for (const compiler of this.#compilers.values()) compiler.close();
  }

  #add(api: API, project: Project, { report, inputs, files, manifests }: Progress): void {
    const { tsconfig, fileNames, options } = project;
    if (fileNames.length === 0) return;
    const opened = openProgram(api, project, files);
    report.addTypeScript(checkProgram(opened.program, options));
    const compilation = this.#compilerOf(tsconfig).compile();
    report.addToolwright(compilation.diagnostics);
    for (const path of [...opened.program.getSourceFileNames(), ...compilation.files]) inputs.add(path);
    if (report.errorCount > 0) return;
    if (options.noEmit) {
      report.addNote(`${relative('.', tsconfig)} sets "noEmit", so it was checked and not written.`);
      return;
    }
    const emitted = emitProject(opened, compilation.modules);
    report.addTypeScript(emitted.diagnostics);
    for (const [path, text] of emitted.files) files.set(path, text);
    manifests.set(join(options.outDir ?? dirname(tsconfig), MANIFEST_FILE), compilation.manifestText);
  }

  #compilerOf(tsconfig: string): Compiler {
    const compiler = this.#compilers.get(tsconfig) ?? new Compiler({ tsconfig, targets: this.#targets });
    this.#compilers.set(tsconfig, compiler);
    return compiler;
  }
}

/** Leaves alone a file that is already right, so that whatever watches the output sleeps on. */
function write({ files, manifests }: Progress): string[] {
  const differs = ([path, text]: [string, string]): boolean =>
    !existsSync(path) || readFileSync(path, 'utf8') !== text;
  for (const [path, text] of [...files].filter(differs)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  for (const [path, text] of [...manifests].filter(differs)) writeManifest(path, text);
  return [...files.keys(), ...manifests.keys()];
}
