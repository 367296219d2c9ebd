// Node runs these module hooks on a thread of their own.

import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { Loader, type LoaderSettings } from './loader.js';

export type HookSettings = LoaderSettings;

const loader = new Loader();

export const initialize: InitializeHook<HookSettings> = (settings) => loader.configure(settings);

export const resolve: ResolveHook = (specifier, context, next) => loader.resolve(specifier, context, next);

export const load: LoadHook = (url, context, next) => loader.load(url, context, next);
