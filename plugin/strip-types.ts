import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { transform, type TransformOptions } from 'esbuild';
import type { EmitSettings } from '../transformer/index.js';
import type { Input } from './transpile.js';

export function loaderFor(path: string): 'js' | 'jsx' | 'ts' | 'tsx' {
  return `${/tsx?$/.test(path) ? 'ts' : 'js'}${path.endsWith('x') ? 'x' : ''}`;
}

interface Edited {
  readonly code: string;
  readonly map: object;
}

/** The code with its source map in it, which is how esbuild takes one. It reads the sources of a map as URLs. */
export function withInlineMap(path: string, { code, map }: Edited): string {
  const json = JSON.stringify({ ...map, sources: [pathToFileURL(path).href] });
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(json).toString('base64')}`;
}

/** The options with which esbuild gives JavaScript that this version of Node runs. */
export function strippingOptions(path: string, { syntax }: EmitSettings): TransformOptions {
  return {
    loader: loaderFor(path),
    sourcefile: path,
    target: `node${process.versions.node}`,
    tsconfigRaw: { compilerOptions: syntax },
  };
}

/** An edited module as tsc would emit it, for a host whose own TypeScript plugin cannot be given the edits. */
export async function asJavaScript(
  path: string,
  edited: NonNullable<Input['edited']>,
  settings: EmitSettings,
): Promise<{ code: string; map: string }> {
  // esbuild writes no metadata, without which an injected service would be `undefined`.
  if (settings.emitDecoratorMetadata) {
    const { transpile } = await import('./transpile.js');
    const output = transpile({ path, text: readFileSync(path, 'utf8'), edited, settings, isModule: true });
    const code = output.code
      .replace(/\/\/# sourceMappingURL=.*$/, '')
      // Rollup warns of the `this` with which TypeScript's helpers begin.
      .replace(/^(var __\w+ = )\(this && this\.__\w+\) \|\| /gm, '$1');
    return { code, map: JSON.stringify(output.map) };
  }
  const { code, map } = await transform(withInlineMap(path, edited), {
    ...strippingOptions(path, settings),
    target: settings.target,
    sourcemap: 'external',
  });
  return { code, map: JSON.stringify({ ...(JSON.parse(map) as object), sources: [path] }) };
}
