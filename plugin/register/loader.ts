import { readFileSync, writeFileSync, writeSync } from 'node:fs';
import { createRequire, type LoadFnOutput } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { decode, findUp, formatDiagnostic, isError, isInstalled } from '../../transformer/index.js';
import { aliasedSource, sourceAt } from '../sources.js';
import { SOURCE_FILE, ToolBuild, type Transformed, TYPESCRIPT_FILE } from '../tool-build.js';

export interface LoaderSettings {
  readonly onErrors: 'exit' | 'throw';
  /** A file descriptor that gets each `LoadReport` as a line of JSON. Unlike a callback, it works from a thread of hooks. */
  readonly reportTo?: number;
}

/** What a host needs in order to reload on an edit, and to show the build's warnings. */
export interface LoadReport {
  readonly files: readonly string[];
  readonly warnings: readonly string[];
}

export interface Request {
  readonly parentURL: string | undefined;
  readonly conditions: Iterable<string>;
}

export interface Resolved {
  readonly url: string;
}

const require = createRequire(import.meta.url);

/** How long the compiler's process waits for another import before it ends. */
const IDLE_MS = 2000;

const pathOf = (url: string | undefined): string | undefined =>
  url?.startsWith('file:') ? fileURLToPath(url) : undefined;

/**
 * Finds TypeScript files for Node, compiles their tools and strips their types. All of it is synchronous, so that it
 * serves both of Node's kinds of hooks.
 */
export class Loader {
  readonly #settings: LoaderSettings;
  readonly #watch: ((paths: string[]) => void) | undefined;
  readonly #byTsconfig = new Map<string, ToolBuild>();
  /** A file is compiled with the project of the file that first imported it, as it is by a bundler. */
  readonly #byFile = new Map<string, ToolBuild>();
  #idle: NodeJS.Timeout | undefined;

  /** `watch` is given the files that the tools were compiled from. */
  constructor(settings: LoaderSettings, watch?: (paths: string[]) => void) {
    this.#watch = watch;
    this.#settings = settings;
  }

  /** What Node should look for: the source file that TypeScript finds for an import, or else the import itself. */
  meantBy(specifier: string, { parentURL, conditions }: Request): string {
    const parent = pathOf(parentURL);
    const build = parent && this.#byFile.get(parent);
    const meant = build && sourceMeant(specifier, parent, build);
    if (!meant) return specifier;
    // `require` takes no URL.
    return [...conditions].includes('require') ? fileURLToPath(meant) : meant;
  }

  /** JavaScript, or the `imports` of a package.json, may name a file by what it is compiled to. Throws any other error. */
  sourceOfMissing(error: unknown): string {
    const missing = pathOf((error as { url?: string }).url);
    const source = missing && sourceAt(missing);
    if (!source || !TYPESCRIPT_FILE.test(source)) throw error;
    return pathToFileURL(source).href;
  }

