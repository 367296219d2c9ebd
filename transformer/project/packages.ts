import { dirname, join, relative, sep } from 'node:path';
import type { Manifest } from '../../runtime/manifest.js';
import type { Files } from './files.js';
import { MANIFEST_FILE } from './folders.js';
import { isInstalled } from './locate.js';

interface Package {
  readonly directory: string;
  readonly name?: string;
  readonly json: Readonly<Record<string, unknown>>;
}

const DEPENDENCIES = ['dependencies', 'peerDependencies', 'devDependencies', 'optionalDependencies'];

/** The packages that files belong to: for the ids of tools, and for the manifests that libraries ship. */
export class Packages {
  readonly #files: Files;
  readonly #root: string;
  readonly #byDirectory = new Map<string, Package>();
  readonly #manifests = new Map<string, Manifest | undefined>();

  /** `root` stands in for the package of a file that has none. */
  constructor(files: Files, root: string) {
    this.#files = files;
    this.#root = root;
  }

  /** A file's name that is the same on every machine. */
  moduleId(path: string): string {
    const { directory, name } = this.#packageAt(dirname(path));
    return (name ? `${name}/` : '') + relative(directory, path).replaceAll(sep, '/');
  }

  /** The manifest beside a library's declaration file or above it, or else beside the library's code. */
  manifestFor(path: string): Manifest | undefined {
    const home = this.#packageAt(dirname(path));
    const folders = [dirname(path)];
    while (folders.at(-1)!.length > home.directory.length) folders.push(dirname(folders.at(-1)!));
    folders.push(...entriesOf(home).map(dirname));
    const file = folders.map((folder) => join(folder, MANIFEST_FILE)).find((one) => this.#files.exists(one));
    if (file && !this.#manifests.has(file)) {
      const manifest = jsonAt(this.#files, file) as Partial<Manifest>;
      this.#manifests.set(
        file,
        manifest.version === 1 && Array.isArray(manifest.tools) ? withBases(manifest as Manifest) : undefined,
      );
    }
    return file ? this.#manifests.get(file) : undefined;
  }

  /** The JavaScript that a declaration file describes, if that may have been compiled with tools. */
  codeFor(path: string): string[] {
    const home = this.#packageAt(dirname(path));
    if (isInstalled(path) && !JSON.stringify(home.json).includes('toolwright')) return [];
    const beside = this.codeBeside(path);
    return beside === undefined ? entriesOf(home).map((file) => this.#files.text(file)) : [beside];
  }

  codeBeside(path: string): string | undefined {
    const beside = path.replace(/\.d\.([cm]?)ts$/, '.$1js');
    return this.#files.exists(beside) ? this.#files.text(beside) : undefined;
  }

  /** Whether the package of this file lists the other, as a dependency of any kind. */
  dependsOn(path: string, name: string): boolean {
    const { json } = this.#packageAt(dirname(path));
    return DEPENDENCIES.some((kind) => name in Object(json[kind]));
  }

  /** Whether this file could import the package, which need not be listed for that. */
  canReach(path: string, name: string): boolean {
    return !!this.#files.nearest(dirname(path), join('node_modules', name, 'package.json'));
  }

  #packageAt(directory: string): Package {
    let found = this.#byDirectory.get(directory);
    if (found) return found;
    const file = this.#files.nearest(directory, 'package.json');
    const json = file ? jsonAt(this.#files, file) : {};
    if (file && typeof json.name === 'string') found = { directory: dirname(file), name: json.name, json };
    // One without a name inside a package or the project, such as dist/package.json, only sets the module type.
    else if (
      file &&
      (file.includes(`${sep}node_modules${sep}`) || dirname(file).startsWith(this.#root + sep))
    ) {
      found = this.#packageAt(dirname(dirname(file)));
    } else found = { directory: file ? dirname(file) : this.#root, json };
    this.#byDirectory.set(directory, found);
    return found;
  }
}

/** A file that does not parse says nothing; the tool that owns it reports why. */
export function jsonAt(files: Files, path: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(files.text(path))) as Record<string, unknown>;
  } catch {
    return {};
  }
}

export function entriesOf({ directory, json }: Package): string[] {
  const named = JSON.stringify([json.main, json.module, json.exports]);
  return (named.match(/(?<=")[^"]+\.(?:[cm]?js|json)(?=")/g) ?? []).map((entry) => join(directory, entry));
}

/** To a subclass or a reference, a base is like a toolset. */
function withBases({ bases, ...manifest }: Manifest): Manifest {
  if (!bases) return manifest;
  return {
    ...manifest,
    tools: [...manifest.tools, ...bases.tools],
    toolsets: [...manifest.toolsets, ...bases.toolsets],
  };
}
