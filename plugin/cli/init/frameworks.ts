// The frameworks that own their build. Each function sets one up, and gives what to tell the user.

import { replaceExport, wrapExport } from './config-edit.js';
import type { Folder } from './folder.js';

const NEXT_BY_HAND = `
  import { withToolwright } from 'toolwright/next';

  export default withToolwright(config);
`;

const NEW_NEXT_CONFIG = 'const nextConfig = {};\n\nexport default nextConfig;\n';

/** What a config exports so that it loads where toolwright is not installed. */
function prunable(config: string, isTyped: boolean): string {
  return `async function withTools(phase${isTyped ? ': string' : ''}) {
  // \`next start\` reads this file too, where toolwright may not be installed.
  if (phase === 'phase-production-server') return ${config};
  const { withToolwright } = await import('toolwright/next');
  return withToolwright(${config});
}`;
}

export function forNext(folder: Folder): string | undefined {
  const [found] = folder.files(/^next\.config\.[cm]?[jt]s$/);
  if (!found && !folder.dependsOn('next')) return undefined;
  const name = found ?? 'next.config.mjs';
  const path = folder.path(name);

  // An app that imports from toolwright-runtime is deployed without toolwright.
  const isPruned = folder.dependsOn('toolwright-runtime');
  const exported = (config: string): string => prunable(config, name.endsWith('ts'));
  const byHand = `name the config object nextConfig, and export this in its place:\n\nexport default ${exported('nextConfig')}\n`;
  if (folder.text(name).includes('toolwright/next'))
    return isPruned && !/phase.production.server/i.test(folder.text(name))
      ? `${path} imports toolwright, so \`next start\` fails once that is pruned. Remove the import, ${byHand}`
      : `${path} already has the plugin.`;

  const isAdded = folder.edit(name, (saved) => {
    const text = found ? saved : NEW_NEXT_CONFIG;
    return isPruned
      ? replaceExport(path, text, exported)
      : wrapExport(path, text, 'withToolwright', 'toolwright/next');
  });
  if (isAdded) return found ? `Added the plugin to ${path}.` : `Wrote ${path}, with the plugin.`;
  return isPruned ? `In ${path}, ${byHand}` : `Wrap what ${path} exports:\n${NEXT_BY_HAND}`;
}

interface NestProject {
  compilerOptions?: {
    builder?: string | { type?: string };
    webpack?: boolean;
    plugins?: (string | { name?: string })[];
  };
  projects?: Record<string, NestProject>;
}

const NEST_PLUGIN = 'toolwright/nest';

function nestWithSwc(tsconfig: string): string {
  return `Nest's swc builder runs no plugins, so its output would fail at boot. Use these scripts in package.json:

  "build": "toolwright build -p ${tsconfig}",
  "start": "npm run build && node dist/main",
  "start:dev": "npm run build -- --watch"

with \`node --watch dist/main\` beside the last. Or remove the swc builder and run this again, to keep \`nest build\`.
`;
}

function nestWithBundler(host: string): string {
  return `Nest builds this project with ${host}. Add the plugin in ${host}.config.cjs, and name that file as the builder's configPath:

  const toolwright = require('toolwright/${host}').default;

  module.exports = (options) => ({ ...options, plugins: [toolwright(), ...options.plugins] });
`;
}

export function forNest(folder: Folder): string | undefined {
  const [found] = folder.files(/^\.?nest-cli\.json$/);
  if (!found && !folder.dependsOn('@nestjs/cli')) return undefined;
  const name = found ?? 'nest-cli.json';
  const path = folder.path(name);
  const config = folder.json<NestProject>(name);
  const options = (config.compilerOptions ??= {});
  const builder =
    /\bnest\b.* (?:-b |--builder[ =]|--(?=webpack\b))(\w+)/.exec(folder.scripts)?.[1] ??
    (typeof options.builder === 'object' ? options.builder.type : options.builder) ??
    (options.webpack ? 'webpack' : 'tsc');
  if (builder === 'swc')
    return nestWithSwc(folder.text('tsconfig.build.json') ? 'tsconfig.build.json' : 'tsconfig.json');
  if (builder !== 'tsc') return nestWithBundler(builder);

  // A project's own list replaces the common one.
  const own = Object.values(config.projects ?? {}).map(({ compilerOptions }) => compilerOptions?.plugins);
  const lacking = [(options.plugins ??= []), ...own].filter((list) =>
    list?.every((plugin) => (typeof plugin === 'string' ? plugin : plugin.name) !== NEST_PLUGIN),
  );
  if (lacking.length === 0) return `${path} already has the plugin.`;
  for (const list of lacking) list!.unshift(NEST_PLUGIN);
  return folder.editJson(name, config)
    ? `Added the plugin to ${path}.`
    : `Add to compilerOptions in ${path}:\n\n  "plugins": ["${NEST_PLUGIN}"]\n`;
}
