import nodeModule, { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import type { LoaderSettings, Request, Resolved } from './loader.js';
import { isWatched, watchAlso } from './watch.js';

const require = createRequire(import.meta.url);

/** `module.registerHooks`, which the types of Node 20 lack. */
type RegisterHooks = (hooks: {
  resolve(
    specifier: string,
    context: Request,
    next: (specifier: string, context: Request) => Resolved,
  ): Resolved;
  load(url: string, context: object, next: (url: string, context: object) => object): object;
}) => void;

/** Before these releases, a load hook cost every imported CommonJS package its `require.cache` and `require.extensions`. */
function hasSoundHooks(): boolean {
  const [major = 0, minor = 0, patch = 0] = process.versions.node.split('.').map(Number);
  const isFrom = (fixedMinor: number, fixedPatch: number): boolean =>
    minor > fixedMinor || (minor === fixedMinor && patch >= fixedPatch);
  return (
    major > 25 ||
    (major === 25 && isFrom(2, 0)) ||
    (major === 24 && isFrom(11, 1)) ||
    (major === 22 && isFrom(22, 3))
  );
}

function installOnThread(settings: LoaderSettings): void {
  const channel = isWatched ? new MessageChannel() : undefined;
  if (channel) {
    const { port1 } = channel;
    port1.on('message', watchAlso).unref();
    // A program may end before the port is heard, as it does after an error in a tool.
    process.on('exit', () => {
      for (let news = receiveMessageOnPort(port1); news; news = receiveMessageOnPort(port1))
        watchAlso(news.message as string[]);
    });
  }
  nodeModule.register('./thread-hooks.js', import.meta.url, {
    data: { settings, watcher: channel?.port2 },
    transferList: channel ? [channel.port2] : [],
  });
}

/** Once the hooks are on, each import passes through them. So the runtime is loaded first, by the quicker `require`. */
function loadRuntime(): void {
  try {
    require('../../runtime/index.js');
  } catch {
    // Node refuses while the program is importing the runtime itself, and that import then loads it.
  }
}

export function installHooks(settings: LoaderSettings): void {
  loadRuntime();
  process.setSourceMapsEnabled(true);
  if (!hasSoundHooks()) return installOnThread(settings);

  const { Loader } = require('./loader.js') as typeof import('./loader.js');
  const loader = new Loader(settings, isWatched ? watchAlso : undefined);
  (nodeModule as unknown as { registerHooks: RegisterHooks }).registerHooks({
    resolve(specifier, context, next) {
      let resolved;
      try {
        resolved = next(loader.meantBy(specifier, context), context);
      } catch (error) {
        resolved = next(loader.sourceOfMissing(error), context);
      }
      return loader.adopt(resolved, context);
    },
    load: (url, context, next) => loader.load(url) ?? next(url, context),
  });
}

/**
 * Imports a user's module, with its tools compiled if it is TypeScript. Warnings go to standard error.
 * If the tools have errors, it rejects with an error whose `code` is `compile_failed` and whose message lists them.
 */
export function importWithTools(file: string, reportTo?: number): Promise<Record<string, unknown>> {
  installHooks({ onErrors: 'throw', reportTo });
  return import(pathToFileURL(resolve(file)).href) as Promise<Record<string, unknown>>;
}
