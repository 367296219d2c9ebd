import { join } from 'node:path';
import { build } from 'esbuild';
import toolwright from '../../dist/plugin/bundlers/esbuild.js';
import { generate, write } from './generate.js';
import { runOnce, worker } from './measure.js';

/** Bundles a program with all it imports, which is every contender's fastest way to start. Gives its path. */
export async function bundle(root, name, source, options = {}) {
  const outfile = join(root, `out/${name}.js`);
  write(join(root, `${name}.js`), source);
  await build({
    absWorkingDir: root,
    entryPoints: [`${name}.js`],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    minify: true,
    ...options,
  });
  return outfile;
}

export function ours(name, count, source, options) {
  return bundle(generate('toolwright', count), name, `import tools from './src/index.js';\n${source}`, {
    plugins: [toolwright()],
    ...options,
  });
}

export function typia(name, count, source) {
  const root = generate('typia', count);
  runOnce([worker('build-typia'), root]);
  return bundle(root, name, `import tools from './dist/index.js';\n${source}`);
}

export function zod(name, count, source, options) {
  return bundle(generate('zod', count), name, `import tools from './src/index.js';\n${source}`, options);
}
