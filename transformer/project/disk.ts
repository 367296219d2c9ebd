import { hash } from 'node:crypto';
import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';

type Kind = 'file' | 'folder' | 'missing';

interface Content {
  /** Absent for a file that could not be read. */
  readonly digest: string | undefined;
  /** While this stays the same, the file need not be read again. */
  readonly stamp: string | undefined;
}

interface Listing {
  readonly scripts: readonly string[];
  readonly folders: readonly string[];
}

/** Every question that a compilation asked of the disk, with its answer. A result is good while they all hold. */
export interface Observations {
  readonly kinds: Map<string, Kind>;
  readonly contents: Map<string, Content>;
  readonly listings: Map<string, Listing>;
  readonly realPaths: Map<string, string | undefined>;
  /** Whether a JavaScript file in a listed folder can be part of the project. */
  allowsJs: boolean;
}

export interface Changes {
  /** The files whose content differs. */
  readonly edited: readonly string[];
  /** Where a file or folder has come or gone, or a link leads elsewhere. */
  readonly moved: readonly string[];
}

/** File systems keep times as coarsely as this, so a younger file can be written again without a new stamp. */
const SETTLED_MS = 2000;

const SCRIPT = /\.[cm]?[jt]sx?$/;
const TYPESCRIPT = /\.[cm]?tsx?$/;

/** The disk as a compilation saw it. Both TypeScript's reads and our own are noted here. */
export class Disk {
  readonly observations: Observations;

  constructor(
    observations: Observations = {
      kinds: new Map(),
      contents: new Map(),
      listings: new Map(),
      realPaths: new Map(),
      allowsJs: false,
    },
  ) {
    this.observations = observations;
  }

  /** A separate record, so that noting a change in the copy does not keep this one from reporting it. */
  copy(): Disk {
    const { kinds, contents, listings, realPaths, allowsJs } = this.observations;
    return new Disk({
      kinds: new Map(kinds),
      contents: new Map(contents),
      listings: new Map(listings),
      realPaths: new Map(realPaths),
      allowsJs,
    });
  }

  kindOf(path: string): Kind {
    const { kinds } = this.observations;
    if (!kinds.has(path)) kinds.set(path, kindOf(path));
    return kinds.get(path)!;
  }

  /** Gives nothing for a file that cannot be read. */
  read(path: string): Buffer | undefined {
    if (this.observations.contents.has(path)) return attempt(() => readFileSync(path));
    const { bytes, content } = contentOf(path);
    this.observations.contents.set(path, content);
    return bytes;
  }

  noteContent(path: string): void {
    if (!this.observations.contents.has(path)) this.read(path);
  }

  noteListing(path: string): void {
    const { listings } = this.observations;
    if (!listings.has(path)) listings.set(path, listingOf(path));
  }

  noteRealPath(path: string): void {
    const { realPaths } = this.observations;
    if (!realPaths.has(path)) realPaths.set(path, realPathOf(path));
  }

  /** What differs from when it was noted. From now on it is noted as it is. */
  takeChanges(): Changes {
    const { kinds, contents, listings, realPaths } = this.observations;
    const edited: string[] = [];
    const moved: string[] = [];
    for (const [path, before] of contents) {
      if (before.stamp !== undefined && before.stamp === stampOf(path)) continue;
      const { content } = contentOf(path);
      contents.set(path, content);
      if (content.digest !== before.digest) edited.push(path);
    }
    const compare = <T>(noted: Map<string, T>, look: (path: string) => T): void => {
      for (const [path, before] of noted) {
        const now = look(path);
        if (now === before) continue;
        noted.set(path, now);
        moved.push(path);
      }
    };
    compare(kinds, kindOf);
    compare(realPaths, realPathOf);
    compare(listings, (path) => this.#relist(path));
    return { edited, moved };
  }

  /**
   * Gives the noted listing itself unless source files were added or removed, so that a build's output counts as no
   * change.
   */
  #relist(path: string): Listing {
    const { listings, allowsJs } = this.observations;
    const [before, now] = [listings.get(path)!, listingOf(path)];
    const isSource = (name: string): boolean => (allowsJs ? SCRIPT : TYPESCRIPT).test(name);
    const known = new Set(before.folders);
    const isSame =
      now.scripts.filter(isSource).join('/') === before.scripts.filter(isSource).join('/') &&
      !now.folders.some((name) => !known.has(name) && holdsAny(`${path}/${name}`, isSource));
    return isSame ? before : now;
  }
}

export function isUnchanged({ edited, moved }: Changes): boolean {
  return edited.length + moved.length === 0;
}

/** TypeScript takes whatever it cannot look at for missing. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function statsOf(path: string): Stats | undefined {
  return attempt(() => statSync(path, { throwIfNoEntry: false }));
}

function kindOf(path: string): Kind {
  const stats = statsOf(path);
  return stats ? (stats.isDirectory() ? 'folder' : 'file') : 'missing';
}

function realPathOf(path: string): string | undefined {
  return attempt(() => realpathSync.native(path));
}

function stampOf(path: string): string | undefined {
  const stats = statsOf(path);
  if (!stats || Date.now() - stats.ctimeMs < SETTLED_MS) return undefined;
  return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

function contentOf(path: string): { bytes: Buffer | undefined; content: Content } {
  // The stamp comes first, so that a write between the two is seen as a change.
  const stamp = stampOf(path);
  const bytes = attempt(() => readFileSync(path));
  return { bytes, content: { stamp, digest: bytes && hash('sha256', bytes, 'base64') } };
}

function listingOf(path: string): Listing {
  const scripts: string[] = [];
  const folders: string[] = [];
  for (const entry of attempt(() => readdirSync(path, { withFileTypes: true })) ?? []) {
    const linked = entry.isSymbolicLink() ? statsOf(`${path}/${entry.name}`) : entry;
    if (linked?.isDirectory()) folders.push(entry.name);
    else if (linked && SCRIPT.test(entry.name)) scripts.push(entry.name);
  }
  return { scripts: scripts.sort(), folders };
}

/** `seen` ends the search where links form a loop. */
function holdsAny(path: string, isSource: (name: string) => boolean, seen = new Set<unknown>()): boolean {
  const real = realPathOf(path);
  if (seen.has(real)) return false;
  seen.add(real);
  const { scripts, folders } = listingOf(path);
  return scripts.some(isSource) || folders.some((name) => holdsAny(`${path}/${name}`, isSource, seen));
}