  /** Takes a file that Node has found into the project of its importer. */
  adopt<Found extends Resolved>(resolved: Found, { parentURL }: Request): Found {
    const [path, parent] = [pathOf(resolved.url), pathOf(parentURL)];
    const build = parent && this.#byFile.get(parent);
    if (!path || !build) return resolved;
    if (!this.#byFile.has(path) && (TYPESCRIPT_FILE.test(path) || !isInstalled(path)))
      this.#byFile.set(path, build);
    return path.endsWith('.json') ? { ...resolved, importAttributes: { type: 'json' } } : resolved;
  }

  /** Gives nothing for a file that Node can load as it is. */
  load(url: string): LoadFnOutput | undefined {
    const path = pathOf(url);
    if (path) this.#tell([path]);
    if (!path || !SOURCE_FILE.test(path)) return undefined;
    const mustStrip = TYPESCRIPT_FILE.test(path) || path.endsWith('.jsx');
    const build = mustStrip ? this.#buildFor(path) : this.#byFile.get(path);
    if (!build) return undefined;

    const text = decode(readFileSync(path));
    const result = this.#transform(build, path, text);
    this.#closeWhenIdle();
    this.#report(build);
    if (!mustStrip && result?.kind !== 'edited') return undefined;

    const format = /\.c[jt]s$/.test(path) ? 'commonjs' : 'module';
    const edits = result?.kind === 'edited' ? result.edits : [];
    const settings = build.settingsFor(path);
    const name = `register ${path}`;
    const key = JSON.stringify([process.version, settings, text, edits]);
    let source = build.store.read(name, key) as string | undefined;
    if (source === undefined) {
      const { transpile } = require('./transpile.js') as typeof import('./transpile.js');
      const output = transpile(path, text, result, settings, format);
      if ('problem' in output) return this.#fail(output.problem);
      build.store.write(name, key, (source = output.code));
    }
    return { format, source, shortCircuit: true };
  }

  #transform(build: ToolBuild, path: string, text: string): Transformed | undefined {
    try {
      return build.transform(path, text);
    } catch (error) {
      if ((error as { code?: string }).code !== 'compile_failed') throw error;
      return this.#fail((error as Error).message);
    }
  }

  #buildFor(path: string): ToolBuild {
    const known = this.#byFile.get(path);
    if (known) return known;
    const named = process.env.TOOLWRIGHT_TSCONFIG;
    const tsconfig = named ? resolve(named) : findUp(dirname(path), 'tsconfig.json');
    const key = tsconfig ?? dirname(path);
    // Only a host that shows the tools has a use for their effects.
    const manifest = !!this.#settings.reportTo;
    const build = this.#byTsconfig.get(key) ?? new ToolBuild(dirname(path), { tsconfig, manifest }, true);
    this.#byTsconfig.set(key, build);
    this.#byFile.set(path, build);
    return build;
  }

  #report(build: ToolBuild): void {
    const warnings = build
      .takeDiagnostics()
      .flatMap((one) => (isError(one) ? [] : formatDiagnostic(one, process.cwd())));
    for (const warning of warnings) print(warning);
    const files = (this.#settings.reportTo ?? this.#watch) ? build.takeWatchFiles() : [];
    this.#tell(files, warnings);
    if (files.length > 0) this.#watch?.(files);
    const errors = build.compilation.diagnostics.filter(isError);
    if (errors.length > 0) this.#fail(errors.map((one) => formatDiagnostic(one, process.cwd())).join('\n\n'));
  }

  #tell(paths: readonly string[], warnings: readonly string[] = []): void {
    const { reportTo } = this.#settings;
    if (!reportTo) return;
    const report: LoadReport = { files: paths.filter((path) => !isInstalled(path)), warnings };
    if (report.files[0] ?? warnings[0]) writeFileSync(reportTo, `${JSON.stringify(report)}\n`);
  }

  #fail(message: string): never {
    this.#close();
    if (this.#settings.onErrors === 'throw')
      throw Object.assign(new Error(message), { code: 'compile_failed' });
    // Thrown, it would be printed with a stack that says nothing of the user's code.
    print(message);
    process.exit(1);
  }

  #closeWhenIdle(): void {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.#close(), IDLE_MS).unref();
  }

  #close(): void {
    for (const build of this.#byTsconfig.values()) build.close();
  }
}

function sourceMeant(specifier: string, parent: string, build: ToolBuild): string | undefined {
  if (/^(?:\.\.?(?:\/|$)|\/|file:)/.test(specifier)) {
    const url = new URL(specifier, pathToFileURL(parent));
    const source = sourceAt(fileURLToPath(url));
    return source && pathToFileURL(source).href + url.search + url.hash;
  }
  const source = aliasedSource(specifier, build.settingsFor(parent));
  return source && pathToFileURL(source).href;
}

/** On a thread of hooks, `process.stderr` is written later, by the main thread, and so not at all on an exit. */
function print(text: string): void {
  writeSync(2, `${text}\n\n`);
}
