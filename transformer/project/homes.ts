// A program may reach the sources of another project, such as a workspace package's. TypeScript would read them with the
// program's options, and so take the `@/types` of a package for the app's.

import { dirname } from 'node:path';
import {
  type API,
  ModuleKind,
  ModuleResolutionKind,
  type ModuleResolver,
  type RawCompilerOptions,
} from 'typescript/sync';
import { type Configuration, type ProjectConfig, readConfiguration } from './config.js';
import type { Files } from './files.js';
import { foreignTsconfig, isInstalled } from './locate.js';

/** Says which tsconfig a file is at home in. It holds until a tsconfig changes or a file moves. */
export class Homes {
  readonly #api: API;
  readonly #files: Files;
  readonly #own: Configuration;
  readonly #foreign = new Map<string, Configuration>();
  readonly #folders = new Map<ProjectConfig, ReadonlySet<string>>();

  constructor(api: API, files: Files, own: Configuration) {
    this.#api = api;
    this.#files = files;
    this.#own = own;
  }

  /** The project of the files in a folder, when a program of `reader` reaches them. */
  of(folder: string, reader: ProjectConfig): ProjectConfig {
    if (isInstalled(`${folder}/`) || folder === reader.folder) return reader;
    const lists = (project: ProjectConfig): boolean => this.#foldersOf(project).has(folder);
    const listing = [reader, ...this.#own.projects].find(lists);
    if (listing) return listing;
    const tsconfig = foreignTsconfig(this.#files.nearest(folder, 'tsconfig.json'), reader.folder);
    if (!tsconfig) return reader;
    const { projects } = this.#read(tsconfig);
    return projects.find(lists) ?? projects.find(({ fileNames }) => fileNames.length > 0) ?? projects[0]!;
  }

  /** The mistakes in the tsconfigs of these projects. */
  diagnosticsOf(projects: ReadonlySet<ProjectConfig>): Configuration['diagnostics'] {
    return [...this.#foreign.values()]
      .filter((configuration) => configuration.projects.some((one) => projects.has(one)))
      .flatMap(({ diagnostics }) => diagnostics);
  }

  /** Resolves each import of a program as the importer's own project does. What it makes is added to `made`. */
  resolverFor(reader: ProjectConfig, options: RawCompilerOptions, made: ModuleResolver[]): ModuleResolver {
    const create = (...settings: Parameters<API['createModuleResolver']>): ModuleResolver => {
      made.push(this.#api.createModuleResolver(...settings));
      return made.at(-1)!;
    };
    const resolvers = new Map<ProjectConfig, ModuleResolver>();
    return create(options, {
      resolveModuleName: (name, folder, mode, { snapshot }) => {
        const home = this.of(folder, reader);
        if (!resolvers.has(home))
          resolvers.set(home, create(home === reader ? options : asGuest(home, { ...reader, options })));
        return resolvers.get(home)!.resolveModuleName(name, folder, mode, { snapshot }).resolvedModule;
      },
    });
  }

  #read(tsconfig: string): Configuration {
    if (!this.#foreign.has(tsconfig)) {
      const configuration = readConfiguration(this.#api, tsconfig);
      for (const path of configuration.configFiles) this.#files.track(path);
      this.#foreign.set(tsconfig, configuration);
    }
    return this.#foreign.get(tsconfig)!;
  }

  #foldersOf(project: ProjectConfig): ReadonlySet<string> {
    if (!this.#folders.has(project)) this.#folders.set(project, new Set(project.fileNames.map(dirname)));
    return this.#folders.get(project)!;
  }
}

/** The options with which a project's files are read for another, whose conditions the host applies to every import. */
export function asGuest({ options }: ProjectConfig, reader: ProjectConfig): RawCompilerOptions {
  const isForNode =
    options.moduleResolution !== undefined && options.moduleResolution !== ModuleResolutionKind.Bundler;
  return {
    ...options,
    // The reader's program decides whether an import is ESM's, and only these rules ask no extension of one.
    module: ModuleKind.Preserve,
    moduleResolution: ModuleResolutionKind.Bundler,
    allowJs: Boolean(options.allowJs) || reader.options.allowJs,
    customConditions: [
      ...(options.customConditions ?? []),
      ...(reader.options.customConditions ?? []),
      ...(isForNode ? ['node'] : []),
    ],
  };
}
