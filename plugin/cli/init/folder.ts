import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../command.js';

interface PackageJson {
  readonly dependencies?: object;
  readonly devDependencies?: object;
  readonly peerDependencies?: object;
  readonly scripts?: object;
  readonly workspaces?: object;
}

/** The project that `init` works on. */
export class Folder {
  readonly #directory: string;
  readonly #package: PackageJson;

  constructor(directory: string) {
    this.#directory = directory;
    this.#package = this.json('package.json');
  }

  /** The text of all its scripts. */
  get scripts(): string {
    return Object.values(this.#package.scripts ?? {}).join('\n');
  }

  get hasWorkspaces(): boolean {
    return this.#package.workspaces !== undefined || /^packages:/m.test(this.text('pnpm-workspace.yaml'));
  }

  dependsOn(name: string): boolean {
    const { dependencies, devDependencies, peerDependencies } = this.#package;
    return name in { ...dependencies, ...devDependencies, ...peerDependencies };
  }

  /** Whether it builds with a tool, which a monorepo may have installed at its root. */
  runs(name: string): boolean {
    return (
      name in { ...this.#package.devDependencies } ||
      new RegExp(`(?:^|\\s)${name}(?:-node)?(?:\\s|$)`).test(this.scripts)
    );
  }

  files(pattern: RegExp): string[] {
    return readdirSync(this.#directory).filter((name) => pattern.test(name));
  }

  path(name: string): string {
    return join(this.#directory, name);
  }

  /** Without any byte order mark. A missing file is empty. */
  text(name: string): string {
    return this.#saved(name).replace(/^\uFEFF/, '');
  }

  json<Shape extends object>(name: string): Shape {
    try {
      return Object(JSON.parse(this.text(name) || '{}')) as Shape;
    } catch (error) {
      throw new UsageError(`${this.path(name)} is not JSON: ${(error as Error).message}`);
    }
  }

  /** Says whether the file was changed. `change` gives nothing where it cannot be sure of the place. */
  edit(name: string, change: (text: string) => string | undefined): boolean {
    const saved = this.#saved(name);
    // Bytes that are not UTF-8 would not survive being written back.
    const edited = saved.includes('\uFFFD') ? undefined : change(this.text(name));
    if (edited !== undefined)
      writeFileSync(this.path(name), (saved.startsWith('\uFEFF') ? '\uFEFF' : '') + edited);
    return edited !== undefined;
  }

  /** Keeps the file's indentation and line ends. */
  editJson(name: string, value: object): boolean {
    return this.edit(name, (text) => {
      const written = `${JSON.stringify(value, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
      return text.includes('\r\n') ? written.replaceAll('\n', '\r\n') : written;
    });
  }

  #saved(name: string): string {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), 'utf8') : '';
  }
}
