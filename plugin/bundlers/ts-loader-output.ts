// A webpack loader. ts-loader type-checks whatever it is given, and writes declarations from it, so it gets the file as
// it was written. This runs after it, and puts the module with its tools compiled in place of its output.

import { readFileSync } from 'node:fs';
import type { LoaderContext } from 'webpack';
import { asJavaScript } from '../strip-types.js';
import type { ToolBuild } from '../tool-build.js';

type Context = LoaderContext<{ readonly build: () => ToolBuild }>;

export function isTypeChecked({ loaders }: Pick<Context, 'loaders'>): boolean {
  return loaders.some(
    ({ path, options }) =>
      /[\\/]ts-loader[\\/]/.test(path) &&
      !(options as { transpileOnly?: boolean } | undefined)?.transpileOnly,
  );
}

export default function loader(this: Context, source: string, map: Parameters<Context['callback']>[2]): void {
  if (!isTypeChecked(this)) return this.callback(null, source, map);
  const build = this.getOptions().build();
  const path = this.resourcePath;
  const result = build.transform(path, readFileSync(path, 'utf8'));
  if (result) this.cacheable(false);
  if (result?.kind !== 'edited') return this.callback(null, source, map);
  const done = this.async();
  asJavaScript(path, result, build.settingsFor(path)).then(
    (output) => done(null, output.code, JSON.parse(output.map) as typeof map),
    done,
  );
}
