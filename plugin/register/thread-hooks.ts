// The hooks for a Node without a sound `module.registerHooks`, which runs them on a thread of their own.

import nodeModule, { type InitializeHook, type LoadHook, type ResolveHook } from 'node:module';
import type { MessagePort } from 'node:worker_threads';
import { Loader, type LoaderSettings } from './loader.js';

const LOADED_LAZILY = ['../../transformer/pipeline.js', './transpile.js'];

let loader: Loader;

export const initialize: InitializeHook<{ settings: LoaderSettings; watcher?: MessagePort }> = async ({
  settings,
  watcher,
}) => {
  loader = new Loader(settings, watcher?.postMessage.bind(watcher));
  // A Node that has `registerHooks` cannot `require` an ES module on this thread unless it has been imported.
  if ('registerHooks' in nodeModule) await Promise.all(LOADED_LAZILY.map((name) => import(name)));
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  let resolved;
  try {
    resolved = await next(loader.meantBy(specifier, context), context);
  } catch (error) {
    resolved = await next(loader.sourceOfMissing(error), context);
  }
  return loader.adopt(resolved, context);
};

export const load: LoadHook = (url, context, next) => loader.load(url) ?? next(url, context);
