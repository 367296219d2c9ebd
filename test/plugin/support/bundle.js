// Builds src/main.ts of the current directory into dist/main.js, as a user's script would.
// Usage: node bundle.js HOST '{ "watch", "minify", "cache", "decorators", "plugin" }'. Prints a line of JSON at the end of each run.

import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { resolve } from 'node:path';

const [host, settings = '{}'] = process.argv.slice(2);
const { watch = false, minify = false, cache, decorators, plugin: options } = JSON.parse(settings);
const toolwright = (await import(`toolwright/${host}`)).default;
const input = resolve('src/main.ts');
const external = ['toolwright', 'toolwright-runtime'];
const alias = { '@domain': resolve('src/domain') };

const children = [];
subscribe('child_process', ({ process: child }) => children.push(child));

let warnings = [];
function ended(errors) {
  console.log(JSON.stringify({ errors, warnings }));
  warnings = [];
}

// Rolldown warns of a slow plugin, which on a loaded machine is any.
const onwarn = (log) =>
  log.code === 'PLUGIN_TIMINGS' ||
  warnings.push(`${log.loc?.file}:${log.loc?.line}:${log.loc?.column + 1} ${log.message}`);

function follow(watcher) {
  watcher.on('event', async ({ code, error, result }) => {
    if (code === 'ERROR') ended([error.message]);
    if (code === 'BUNDLE_END') ended([]);
    await result?.close();
  });
  return () => watcher.close();
}

async function likeRollup(build, watcher, config) {
  const output = { dir: 'dist', sourcemap: true, ...config.output };
  const all = { input, external, onwarn, ...config, output };
  if (watch) return follow(watcher(all));
  const bundle = await build(all);
  await bundle.write(output);
  await bundle.close();
  ended([]);
}

function likeWebpack(webpack, use) {
  const compiler = webpack({
    mode: minify ? 'production' : 'development',
    ...(cache && { cache }),
    entry: input,
    target: 'node20',
    devtool: 'source-map',
    experiments: { outputModule: true },
    output: { filename: 'main.js', module: true, library: { type: 'module' }, clean: true },
    externals: Object.fromEntries(external.map((name) => [name, `module ${name}`])),
    resolve: { alias, extensionAlias: { '.js': ['.ts', '.tsx', '.js'], '.mjs': ['.mts'] } },
    module: { rules: [{ test: /\.m?tsx?$/, ...use }] },
    plugins: [toolwright(options)],
  });
  const done = (error, stats) => {
    if (error) throw error;
    const json = stats.toJson({ all: false, errors: true, warnings: true });
    warnings = json.warnings.map(({ message }) => message);
    ended(json.errors.map(({ message }) => message));
  };
  if (!watch) return compiler.run((error, stats) => compiler.close(() => done(error, stats)));
  const watching = compiler.watch({}, done);
  return () => new Promise((closed) => watching.close(closed));
}

const HOSTS = {
  async esbuild() {
    const esbuild = await import('esbuild');
    const text = ({ location, text }) =>
      `${location?.file}:${location?.line}:${location?.column + 1} ${text}`;
    const report = (result) => {
      warnings = result.warnings.map(text);
      ended(result.errors.map(text));
    };
    const config = {
      entryPoints: [input],
      outdir: 'dist',
      bundle: true,
      alias,
      format: 'esm',
      target: 'node20',
      external,
      sourcemap: true,
      minify,
      logLevel: 'silent',
      plugins: [toolwright(options), { name: 'report', setup: (build) => build.onEnd(report) }],
    };
    if (!watch) return esbuild.build(config).catch(() => {});
    const context = await esbuild.context(config);
    await context.watch();
    return () => context.dispose();
  },
  async vite() {
    const result = await (
      await import('vite')
    ).build({
      logLevel: 'silent',
      resolve: { alias },
      plugins: [toolwright(options)],
      build: {
        ssr: input,
        sourcemap: true,
        minify,
        watch: watch ? {} : null,
        rolldownOptions: { external, onwarn },
      },
    });
    return watch ? follow(result) : ended([]);
  },
  async rollup() {
    const { rollup, watch: watcher } = await import('rollup');
    const { default: esbuild } = await import('rollup-plugin-esbuild');
    const { sourceAt } = await import('../../../dist/plugin/sources.js');
    const { realpathSync } = await import('node:fs');
    const resolveId = (id, importer = '') => {
      const path = id.startsWith('.') ? resolve(importer, '..', id) : id.replace('@domain', alias['@domain']);
      return realpathSync(sourceAt(path) ?? resolve('node_modules', id, 'index.ts'));
    };
    const strip = esbuild({ target: 'node20', minify, include: /\.m?tsx?$/, loaders: { '.mts': 'ts' } });
    // Last in the list, which must not matter.
    return likeRollup(rollup, watcher, {
      plugins: [{ name: 'resolve', resolveId }, strip, toolwright(options)],
    });
  },
  async rolldown() {
    const { rolldown, watch: watcher } = await import('rolldown');
    return likeRollup(rolldown, watcher, {
      resolve: { alias },
      output: { minify },
      plugins: [toolwright(options)],
    });
  },
  async webpack() {
    const loader = new URL(import.meta.resolve('esbuild-loader')).pathname;
    return likeWebpack((await import('webpack')).default, {
      loader: decodeURIComponent(loader),
      options: { target: 'node20' },
    });
  },
  async rspack() {
    const transform =
      decorators === 'standard'
        ? { decoratorVersion: '2023-11', legacyDecorator: false }
        : { legacyDecorator: true };
    const jsc = { target: 'es2022', parser: { decorators: true }, transform };
    return likeWebpack((await import('@rspack/core')).rspack, {
      loader: 'builtin:swc-loader',
      options: { detectSyntax: 'auto', jsc },
    });
  },
};

const stop = await HOSTS[host]().catch((error) => ended([error.message]));
if (watch) {
  await once(process.stdin.resume(), 'end');
  await stop();
}
// A compiler that was left running now keeps this process from ending.
process.once('beforeExit', () => {
  for (const child of children) if (!/esbuild(?:\.exe)?$/.test(child.spawnfile)) child.ref();
});
