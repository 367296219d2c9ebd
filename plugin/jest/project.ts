import { dirname, resolve, sep } from 'node:path';
import { findUp } from '../../transformer/index.js';
import type { ToolwrightOptions } from '../options.js';
import { sharedBuild } from '../single-files.js';
import type { ToolBuild } from '../tool-build.js';

/** The project for the files of a folder: that of the nearest tsconfig, or for a folder outside Jest's root, the root's. */
export function buildFor(folder: string, rootDir: string, { targets }: ToolwrightOptions = {}): ToolBuild {
  const named = process.env.TOOLWRIGHT_TSCONFIG;
  const start = folder.startsWith(rootDir + sep) ? folder : rootDir;
  const tsconfig = named ? resolve(named) : findUp(start, 'tsconfig.json');
  return sharedBuild(tsconfig && !named ? dirname(tsconfig) : rootDir, { tsconfig, targets }, true);
}
