import { resolve, sep } from 'node:path';
import type { ViteDevServer } from 'vite';
import { formatDiagnostic, isError, replaceFile } from '../../transformer/index.js';
import { manifestPath } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import type { ToolBuild } from '../tool-build.js';

/** Keeps the modules of a dev server, which is also what Vitest runs on, in step with the types they were compiled from. */
export class ServerSync {
  readonly #server: ViteDevServer;
  readonly #build: ToolBuild;
  readonly #manifest: string | undefined;
  readonly #watched = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #written: string | undefined;

  constructor(server: ViteDevServer, build: ToolBuild, options: ToolwrightOptions) {
    this.#server = server;
    this.#build = build;
    // A server has no output, and must not overwrite the manifest of the last build unasked.
    const { root, build: output } = server.config;
    this.#manifest = options.manifest ? manifestPath(options, resolve(root, output.outDir)) : undefined;
    server.watcher.on('all', (event, path) => {
      if (this.#watched.has(path) || (event === 'add' && /\.[cm]?[jt]sx?$/.test(path))) this.#onChange();
    });
  }

  /** Takes in what is on disk now. */
  refresh(): void {
    const { config, moduleGraph, watcher } = this.#server;
    this.#build.refresh();
    for (const one of this.#build.takeDiagnostics())
      config.logger[isError(one) ? 'error' : 'warn'](`${formatDiagnostic(one, this.#build.directory)}\n`);
    this.publish();
    for (const path of this.#build.takeOutdated()) {
      moduleGraph.onFileChange(path);
      // Vite's module graph leaves out type imports. This event makes it update its clients, and Vitest run the tests
      // again.
      watcher.emit('change', path);
    }
  }

  /** Watches the files that the compiler has come to use, and writes the manifest if it is wanted. */
  publish(): void {
    const news = this.#build.takeWatchFiles();
    for (const path of news) this.#watched.add(path);
    // Vite watches its root already.
    const root = resolve(this.#server.config.root) + sep;
    this.#server.watcher.add(news.filter((path) => !path.startsWith(root)));
    const { hasErrors, manifestText } = this.#build.compilation;
    if (!this.#manifest || hasErrors || manifestText === this.#written) return;
    replaceFile(this.#manifest, manifestText);
    this.#written = manifestText;
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#build.close();
  }

  /** Many files change at once on a checkout, and one look at the disk sees them all. */
  #onChange(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#refreshOrLog());
  }

  #refreshOrLog(): void {
    try {
      this.refresh();
    } catch (error) {
      // Thrown from a timer, it would end the server.
      this.#server.config.logger.error(`toolwright: ${String(error)}`, { error: error as Error });
    }
  }
}
