import { withPlugin } from './config-edit.js';
import type { Folder } from './folder.js';

const CONFIG = /^(vite|rollup|rolldown|webpack|rspack)\.config\.[cm]?[jt]s$/;

const HOSTS = ['vite', 'esbuild', 'rolldown', 'rollup', 'rspack', 'webpack'];

function byHand(host: string, place: string): string {
  return `Add to ${place}:\n\n  import toolwright from 'toolwright/${host}';\n\n  plugins: [toolwright()],\n`;
}

export function addPlugin(folder: Folder, name: string, host: string): string {
  const path = folder.path(name);
  if (folder.text(name).includes(`toolwright/${host}`)) return `${path} already has the plugin.`;
  const isAdded = folder.edit(name, (text) => withPlugin(path, text, `toolwright/${host}`));
  return isAdded ? `Added the plugin to ${path}.` : byHand(host, path);
}

export function forBundlerConfigs(folder: Folder): string | undefined {
  const told = folder.files(CONFIG).map((name) => addPlugin(folder, name, CONFIG.exec(name)![1]!));
  return told.join('\n') || undefined;
}

/** Advice for a bundler that has no config file, and so is called from a script. */
export function forBundler(folder: Folder): string | undefined {
  const host = HOSTS.find((name) => folder.dependsOn(name) || folder.dependsOn(`@${name}/core`));
  return host && byHand(host, `the options of your ${host} build`);
}

export function forTsPatch(folder: Folder): string | undefined {
  if (!folder.dependsOn('ts-patch')) return undefined;
  return folder.text('tsconfig.json').includes('toolwright/transformer')
    ? `${folder.path('tsconfig.json')} already has the plugin.`
    : `Add to compilerOptions in tsconfig.json:\n\n  "plugins": [{ "transform": "toolwright/transformer" }]\n`;
}
