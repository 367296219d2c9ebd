import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { holdsAny, type Listing, listingOf, lookupsIn, SCRIPT, TYPESCRIPT } from './folders.js';
import { attempt, statsOf } from './stats.js';

interface Content {
  /** Absent for a file that could not be read. */
  readonly digest: string | undefined;
  /** While this stays the same, the file need not be read again. */
  readonly stamp: string | undefined;
}

/** Every question that a compilation asked of the disk, with its answer. A result is good while they all hold. */
export interface Observations {
  readonly presences: Map<string, boolean>;
  readonly contents: Map<string, Content>;
  /** The folders that a tsconfig includes. */
  readonly listings: Map<string, Listing>;
  /** The folders in which an import was looked for. */
  readonly lookups: Map<string, string | undefined>;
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

/** The disk as a compilation saw it. Both TypeScript's reads and our own are noted here. */
export class Disk {
  readonly observations: Observations;
  /** What was read only to be noted, until it is asked for. */
  readonly #unclaimed = new Map<string, Buffer>();

  constructor(
    observations: Observations = {
      presences: new Map(),
      contents: new Map(),
      listings: new Map(),
      lookups: new Map(),
      allowsJs: false,
    },
  ) {
    this.observations = observations;
  }

  /** A separate record, so that noting a change in the copy does not keep this one from reporting it. */
  copy(): Disk {
    const { presences, contents, listings, lookups, allowsJs } = this.observations;
    return new Disk({
      presences: new Map(presences),
      contents: new Map(contents),
      listings: new Map(listings),
      lookups: new Map(lookups),
      allowsJs,
    });
  }

  exists(path: string): boolean {
    const { presences } = this.observations;
    if (!presences.has(path)) presences.set(path, exists(path));
    return presences.get(path)!;
  }

  /** Gives nothing for a file that cannot be read. */
  read(path: string): Buffer | undefined {
    this.noteContent(path);
    const bytes = this.#unclaimed.get(path);
    this.#unclaimed.delete(path);
    return bytes ?? attempt(() => readFileSync(path));
  }

  /** Gives the bytes, unless the file was noted before. */
  noteContent(path: string): Buffer | undefined {
    if (this.observations.contents.has(path)) return undefined;
    const { bytes, content } = contentOf(path);
    this.observations.contents.set(path, content);
    if (bytes) this.#unclaimed.set(path, bytes);
    return bytes;
  }

  noteListing(path: string): void {
    const { listings } = this.observations;
    if (!listings.has(path)) listings.set(path, listingOf(path));
  }

  /** Says whether the folder exists. */
  noteLookups(path: string): boolean {
    const { lookups } = this.observations;
    if (!lookups.has(path)) lookups.set(path, lookupsIn(path));
    return lookups.get(path) !== undefined;
  }

  /** What differs from when it was noted. From now on it is noted as it is. */
  takeChanges(): Changes {
    const { presences, contents, listings, lookups } = this.observations;
    this.#unclaimed.clear();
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
    compare(presences, exists);
    compare(lookups, lookupsIn);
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

function exists(path: string): boolean {
  return statsOf(path) !== undefined;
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
