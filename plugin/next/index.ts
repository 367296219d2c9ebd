import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { ToolwrightOptions } from '../options.js';

/** The options of `withToolwright`. Next.js serves its output to the public, so no manifest is written. */
export type NextOptions = Omit<ToolwrightOptions, 'manifest'>;

interface WebpackConfig {
  readonly module: { readonly rules: unknown[] };
}

/** The parts of Next's config that are read here. */
interface NextConfig {
  readonly typescript?: { readonly tsconfigPath?: string };
  readonly turbopack?: { readonly rules?: Readonly<Record<string, unknown>> };
  readonly webpack?: ((config: WebpackConfig, context: unknown) => WebpackConfig) | null;
}

const LOADER = fileURLToPath(new URL('../loader/index.js', import.meta.url));

const SCRIPTS = '*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}';

/** Makes Next.js compile tools, with Turbopack and with webpack. `config` is what next.config would export without it. */
export function withToolwright<Config extends object>(
  config: Config = {} as Config,
  options: NextOptions = {},
): Config {
  // Turbopack's cache outlives a run, and cannot be told all that a schema depends on, such as a file that is yet to be
  // written. The loader reads this, and so is asked again in each run. Its own cache makes that quick.
  process.env.TOOLWRIGHT_RUN ??= randomUUID();
  const extend = (given: unknown): unknown => {
    if (typeof given === 'function') return (...args: unknown[]) => extend(given(...args));
    return given instanceof Promise ? given.then(extend) : withLoader(given as NextConfig, options);
  };
  return extend(config) as Config;
}

function withLoader(
  config: NextConfig,
  { tsconfig = config.typescript?.tsconfigPath, targets }: NextOptions,
): NextConfig {
  // Turbopack takes only options that are JSON.
  const use = { loader: LOADER, options: { ...(tsconfig && { tsconfig }), ...(targets && { targets }) } };
  const { [SCRIPTS]: theirs = [], ...rules } = config.turbopack?.rules ?? {};
  const ours = { condition: { not: 'foreign' }, loaders: [use] };
  return {
    ...config,
    // The first rule runs first, and ours must see the types.
    turbopack: { ...config.turbopack, rules: { [SCRIPTS]: [ours, theirs].flat(), ...rules } },
    webpack(given, context) {
      const result = config.webpack?.(given, context) ?? given;
      result.module.rules.push({
        test: /\.[cm]?[jt]sx?$/,
        exclude: /[\\/]node_modules[\\/]/,
        enforce: 'pre',
        use,
      });
      return result;
    },
  };
}
