import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Target as Provider, TARGETS } from '../runtime/schema/dialects/index.js';
import { CompilationCache, type Compiled } from './cache/compilations.js';
import { Store } from './cache/store.js';
import type { Bodies, Compilation, Project } from './compilation.js';
import { optimisingLater } from './optimiser.js';
import type { Pipeline } from './pipeline.js';
import { isDeclarationFile, mayDeclareTools } from './project/candidates.js';
import { type Changes, Disk, isUnchanged } from './project/disk.js';
import type { EmitSettings } from './project/emit-settings.js';
import { configFileAt, findUp, foreignTsconfig, isInstalled } from './project/locate.js';
import type { Source } from './source.js';

export interface CompilerOptions {
  /** Where a relative `tsconfig` is resolved, and the search for one begins. */
  readonly directory?: string | undefined;
  readonly tsconfig?: string | undefined;
  readonly targets?: readonly Provider[] | undefined;
  /** With `false`, every type is read through the checker. The result is the same, only slower. */
  readonly syntaxFastPath?: boolean;
  /** A host that writes no manifest need not read the body of every tool. */
  readonly readsBodies?: Bodies | undefined;
  /** With `false`, the cache on disk is neither read nor written. The result is the same, only slower. */
  readonly cache?: boolean;
}

interface Session {
  readonly disk: Disk;
  readonly pipeline: Pipeline;
}

const require = createRequire(import.meta.url);

/** Gives the tools of one project as they are now: from memory, from the cache on disk, or by compiling them. */
export class Compiler {
  /** The project's cache on disk, which hosts may use too. */
  readonly store: Store;
  readonly #project: Project;
  readonly #cache: CompilationCache | undefined;
  readonly #added = new Map<string, string | undefined>();
  readonly #foreignConfigs = new Map<string, Compilation['configs']>();
  #session: Session | undefined;
  #last: Compiled | undefined;
  #names: ReadonlyMap<string, string> | undefined;

