// The code that enforces edges to other tools, to agents and to people is about a sixth of the runtime, and tree shaking cannot tell whether any
// tool has one. esbuild shows us every file of a bundle, so here that code comes in only with a file that needs it.

import { dirname, join } from 'node:path';
import type { PluginBuild } from 'esbuild';
import { COMPILED } from '../../runtime/compiled.js';
import { isInstalled } from '../../transformer/index.js';
import { TYPESCRIPT_FILE } from '../tool-build.js';

/** Each exports `edges`, which the rest of the runtime can do without. */
const EDGE_FILES = [
  'tool/edges.js',
  'call/edges.js',
  'call/offered-edges.js',
  'run/edges.js',
  'agent/edges.js',
];

const INSTALLER = 'toolwright:edges';
const WHOLE = '?whole';
const EMPTY = 'export let edges; export function install(whole) { edges = whole; }';

/** A record's `data` is JSON inside a string, so its quotes may be escaped. */
const HAS_EDGE = /"tool\\*":\\*"|"kind\\*":\\*"(?:agent|interrupt)/;
const LOADS_UNSEEN_CODE = /\b(?:import|require)\(\s*(?!\s|(["'])[^"']*\1\s*[,)])/;

/** Gives a function that says what to add to the end of a file, which is nothing unless the file needs that code. */
export function leaveOutUnusedEdges(
  host: PluginBuild,
  directory: string,
): (path: string, code: string) => string {
  const { bundle, external = [], packages, plugins = [] } = host.initialOptions;
  // Tools could come from code that we are not shown.
  if (!bundle || external[0] || packages === 'external' || plugins.length > 1) return () => '';

  let found: Promise<string[]> | undefined;
  const edgeFiles = (): Promise<string[]> =>
    (found ??= host
      .resolve('toolwright', { kind: 'import-statement', resolveDir: directory })
      .then(({ path }) => (path ? EDGE_FILES.map((file) => join(dirname(path), file)) : [])));

  host.onLoad({ filter: /edges\.js$/, namespace: 'file' }, async ({ path, suffix }) =>
    suffix !== WHOLE && (await edgeFiles()).includes(path) ? { contents: EMPTY } : undefined,
  );
  host.onResolve({ filter: /^toolwright:edges$/ }, () => ({ path: 'edges', namespace: 'toolwright' }));
  host.onLoad({ filter: /^edges$/, namespace: 'toolwright' }, async () => ({
    resolveDir: directory,
    contents: (await edgeFiles())
      .map(
        (path, at) => `import { edges as whole${at} } from ${JSON.stringify(path + WHOLE)};
          import { install as install${at} } from ${JSON.stringify(path)};
          install${at}(whole${at});`,
      )
      .join('\n'),
  }));

  return (path, code) => {
    const needsEdges =
      (code.includes(COMPILED) && HAS_EDGE.test(code)) ||
      (!isInstalled(path) && LOADS_UNSEEN_CODE.test(code));
    // An `import` would turn a CommonJS file into a module, and esbuild takes `require` in both.
    return needsEdges
      ? `\n;${TYPESCRIPT_FILE.test(path) ? `import '${INSTALLER}'` : `require('${INSTALLER}')`};`
      : '';
  };
}
