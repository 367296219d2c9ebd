import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createFileSystemLayer } from 'typescript/fs';
import type {
  API,
  ModuleResolver,
  Program,
  RawCompilerOptions,
  Snapshot,
  SyntheticProjectId,
} from 'typescript/sync';
import type { AddedFiles } from '../compilation.js';
import { isDeclarationFile } from './candidates.js';
import { type Configuration, type ProjectConfig, readConfiguration } from './config.js';
import { type Connection, isDefaultLibrary } from './connection.js';
import type { Changes, Disk } from './disk.js';
import { Files } from './files.js';
import { SCRIPT } from './folders.js';
import { asGuest, Homes } from './homes.js';
import { ImportGraph } from './imports.js';
import { isInstalled } from './locate.js';
import { Overlay } from './overlay.js';
import type { Overrides } from './subclasses.js';

/** One program, and the files that are scanned with it. */
export interface Unit {
  readonly program: Program;
  readonly overlay: Overlay;
  readonly candidates: readonly string[];
  /** It is the same object until the program is made anew, however often its files are edited. */
  readonly identity: object;
}

export interface Update {
  readonly api: API;
  readonly configuration: Configuration;
  /** The mistakes in every tsconfig that was used. */
  readonly diagnostics: Configuration['diagnostics'];
  readonly units: readonly Unit[];
  readonly overrides: Overrides;
  /** Whether an earlier scan of the file may be out of date. */
  readonly isStale: (path: string) => boolean;
}

interface Session {
  readonly api: API;
  snapshot?: Snapshot;
  programs: readonly { readonly id: SyntheticProjectId; readonly graph: ImportGraph }[];
  resolvers: ModuleResolver[];
  /** The plans and overlays that the programs were made with. */
  shape?: string;
}

/** What a program is made from. */
interface Plan {
  readonly project: ProjectConfig;
  readonly rootFiles: readonly string[];
  readonly compilerOptions: RawCompilerOptions;
  /** Whether it reaches files of another project, whose imports are then resolved one at a time. */
  readonly reachesOthers: boolean;
  /** Of a program for another project: the files with tools that were reached there. No other is scanned. */
  readonly guests?: readonly string[];
}

/** What the programs of the configuration were found to reach of other projects. */
interface Reach {
  readonly readers: ReadonlySet<ProjectConfig>;
  readonly visited: ReadonlyMap<ProjectConfig, { readonly reader: ProjectConfig; readonly guests: string[] }>;
}

const NO_REACH: Reach = { readers: new Set(), visited: new Map() };