  constructor({ cache = true, ...options }: CompilerOptions = {}) {
    this.#project = projectOf(options);
    this.store = new Store(this.#project.root, codeVersion());
    this.#cache = cache ? new CompilationCache(this.#project, this.store) : undefined;
  }

  /** The project as it is on disk. If nothing has changed, this is the same object as last time. */
  compile(): Compilation {
    const changes = this.#takeChanges();
    return this.#last && isUnchanged(changes) ? this.#last.compilation : this.#renew(changes);
  }

  /**
   * A compilation that covers a file with exactly this text (less any byte order mark), even one that the tsconfig
   * does not list or that another plugin has changed. It looks at the disk only if the last one does not.
   */
  including(path: string, text: string): Compilation {
    const file = path.replaceAll(sep, '/');
    const covers = ({ scanned }: Compilation): boolean => scanned.get(file)?.text === text;
    if (!this.concerns(file, text) || covers(this.#current)) return this.#current;
    if (covers(this.compile())) return this.#current;
    const saved = existsSync(file) ? readFileSync(file, 'utf8').replace(/^\uFEFF/, '') : undefined;
    this.#added.set(file, text === saved ? undefined : text);
    return this.#renew({ edited: [], moved: [] });
  }

  /** The project as it is on disk, but for the text that an editor has of one file. Any earlier text is dropped. */
  withUnsaved(unsaved: Source | undefined): Compilation {
    const changes = this.#takeChanges();
    const before = new Map(this.#added);
    for (const [path, text] of before) if (text !== undefined) this.#added.delete(path);
    if (unsaved) this.#added.set(unsaved.path, unsaved.text);
    const isSame = this.#last && isUnchanged(changes) && isDeepStrictEqual(before, this.#added);
    return isSame ? this.#current : this.#renew(changes);
  }

  /** A compilation without the files that `including` added, other than these. */
  keeping(paths: readonly string[]): Compilation {
    const kept = new Set(paths);
    const dropped = [...this.#added.keys()].filter((path) => !kept.has(path));
    for (const path of dropped) this.#added.delete(path);
    return dropped.length > 0 ? this.#renew(this.#takeChanges()) : this.#current;
  }

  /** Whether a host has brought tools in files that the tsconfig does not list, as a test runner may. */
  get hasUnlistedTools(): boolean {
    const { modules, configs } = this.#current;
    return [...this.#added.keys()].some(
      (path) => modules.has(path) && !configs.some(({ files }) => files.has(path)),
    );
  }

  /** The compiler's name for a file that exists. Hosts follow symbolic links, and a tsconfig's `include` does not. */
  nameOf(path: string): string {
    const { scanned } = this.#current;
    const real = realpathSync.native(path);
    this.#names ??= new Map(
      [...scanned.keys()].filter(existsSync).map((name) => [realpathSync.native(name), name]),
    );
    return this.#names.get(real) ?? realpathSync(path).replaceAll(sep, '/');
  }

  /** Whether a file with this text may declare tools. JavaScript may only if it is part of the project (`allowJs`). */
  concerns(path: string, text: string): boolean {
    const file = path.replaceAll(sep, '/');
    const { scanned, aliases } = this.#current;
    if (scanned.has(file)) return true;
    return /\.[cm]?tsx?$/.test(file) && !isDeclarationFile(file) && mayDeclareTools(text, aliases);
  }

  /** How to turn a file into JavaScript, by the tsconfig that lists it or that it is at home in. */
  settingsFor(path: string): EmitSettings {
    const file = path.replaceAll(sep, '/');
    const { configs } = this.#current;
    const listing = configs.find(({ files }) => files.has(file));
    if (listing) return listing.settings;
    const home =
      !isInstalled(file) &&
      foreignTsconfig(findUp(dirname(file), 'tsconfig.json'), this.#project.tsconfig && this.#project.root);
    const others = home ? this.#configsAt(home) : configs;
    const config = others.find(({ files }) => files.has(file)) ?? others.find(({ files }) => files.size > 0);
    return (config ?? others[0]!).settings;
  }

  /** Ends TypeScript's process. It starts again if it is needed again. */
  close(): void {
    this.#cache?.flush();
    this.#session?.pipeline.close();
  }

  get #current(): Compilation {
    return this.#last?.compilation ?? this.compile();
  }

  /** Another project's settings come from a compilation of its own, so that they are cached with it. */
  #configsAt(tsconfig: string): Compilation['configs'] {
    if (!this.#foreignConfigs.has(tsconfig)) {
      const compiler = new Compiler({ tsconfig, cache: this.#cache !== undefined });
      try {
        this.#foreignConfigs.set(tsconfig, compiler.compile().configs);
      } finally {
        compiler.close();
      }
    }
    return this.#foreignConfigs.get(tsconfig)!;
  }

  /** A host's text for a file stands only until the file is saved. */
  #takeChanges(): Changes {
    const changes = this.#last?.disk.takeChanges() ?? { edited: [], moved: [] };
    for (const path of changes.edited) if (this.#added.has(path)) this.#added.set(path, undefined);
    return changes;
  }

  #renew(changes: Changes): Compilation {
    this.#last = this.#names = undefined;
    if (!isUnchanged(changes)) this.#foreignConfigs.clear();
    this.#cache?.abandon();
    // Once a session is open the cache is not asked: the session is incremental, and must be given every change.
    this.#last = (this.#session ? undefined : this.#cache?.find(this.#added)) ?? this.#run(changes);
    return this.#last.compilation;
  }

  #run(changes: Changes): Compiled {
    const isFirst = !this.#session;
    const { disk, pipeline } = (this.#session ??= startSession(this.#project));
    let compilation: Compilation;
    try {
      compilation = optimisingLater(() => pipeline.run(changes, this.#added));
    } catch (error) {
      pipeline.close();
      this.#session = undefined;
      if (isFirst) throw error;
      // TypeScript's process may have died since the last time, so a new one gets one try.
      return this.#run(changes);
    }
    this.#cache?.keep(this.#added, { compilation, disk });
    return { compilation, disk };
  }
}

function projectOf({
  directory = '.',
  tsconfig,
  targets = [],
  syntaxFastPath = true,
  readsBodies = 'all',
}: CompilerOptions): Project {
  const unknown = targets.find((target) => !TARGETS.includes(target));
  if (unknown !== undefined)
    throw new TypeError(`Unknown target "${String(unknown)}". Use ${TARGETS.join(', ')}.`);
  const start = realpathSync(directory);
  const named =
    tsconfig === undefined ? findUp(start, 'tsconfig.json') : configFileAt(resolve(start, tsconfig));
  const config = named && existsSync(named) ? realpathSync(named) : named;
  return { root: config ? dirname(config) : start, tsconfig: config, targets, syntaxFastPath, readsBodies };
}

function startSession(project: Project): Session {
  const disk = new Disk();
  const { Pipeline } = require('./pipeline.js') as typeof import('./pipeline.js');
  return { disk, pipeline: new Pipeline(project, disk) };
}

let version: string | undefined;

/** A digest of the code as well as the versions, since two installs from git may differ under one version number. */
function codeVersion(): string {
  return (version ??= createHash('sha256')
    .update(readFileSync(new URL('index.js', import.meta.url)))
    .update(readFileSync(new URL('pipeline.js', import.meta.url)))
    .update(readFileSync(new URL('../../package.json', import.meta.url)))
    .update(readFileSync(require.resolve('typescript/package.json')))
    .digest('base64'));
}
