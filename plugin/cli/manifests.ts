import { readFileSync } from 'node:fs';
import type { Manifest, ManifestTool } from '../../runtime/manifest.js';
import { decode } from '../../transformer/project/text.js';
import { UsageError } from './command.js';

export function readManifest(path: string): Manifest {
  let manifest: Partial<Manifest> | null;
  try {
    manifest = JSON.parse(decode(readFileSync(path))) as Partial<Manifest> | null;
  } catch (error) {
    throw new UsageError(`Cannot read ${path} as JSON: ${(error as Error).message}`);
  }
  if (typeof manifest?.version === 'number' && manifest.version > 1) {
    throw new UsageError(
      `${path} is a manifest of version ${manifest.version}, which needs a newer Toolwright.`,
    );
  }
  if (manifest?.version !== 1 || !Array.isArray(manifest.tools) || !manifest.tools.every(isTool)) {
    throw new UsageError(`${path} is not a Toolwright manifest.`);
  }
  return manifest as Manifest;
}

function isTool(tool: Partial<ManifestTool> | null): boolean {
  return (
    typeof tool?.id === 'string' &&
    typeof tool.name === 'string' &&
    typeof tool.inputSchema === 'object' &&
    Array.isArray(tool.permissions) &&
    Array.isArray(tool.dependencies)
  );
}

/** The manifest in that file, or else the project's. Gives nothing if the project has errors. */
export async function manifestFrom(
  file: string | undefined,
  project: string | undefined,
): Promise<Manifest | undefined> {
  if (file !== undefined && project !== undefined) throw new UsageError('Give a manifest or -p, not both.');
  return file === undefined
    ? (await import('./project.js')).compileProject({ project })?.manifest
    : readManifest(file);
}

/** Names the tool at the other end of an edge, which may be in another package. */
export function namerFor({ tools }: Manifest): (id: string) => string {
  const names = new Map(tools.map(({ id, name }) => [id, name]));
  return (id) => names.get(id) ?? id.slice(id.indexOf('#') + 1);
}
