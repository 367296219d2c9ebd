import { addPlugin } from './bundlers.js';
import { withPreset } from './config-edit.js';
import type { Folder } from './folder.js';

const VITEST = `Vitest needs the plugin too. Save this as vitest.config.mts:

  import toolwright from 'toolwright/vite';

  export default { plugins: [toolwright()] };
`;

export function forVitest(folder: Folder): string | undefined {
  const configs = folder.files(/^vitest\.config\.(?:\w+\.)?[cm]?[jt]s$/);
  if (configs.length > 0) return configs.map((name) => addPlugin(folder, name, 'vite')).join('\n');
  return folder.dependsOn('vitest') && folder.files(/^vite\.config\./).length === 0 ? VITEST : undefined;
}

interface JestConfig {
  readonly preset?: string;
  readonly transform?: object;
}

export function forJest(folder: Folder): string | undefined {
  const [file] = folder.files(/^jest\.config\.(?:[cm]?[jt]s|json)$/);
  if (!file && !folder.dependsOn('jest')) return undefined;
  const name = file ?? 'package.json';
  const path = folder.path(name);
  const text = folder.text(name);
  if (/preset['"]?\s*:\s*['"]toolwright['"]/.test(text)) return `${path} already has the preset.`;
  // next/jest brings a transform of its own.
  const isAdded = name.endsWith('.json')
    ? addToJson(folder, name)
    : !text.includes('next/jest') && folder.edit(name, (before) => withPreset(path, before));
  return isAdded
    ? `Added the Jest preset to ${path}.`
    : `In Jest's config in ${path}, put this in place of any preset or transform for TypeScript:\n\n  preset: 'toolwright',\n`;
}

function addToJson(folder: Folder, name: string): boolean {
  const whole = folder.json<JestConfig & { jest?: JestConfig }>(name);
  const isInPackage = name === 'package.json';
  const config = (isInPackage ? whole.jest : whole) ?? {};
  if (config.preset ?? config.transform) return false;
  const edited = { preset: 'toolwright', ...config };
  return folder.editJson(name, isInPackage ? { ...whole, jest: edited } : edited);
}
