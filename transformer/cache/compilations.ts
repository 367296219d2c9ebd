import type { Manifest } from '../../runtime/manifest.js';
import { type AddedFiles, BODIES, type Compilation, type Project } from '../compilation.js';
import { Disk, isUnchanged, type Observations } from '../project/disk.js';
import type { Store } from './store.js';

export interface Compiled {
  readonly compilation: Compilation;
  /** All that it was made from. */
  readonly disk: Disk;
}

interface Entry {
  /** Few hosts need the manifest as data, and it is quicker to parse than to store twice. */
  readonly compilation: Omit<Compilation, 'manifest'> & { readonly manifest: undefined };
  readonly observations: Observations;
}

/** A rebuild is stored once the edits have paused for this long, so that it does not wait for the write. */
const PAUSE_MS = 500;

/** The compilations of one project on disk: one for each set of files that a host has added. */
export class CompilationCache {
  readonly #store: Store;
  readonly #project: Project;
  readonly #written = new Set<string>();
  #pending: { readonly timer: NodeJS.Timeout; readonly write: () => void } | undefined;

  constructor(project: Project, store: Store) {
    this.#store = store;
    this.#project = project;
  }

  /** Gives nothing unless the disk still answers every question as it did. */
  find(added: AddedFiles): Compiled | undefined {
    const project = this.#project;
    // A compilation that read more bodies also serves a host that needs fewer.
    for (const readsBodies of BODIES.slice(0, BODIES.indexOf(project.readsBodies) + 1)) {
      const found = this.#find({ ...project, readsBodies }, added);
      if (found) return found;
    }
    return undefined;
  }

  #find(project: Project, added: AddedFiles): Compiled | undefined {
    const entry = this.#store.read(this.#nameOf(project, added), this.#keyOf(added)) as Entry | undefined;
    if (!entry) return undefined;
    const disk = new Disk(entry.observations);
    if (!isUnchanged(disk.takeChanges())) return undefined;
    let manifest: Manifest | undefined;
    const compilation: Compilation = {
      ...entry.compilation,
      get manifest() {
        return (manifest ??= JSON.parse(entry.compilation.manifestText) as Manifest);
      },
    };
    return { compilation, disk };
  }

  keep(added: AddedFiles, { compilation, disk }: Compiled): void {
    const [name, key] = [this.#nameOf(this.#project, added), this.#keyOf(added)];
    const write = (): void => {
      const entry: Entry = {
        compilation: { ...compilation, manifest: undefined },
        observations: disk.observations,
      };
      // A file that was saved during the compilation may have been read in either state.
      if (isUnchanged(disk.copy().takeChanges())) this.#store.write(name, key, entry);
    };
    this.abandon();
    if (this.#written.has(name))
      this.#pending = { write, timer: setTimeout(() => this.flush(), PAUSE_MS).unref() };
    else write();
    this.#written.add(name);
  }

  /** Writes the compilation that is waiting. */
  flush(): void {
    this.#pending?.write();
    this.abandon();
  }

  /** Drops the compilation that is waiting, as its observations are about to be those of another. */
  abandon(): void {
    clearTimeout(this.#pending?.timer);
    this.#pending = undefined;
  }

  /** Text that is not on disk has an entry of its own, which each new version of it replaces. */
  #nameOf(project: Project, added: AddedFiles): string {
    const paths = [...added.keys()].sort().map((path) => [path, added.get(path) === undefined]);
    return JSON.stringify([project, paths]);
  }

  #keyOf(added: AddedFiles): string {
    return JSON.stringify([...added.keys()].sort().map((path) => added.get(path)));
  }
}