/** TypeScript's programs for a project, kept in step with the disk. */
export class Workspace {
  readonly files: Files;
  readonly #tsconfig: string | undefined;
  readonly #disk: Disk;
  readonly #connection: Connection;
  #added: AddedFiles = new Map();
  #ambient = new Set<string>();
  #overrides: Overrides = new Map();
  #opensAll = false;
  /** Absent when nothing that was known can be trusted. */
  #configuration: Configuration | undefined;
  #homes!: Homes;
  #reach = NO_REACH;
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
    if (this.#session?.api !== api) {
      this.#session = { api, programs: [], resolvers: [] };
      this.#configuration = undefined;
    }
    const session = this.#session;
    for (const path of [...edited, ...moved]) this.files.forget(path);
    const changed = [...new Set([...edited, ...this.#takeAdded(added)])];

    const wasAmbient = this.#ambient;
    const isContained = (path: string): boolean =>
      SCRIPT.test(path) && !isInstalled(path) && this.files.exists(path) && !wasAmbient.has(path);
    const isWide = !this.#configuration || moved.length > 0 || !changed.every(isContained);
    const configuration = isWide ? this.#configure(api) : this.#configuration!;
    // Which other projects are reached shows only once the programs are open, so they may be opened again.
    let plans = this.#plan(configuration);
    let programs = this.#open(session, plans, changed, isWide);
    let own: string[][];
    for (;;) {
      own = programs.map((program) => program.getSourceFileNames().filter((path) => !isDefaultLibrary(path)));
      this.#reach = this.#reachOf(configuration, own);
      plans = this.#plan(configuration);
      if (this.#shapeOf(plans) === session.shape) break;
      programs = this.#open(session, plans, changed, true);
    }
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
    const sources = new Set([
      ...configuration.projects.flatMap(({ fileNames }) => fileNames),
      ...local.flat(),
    ]);
    const overridesBefore = this.#overrides;
    this.#overrides = this.files.overridesIn(
      [...sources].filter((path) => !isDeclarationFile(path) && !path.endsWith('.json')),
    );
    // An override, and what an ambient file declares, reach files that never import them.
    const isAllStale =
      !affected ||
      !isDeepStrictEqual(overridesBefore, this.#overrides) ||
      [...this.#ambient].some((path) => affected.has(path));
    return {
      api,
      configuration,
      diagnostics: [
        ...configuration.diagnostics,
        ...this.#homes.diagnosticsOf(new Set(this.#reach.visited.keys())),
      ],
      units: this.#assign(plans, programs, own),
      overrides: this.#overrides,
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
    this.#homes = new Homes(api, this.files, configuration);
    this.#reach = NO_REACH;
    return (this.#configuration = configuration);
  }

  #plan({ projects }: Configuration): Plan[] {
    const listed = new Set(projects.flatMap(({ fileNames }) => fileNames));
    const extra = [...this.#added.keys()]
      .filter((path) => !listed.has(path) && this.files.exists(path))
      .sort();
    const host = projects.find(({ fileNames }) => fileNames.length > 0) ?? projects[0];
    const rootsOf = ({ fileNames }: ProjectConfig, wanted: ReadonlySet<string>): string[] =>
      fileNames.filter((path) => this.#opensAll || wanted.has(path) || this.files.isAmbient(path));
    const own = projects.map((project): Plan => {
      const sources = project.fileNames.filter((path) => !isDeclarationFile(path));
      const roots = rootsOf(project, new Set(this.files.candidates(sources)));
      return {
        project,
        rootFiles: project === host ? [...roots, ...extra] : roots,
        compilerOptions: project.options,
        reachesOthers: this.#reach.readers.has(project),
      };
    });
    const visits = [...this.#reach.visited].filter(([, { guests }]) => guests.length > 0);
    const foreign = visits.map(([project, { reader, guests }]): Plan => ({
      project,
      rootFiles: [...new Set([...rootsOf(project, new Set()), ...guests])],
      compilerOptions: asGuest(project, reader),
      reachesOthers: true,
      guests,
    }));
    return [...own, ...foreign];
  }

  /** `own` has the files of each project's program. A reader stays one, so that opening again comes to an end. */
  #reachOf({ projects }: Configuration, own: readonly (readonly string[])[]): Reach {
    const listed = new Set(projects.flatMap(({ fileNames }) => fileNames));
    const readers = new Set(this.#reach.readers);
    const visited = new Map<ProjectConfig, { reader: ProjectConfig; guests: string[] }>();
    const seen = new Set<string>();
    projects.forEach((reader, index) => {
      const hasAliases = Object.keys(reader.options.paths ?? {}).length > 0;
      for (const path of own[index]!) {
        // A built package can be misread only through an alias of the reader's, which spares most projects the resolver.
        const isSource = !isDeclarationFile(path) && !path.endsWith('.json');
        const home = isSource || hasAliases ? this.#homes.of(dirname(path), reader) : reader;
        if (home === reader) continue;
        readers.add(reader);
        if (!isSource || listed.has(path) || seen.has(path)) continue;
        seen.add(path);
        if (!visited.has(home)) visited.set(home, { reader, guests: [] });
        visited.get(home)!.guests.push(path);
      }
    });
    for (const visit of visited.values()) visit.guests = this.files.candidates(visit.guests);
    return { readers, visited };
  }

  #shapeOf(plans: readonly Plan[]): string {
    return JSON.stringify([
      plans.map((plan) => ({ ...plan, project: undefined })),
      [...this.files.overlays.keys()],
    ]);
  }

  #open(session: Session, plans: readonly Plan[], changed: readonly string[], isWide: boolean): Program[] {
    const shape = this.#shapeOf(plans);
    const previous = session.snapshot;
    const isSame = previous && !isWide && shape === session.shape;
    const fileSystem = createFileSystemLayer([...this.files.overlays]);
    const outdated = isSame ? [] : session.resolvers.splice(0);
    // An update cannot take an overlay back, and one that removes a program crashes TypeScript 7.1.
    const snapshot = isSame
      ? previous.update({ fileSystem, fileNotifications: { changed: [...changed] }, ensurePrograms: true })
      : session.api.createSnapshot({
          fileSystem,
          fileNotifications: { invalidateAll: true },
          createPrograms: plans.map(({ project, rootFiles, compilerOptions, reachesOthers }) => ({
            rootFiles,
            compilerOptions,
            options: reachesOthers
              ? { moduleResolver: this.#homes.resolverFor(project, compilerOptions, session.resolvers) }
              : {},
          })),
        });
    previous?.dispose();
    for (const resolver of outdated) resolver.dispose();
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

  /** A file is scanned with the project that it is at home in or that lists it, or else with the first that imports it. */
  #assign(plans: readonly Plan[], programs: readonly Program[], own: readonly (readonly string[])[]): Unit[] {
    const owners = new Map<string, number>();
    const claimed = plans.map(({ project, guests }) => guests ?? project.fileNames);
    const imported = own.map((paths, index) => (plans[index]!.guests ? [] : paths));
    for (const lists of [claimed, imported]) {
      lists.forEach((paths, index) => {
        for (const path of paths) if (!owners.has(path)) owners.set(path, index);
      });
    }
    return programs.map((program, index) => {
      const sources = own[index]!.filter(
        (path) => owners.get(path) === index && !isDeclarationFile(path) && !path.endsWith('.json'),
      );
      const overlay = new Overlay(this.#session!.snapshot!, program, this.files, own[index]!);
      return {
        program,
        overlay,
        candidates: this.files.candidates(sources),
        identity: this.#session!.programs[index]!,
      };
    });
  }
}
