import { listAt, type PluginList, withPlugin } from './config-edit.js';
import type { Folder } from './folder.js';

const BUNDLERS = ['vite', 'esbuild', 'rolldown', 'rollup', 'rspack', 'webpack'];

const list = (host: string, at = 'plugins', name = 'toolwright'): PluginList => ({ at, host, name });

/** The tools that drive a bundler of their own, and where each takes that bundler's plugins. SvelteKit has a Vite config. */
const DRIVERS: Readonly<Record<string, readonly PluginList[]>> = {
  tsup: [list('esbuild', 'esbuildPlugins')],
  tsdown: [list('rolldown')],
  astro: [list('vite', 'vite.plugins')],
  // Vite builds the pages, and Nitro the `server` folder.
  nuxt: [list('vite', 'vite.plugins'), list('rollup', 'nitro.rollupConfig.plugins', 'toolwrightForNitro')],
};

const CONFIG = new RegExp(
  `^(${[...BUNDLERS.filter((name) => name !== 'esbuild'), ...Object.keys(DRIVERS)].join('|')})\\.config\\.[cm]?[jt]s$`,
);

const listsOf = (tool: string): readonly PluginList[] => DRIVERS[tool] ?? [list(tool)];

function byHand(lists: readonly PluginList[], place: string): string {
  const imports = lists.map(({ host, name }) => `  import ${name} from 'toolwright/${host}';\n`);
  const properties = lists.map(({ at, name }) => `  ${listAt(at.split('.'), `${name}()`)},\n`);
  return `Add to ${place}:\n\n${imports.join('')}\n${properties.join('')}`;
}

export function addPlugin(folder: Folder, name: string, tool: string): string {
  const path = folder.path(name);
  const lacking = listsOf(tool).filter(({ host }) => !folder.text(name).includes(`toolwright/${host}`));
  if (lacking.length === 0) return `${path} already has the plugin.`;
  const left = lacking.filter((one) => !folder.edit(name, (text) => withPlugin(path, text, one)));
  return left.length === 0 ? `Added the plugin to ${path}.` : byHand(left, path);
}

/** Every config gets the plugin, since a package may build with one tool and test with another. */
export function forBundlerConfigs(folder: Folder): string | undefined {
  const configs = folder.files(CONFIG).map((name) => ({ name, tool: CONFIG.exec(name)![1]! }));
  const unconfigured = Object.keys(DRIVERS).filter(
    (tool) => folder.runs(tool) && !configs.some((config) => config.tool === tool),
  );
  const told = [
    ...configs.map(({ name, tool }) => addPlugin(folder, name, tool)),
    ...unconfigured.map((tool) =>
      byHand(listsOf(tool), `what a new ${folder.path(`${tool}.config.ts`)} exports by default`),
    ),
  ];
  return told.join('\n') || undefined;
}

/** Advice for a bundler that has no config file, and so is called from a script. */
export function forBundler(folder: Folder): string | undefined {
  const host = BUNDLERS.find((name) => folder.dependsOn(name) || folder.dependsOn(`@${name}/core`));
  return host && byHand(listsOf(host), `the options of your ${host} build`);
}

export function forTsPatch(folder: Folder): string | undefined {
  if (!folder.dependsOn('ts-patch')) return undefined;
  return folder.text('tsconfig.json').includes('toolwright/transformer')
    ? `${folder.path('tsconfig.json')} already has the plugin.`
    : `Add to compilerOptions in tsconfig.json:\n\n  "plugins": [{ "transform": "toolwright/transformer" }]\n`;
}
