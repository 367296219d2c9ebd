import { register } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
// Once the hooks are on, each import is a round trip to their thread, so the runtime's modules are loaded first.
import '../../runtime/index.js';
import type { HookSettings } from './hooks.js';

export function installHooks(settings: HookSettings): void {
  process.setSourceMapsEnabled(true);
  register('./hooks.js', import.meta.url, { data: settings });
}

/**
 * Imports a user's module, with its tools compiled if it is TypeScript. Warnings go to standard error.
 * If the tools have errors, it rejects with an error whose `code` is `compile_failed` and whose message lists them.
 */
export function importWithTools(file: string): Promise<Record<string, unknown>> {
  installHooks({ onErrors: 'throw' });
  return import(pathToFileURL(resolve(file)).href) as Promise<Record<string, unknown>>;
}
