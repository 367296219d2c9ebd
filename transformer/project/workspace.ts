import { createFileSystemLayer } from 'typescript/fs';
import { API, type Program, type Snapshot, type SyntheticProjectId } from 'typescript/sync';
import { isDeclarationFile } from './candidates.js';
import { type Configuration, readConfiguration } from './config.js';
import { Files } from './files.js';
import { ImportGraph } from './imports.js';

/** One program, and the files that are scanned with it. */
export interface Unit {
  readonly program: Program;
  readonly candidates: readonly string[];
}

export interface Update {
  readonly api: API;
  readonly configuration: Configuration;
  readonly units: readonly Unit[];
  /** Whether an earlier scan of the file may be out of date. */
  readonly isStale: (path: string) => boolean;
}

interface Session {
  readonly api: API;
  snapshot?: Snapshot;
  programs: readonly { readonly id: SyntheticProjectId; readonly graph: ImportGraph }[];
  /** The roots, options and overlays that the programs were made with. */
  shape?: string;
}

const isDefaultLibrary = (path: string): boolean =>
  /(?:typescript[^/]*\/lib|^bundled:.*)\/lib\.[\w.]*d\.ts$/.test(path);

const isInstalled = (path: string): boolean => path.includes('/node_modules/');

/** The connection to TypeScript, kept in step with the disk. */
export class Workspace {
  readonly files = new Files();
  readonly #directory: string;
  readonly #tsconfig: string | undefined;
  /** Files that a host met and the tsconfig does not list. */
  readonly #extraRoots = new Set<string>();
  readonly #pending = new Set<string>();
  #ambient = new Set<string>();
  #opensAll = false;
  #listing: string | undefined;
  #session: Session | undefined;

  constructor(directory: string, tsconfig: string | undefined) {
    this.#directory = directory;
    this.#tsconfig = tsconfig;
  }

  /** Makes the next update include this file, with this text. */
  add(path: string, text: string): void {
    this.#extraRoots.add(path);
    this.#pending.add(path);
    if (this.files.text(path) !== text) this.files.overlay(path, text);
  }

  /** Takes back what was added, but for these files. Says whether there was any. */
  keepOnly(paths: ReadonlySet<string>): boolean {
    const dropped = [...this.#extraRoots].filter((path) => !paths.has(path));
    for (const path of dropped) {
      this.#extraRoots.delete(path);
      this.#pending.add(path);
    }
    return dropped.length > 0;
  }

  /** From now on, opens the files without tools too. Says whether that is new. */
  openAll(): boolean {
    if (this.#opensAll) return false;
    return (this.#opensAll = true);
  }

  /** Gives nothing if nothing has changed. With `afresh`, nothing that was known is trusted. */
  update(afresh: boolean): Update | undefined {
    const session = (this.#session ??= { api: new API({ cwd: this.#directory }), programs: [] });
    const { api } = session;
    const changed = [...new Set([...this.files.takeChanges(), ...this.#pending])];
    this.#pending.clear();
    const configuration = readConfiguration(api, this.#tsconfig);
    const listing = JSON.stringify(configuration.projects);
    if (!afresh && changed.length === 0 && listing === this.#listing) return undefined;
    for (const path of configuration.configFiles) this.files.track(path);

    const wasAmbient = this.#ambient;
    const isContained = (path: string): boolean =>
      /\.[cm]?[jt]sx?$/.test(path) && !isInstalled(path) && this.files.exists(path) && !wasAmbient.has(path);
    const isWide = afresh || listing !== this.#listing || !changed.every(isContained);
    this.#listing = listing;
    const programs = this.#open(session, configuration, changed, isWide);

    const own = programs.map((program) =>
      program.getSourceFileNames().filter((path) => !isDefaultLibrary(path)),
    );
    for (const path of own.flat()) this.files.track(path);
    const local = own.map((paths) => paths.filter((path) => !isInstalled(path)));
    this.#ambient = new Set(local.flat().filter((path) => this.files.isAmbient(path)));
    const affected = isWide
      ? undefined
      : new Set(
          programs.flatMap((program, at) => [
            ...session.programs[at]!.graph.affectedBy(changed, local[at]!, api, program),
          ]),
        );
    // What an ambient file declares reaches files that never import it.
    const isAllStale = !affected || [...this.#ambient].some((path) => affected.has(path));
    return {
      api,
      configuration,
      units: this.#assign(configuration, programs, own),
      isStale: (path) => isAllStale || affected.has(path),
    };
  }

  /** Ends the compiler process. The next update starts another. */
  close(): void {
    try {
      this.#session?.api.close();
    } catch {
      // It says goodbye first, which fails if the process has died, as on Ctrl+C.
    }
    this.#session = undefined;
  }

  #open(
    session: Session,
    { projects }: Configuration,
    changed: readonly string[],
    isWide: boolean,
  ): Program[] {
    const listed = new Set(projects.flatMap(({ fileNames }) => fileNames));
    const extra = [...this.#extraRoots].filter((path) => !listed.has(path) && this.files.exists(path)).sort();
    const host = Math.max(
      0,
      projects.findIndex(({ fileNames }) => fileNames.length > 0),
    );
    const createPrograms = projects.map(({ fileNames, options }, index) => {
      const candidates = new Set(this.files.candidates(fileNames.filter((path) => !isDeclarationFile(path))));
      const roots = fileNames.filter(
        (path) => this.#opensAll || candidates.has(path) || this.files.isAmbient(path),
      );
      return { rootFiles: index === host ? [...roots, ...extra] : roots, compilerOptions: options };
    });
    const shape = JSON.stringify([createPrograms, [...this.files.overlays.keys()]]);
    const previous = session.snapshot;
    const isSame = previous && !isWide && shape === session.shape;
    const fileSystem = createFileSystemLayer([...this.files.overlays]);
    // An update cannot take an overlay back, and one that removes a program crashes TypeScript 7.1.
    const snapshot = isSame
      ? previous.update({ fileSystem, fileNotifications: { changed: [...changed] }, ensurePrograms: true })
      : session.api.createSnapshot({
          fileSystem,
          fileNotifications: { invalidateAll: true },
          createPrograms,
        });
    previous?.dispose();
    session.snapshot = snapshot;
    session.shape = shape;
    if (!isSame) {
      session.programs = (snapshot.operation.createdPrograms ?? []).map(({ id }) => ({
        id,
        graph: new ImportGraph(),
      }));
    }
    return session.programs.map(({ id }) => snapshot.getProgram(id)!);
  }

  /** A file is scanned with the project that lists it, or else with the first that imports it. */
  #assign(
    { projects }: Configuration,
    programs: readonly Program[],
    own: readonly (readonly string[])[],
  ): Unit[] {
    const owners = new Map<string, number>();
    for (const lists of [projects.map(({ fileNames }) => fileNames), own]) {
      lists.forEach((paths, index) => {
        for (const path of paths) if (!owners.has(path)) owners.set(path, index);
      });
    }
    return programs.map((program, index) => {
      const sources = own[index]!.filter(
        (path) => owners.get(path) === index && !isDeclarationFile(path) && !path.endsWith('.json'),
      );
      return { program, candidates: this.files.candidates(sources) };
    });
  }
}
