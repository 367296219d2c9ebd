import { transform, type TransformOptions, type TransformResult } from 'esbuild';
import type { EmitSettings } from '../transformer/index.js';

export const TYPESCRIPT_FILE = /\.(?:[cm]?ts|tsx)$/;

export function loaderFor(path: string): 'js' | 'jsx' | 'ts' | 'tsx' {
  return `${/tsx?$/.test(path) ? 'ts' : 'js'}${path.endsWith('x') ? 'x' : ''}`;
}

/** The code with its source map in it, which is how esbuild takes one. */
export function withInlineMap({ code, map }: { code: string; map: { toUrl(): string } }): string {
  return `${code}\n//# sourceMappingURL=${map.toUrl()}`;
}

/** JavaScript that this version of Node runs. */
export function stripTypes(
  path: string,
  code: string,
  { syntax }: EmitSettings,
  options: TransformOptions,
): Promise<TransformResult> {
  return transform(code, {
    loader: loaderFor(path),
    sourcefile: path,
    target: `node${process.versions.node}`,
    tsconfigRaw: { compilerOptions: syntax },
    ...options,
  });
}

/** An edited module as tsc would emit it, for a host whose own TypeScript plugin cannot be given the edits. */
export function asJavaScript(
  path: string,
  edited: Parameters<typeof withInlineMap>[0],
  settings: EmitSettings,
): Promise<TransformResult> {
  return stripTypes(path, withInlineMap(edited), settings, {
    target: settings.target,
    sourcemap: 'external',
  });
}
