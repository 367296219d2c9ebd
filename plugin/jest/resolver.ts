// Makes an import mean to Jest what it means to TypeScript: `./x.js` finds `x.ts`, and a tsconfig's `paths` hold.

import { resolve } from 'node:path';
import { isInstalled } from '../../transformer/index.js';
import { aliasedSource, sourceAt } from '../sources.js';
import { buildFor } from './project.js';

interface Options {
  readonly basedir: string;
  readonly rootDir?: string;
  readonly defaultResolver: (specifier: string, options: Options) => string;
}

export function sync(specifier: string, options: Options): string {
  return options.defaultResolver(sourceMeant(specifier, options) ?? specifier, options);
}

function sourceMeant(specifier: string, { basedir, rootDir }: Options): string | undefined {
  if (rootDir === undefined || isInstalled(`${basedir}/`)) return undefined;
  // Without an extension, Jest's own `moduleFileExtensions` decide.
  if (specifier.startsWith('.'))
    return /\.[cm]?jsx?$/.test(specifier) ? sourceAt(resolve(basedir, specifier)) : undefined;
  return aliasedSource(specifier, buildFor(basedir, rootDir).settingsFor(basedir));
}
