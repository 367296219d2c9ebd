// What goes into the compiler and what comes out. All of it is plain data, so that it can be stored.

import type { ToolData } from '../runtime/compiled.js';
import type { Manifest } from '../runtime/manifest.js';
import type { Target as Provider } from '../runtime/schema/dialects/index.js';
import type { Diagnostic } from './diagnostics/diagnostic.js';
import type { Edit } from './emit/edits.js';
import type { EmitSettings } from './project/emit-settings.js';
import type { Source } from './source.js';

/** All that decides a compilation, besides the files. */
export interface Project {
  /** The folder of the tsconfig, or else where the search for one began. */
  readonly root: string;
  readonly tsconfig: string | undefined;
  readonly targets: readonly Provider[];
  readonly syntaxFastPath: boolean;
  readonly readsBodies: Bodies;
}

/**
 * Whose bodies are read for their effects, from the most to the fewest. A tool that is not read has the effect `unknown`.
 * - `all`: every tool's, as a manifest lists their effects.
 * - `checked`: those that can cause a diagnostic.
 * - `risky`: the same, but for those that can cause only `fetched_text`. It is for development.
 */
export const BODIES = ['all', 'checked', 'risky'] as const;

export type Bodies = (typeof BODIES)[number];

/** The files that a host has brought, each with its text if that is not what is on disk. */
export type AddedFiles = ReadonlyMap<string, string | undefined>;

export interface CompiledModule {
  readonly source: Source;
  /** The outer before the inner. */
  readonly edits: readonly Edit[];
}

export type ExactTypes = Pick<ToolData, 'input' | 'output' | 'optionalOutput'> & {
  /** It has a `toModelOutput`. */
  readonly shapesOutput: boolean;
};

export interface Assembly {
  readonly diagnostics: readonly Diagnostic[];
  readonly manifest: Manifest;
  readonly manifestText: string;
  /** By `id`, what the types of a tool say and its entry does not, such as that a string is a `Date`. */
  readonly exact: ReadonlyMap<string, ExactTypes>;
  readonly modules: ReadonlyMap<string, CompiledModule>;
}

export interface Compilation extends Assembly {
  /** If so, neither the manifest nor the edits may be used. */
  readonly hasErrors: boolean;
  /** The sources, configs and manifests that were consulted. */
  readonly files: readonly string[];
  /** The files that may declare tools, whether or not they do. */
  readonly scanned: ReadonlyMap<string, Source>;
  /** The other names under which the project exports markers. */
  readonly aliases: readonly string[];
  /** The named tsconfig first, then those it refers to. */
  readonly configs: readonly { readonly files: ReadonlySet<string>; readonly settings: EmitSettings }[];
}
