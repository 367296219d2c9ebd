import { createFileSystemLayer } from 'typescript/fs';
import type { API, Program, Snapshot, SyntheticProjectId } from 'typescript/sync';
import type { AddedFiles } from '../compilation.js';
import { isDeclarationFile } from './candidates.js';
import { type Configuration, readConfiguration } from './config.js';
import { type Connection, isDefaultLibrary } from './connection.js';
import type { Changes, Disk } from './disk.js';
import { Files } from './files.js';
import { ImportGraph } from './imports.js';
import { Overlay } from './overlay.js';

/** One program, and the files that are scanned with it. */
export interface Unit {
  readonly program: Program;
  readonly overlay: Overlay;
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

const isInstalled = (path: string): boolean => path.includes('/node_modules/');

/** TypeScript's programs for a project, kept in step with the disk. */
export class Workspace {
  readonly files: Files;
  readonly #tsconfig: string | undefined;
  readonly #disk: Disk;
  readonly #connection: Connection;
  #added: AddedFiles = new Map();
  #ambient = new Set<string>();
  #opensAll = false;
  /** Absent when nothing that was known can be trusted. */
  #configuration: Configuration | undefined;
  #session: Session | undefined;

  constructor(tsconfig: string | undefined, disk: Disk, connection: Connection) {
    this.files = new Files(disk);
    this.#tsconfig = tsconfig;
    this.#disk = disk;
    this.#connection = connection;
  }

  /** From now on, opens the files without tools too. Says whether that is new. */
  openAll(): boolean {
    if (this.#opensAll) return false;
    this.#configuration = undefined;
    return (this.#opensAll = true);
  }

  update({ edited, moved }: Changes, added: AddedFiles): Update {
    const api = this.#connection.open();
    if (this.#session?.api !== api) this.#session = { api, programs: [] };
    const session = this.#session;
    for (const path of [...edited, ...moved]) this.files.forget(path);
    const changed = [...new Set([...edited, ...this.#takeAdded(added)])];

    const wasAmbient = this.#ambient;
    const isContained = (path: string): boolean =>
      /\.[cm]?[jt]sx?$/.test(path) && !isInstalled(path) && this.files.exists(path) && !wasAmbient.has(path);
    const isWide = !this.#configuration || moved.length > 0 || !changed.every(isContained);
    const configuration = isWide ? this.#configure(api) : this.#configuration!;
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

  /** The files that a host has brought, taken back or given another text since the last update. */
  #takeAdded(added: AddedFiles): string[] {
    const before = this.#added;
    this.#added = new Map(added);
    const paths = [...new Set([...before.keys(), ...added.keys()])].filter(
      (path) => before.has(path) !== added.has(path) || before.get(path) !== added.get(path),
    );
    for (const path of paths) this.files.overlay(path, added.get(path));
    return paths;
  }

  #configure(api: API): Configuration {
    const configuration = readConfiguration(api, this.#tsconfig);
    for (const path of configuration.configFiles) this.files.track(path);
    this.#disk.observations.allowsJs = configuration.projects.some(
      ({ options }) => options.allowJs ?? options.checkJs,
    );
    return (this.#configuration = configuration);
  }

  #open(
    session: Session,
    { projects }: Configuration,
    changed: readonly string[],
    isWide: boolean,
  ): Program[] {
    const listed = new Set(projects.flatMap(({ fileNames }) => fileNames));
    const extra = [...this.#added.keys()]
      .filter((path) => !listed.has(path) && this.files.exists(path))
      .sort();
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
      const overlay = new Overlay(this.#session!.snapshot!, program, this.files, own[index]!);
      return { program, overlay, candidates: this.files.candidates(sources) };
    });
  }
}
