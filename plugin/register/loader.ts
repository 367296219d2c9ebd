import { readFileSync, writeSync } from 'node:fs';
import { type LoadHook, type ResolveHook } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { findUp, formatDiagnostic, isError } from '../../transformer/index.js';
import { aliasedSource, isInstalled, sourceAt } from '../sources.js';
import { SOURCE_FILE, ToolBuild, TYPESCRIPT_FILE } from '../tool-build.js';

export interface LoaderSettings {
  readonly onErrors: 'exit' | 'throw';
}

/** How long the compiler's process waits for another import before it ends. */
const IDLE_MS = 2000;

const pathOf = (url: string | undefined): string | undefined =>
  url?.startsWith('file:') ? fileURLToPath(url) : undefined;

/** Finds TypeScript files for Node, compiles their tools and strips their types. */
export class Loader {
  #settings: LoaderSettings = { onErrors: 'throw' };
  readonly #byTsconfig = new Map<string, ToolBuild>();
  /** A file is compiled with the project of the file that first imported it, as it is by a bundler. */
  readonly #byFile = new Map<string, ToolBuild>();
  #idle: NodeJS.Timeout | undefined;

  configure(settings: LoaderSettings): void {
    this.#settings = settings;
  }

  readonly resolve: ResolveHook = async (specifier, context, next) => {
    const parent = pathOf(context.parentURL);
    const build = parent === undefined ? undefined : this.#byFile.get(parent);
    const meant = parent && build && sourceMeant(specifier, parent, build);
    let resolved: Awaited<ReturnType<ResolveHook>>;
    try {
      resolved = await next(meant || specifier, context);
    } catch (error) {
      // JavaScript, or the `imports` of a package.json, may also name a file by what it is compiled to.
      const missing = pathOf((error as { url?: string }).url);
      const source = missing && sourceAt(missing);
      if (!source || !TYPESCRIPT_FILE.test(source)) throw error;
      resolved = await next(pathToFileURL(source).href, context);
    }
    const path = pathOf(resolved.url);
    if (!path || !build) return resolved;
    if (!this.#byFile.has(path) && (TYPESCRIPT_FILE.test(path) || !isInstalled(path)))
      this.#byFile.set(path, build);
    return path.endsWith('.json') ? { ...resolved, importAttributes: { type: 'json' } } : resolved;
  };

  readonly load: LoadHook = async (url, context, next) => {
    const path = pathOf(url);
    if (!path || !SOURCE_FILE.test(path)) return next(url, context);
    const mustStrip = TYPESCRIPT_FILE.test(path) || path.endsWith('.jsx');
    const build = mustStrip ? this.#buildFor(path) : this.#byFile.get(path);
    if (!build) return next(url, context);

    const text = readFileSync(path, 'utf8');
    const result = build.transform(path, text);
    const settings = build.settingsFor(path);
    this.#closeWhenIdle();
    this.#report(build);
    if (!mustStrip && result?.kind !== 'edited') return next(url, context);

    const format = /\.c[jt]s$/.test(path) ? 'commonjs' : 'module';
    const edits = result?.kind === 'edited' ? result.edits : [];
    const name = `register ${path}`;
    const key = JSON.stringify([process.version, settings, text, edits]);
    let source = build.store.read(name, key) as string | undefined;
    if (source === undefined) {
      const { transpile } = await import('./transpile.js');
      const output = await transpile(path, text, result, settings, format);
      if ('problem' in output) return this.#fail(output.problem);
      build.store.write(name, key, (source = output.code));
    }
    return { format, source, shortCircuit: true };
  };

  #buildFor(path: string): ToolBuild {
    const known = this.#byFile.get(path);
    if (known) return known;
    const named = process.env.TOOLWRIGHT_TSCONFIG;
    const tsconfig = named ? resolve(named) : findUp(dirname(path), 'tsconfig.json');
    const key = tsconfig ?? dirname(path);
    const build = this.#byTsconfig.get(key) ?? new ToolBuild(dirname(path), { tsconfig });
    this.#byTsconfig.set(key, build);
    this.#byFile.set(path, build);
    return build;
  }

  #report(build: ToolBuild): void {
    for (const one of build.takeDiagnostics()) if (!isError(one)) print(formatDiagnostic(one, process.cwd()));
    const errors = build.compilation.diagnostics.filter(isError);
    if (errors.length > 0) this.#fail(errors.map((one) => formatDiagnostic(one, process.cwd())).join('\n\n'));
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

/** This thread's own `process.stderr` is written later, by the main thread, and so not at all on an exit. */
function print(text: string): void {
  writeSync(2, `${text}\n\n`);
}
