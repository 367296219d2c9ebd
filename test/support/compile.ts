import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { createProject } from './project.js';

/**
 * Builds `main.ts` with the real esbuild plugin and imports it. `source` is that file's text, or several
 * files by name. The module shares its copy of the runtime with the test.
 */
export async function compile(source: string | Record<string, string>, packages: string[] = []) {
  const root = createProject(typeof source === 'string' ? { 'main.ts': source } : source, packages);
  const outfile = join(root, 'dist/main.js');
  await build({
    absWorkingDir: root,
    entryPoints: ['main.ts'],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    packages: 'external',
    logLevel: 'silent',
    plugins: [toolwright()],
  });
  const manifest = JSON.parse(readFileSync(join(root, 'dist/toolwright.manifest.json'), 'utf8'));
  return {
    root,
    outfile,
    manifest,
    module: await import(pathToFileURL(outfile).href),
    /** The manifest entry of that name. */
    tool: (name: string) => manifest.tools.find((tool) => tool.name === name),
  };
}
