import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, extname, relative, resolve } from 'node:path';
import type { BuildOptions, BuildResult, Loader, OnStartResult, PartialMessage, PluginBuild } from 'esbuild';
import { type Diagnostic, isError, positionOf, replaceFile } from '../../transformer/index.js';
import { manifestPath } from '../manifest-file.js';
import type { ToolwrightOptions } from '../options.js';
import { projectRoot } from '../project-root.js';
import { loaderFor, withInlineMap } from '../strip-types.js';
import { SOURCE_FILE, ToolBuild, type Transformed } from '../tool-build.js';
import { refuseMarkers } from '../uncompiled.js';
import { esbuildIsForBrowser } from './browser-build.js';
import { addTypesToInputs, isTsup, loadPastSwc, lowerBeforeSucrase } from './tsup.js';
import { leaveOutUnusedEdges } from './unused-edges.js';

export type { ToolwrightOptions };

/**
 * The Toolwright plugin for esbuild.
 * (Its type names none of esbuild's, so that it fits whichever version of esbuild is installed.)
 */
export default function toolwright(options: ToolwrightOptions = {}): {
  name: string;
  setup(build: object): void;
} {
  return { name: 'toolwright', setup: (host: PluginBuild) => setUp(host, options) };
}

function setUp(host: PluginBuild, options: ToolwrightOptions): void {
  const { absWorkingDir: directory = process.cwd(), tsconfig, outdir, outfile, write } = host.initialOptions;
  const output = outdir ?? (outfile && dirname(outfile));
  const manifest = output ? options.manifest : false;
  const settings = { ...options, manifest, tsconfig: options.tsconfig ?? tsconfig };
  const build = new ToolBuild(projectRoot(directory, settings, host.initialOptions.entryPoints), settings);
  const messages = (): OnStartResult => {
    const news = build.takeDiagnostics();
    const convert = (one: Diagnostic): PartialMessage => messageOf(one, realpathSync(directory));
    return {
      errors: news.filter(isError).map(convert),
      warnings: news.filter((one) => !isError(one)).map(convert),
    };
  };
  const contents = new WeakMap<Transformed, string>();
  let hasTools = false;
  const offered = new Set<string>();
  // Only the metafile tells of a file that an earlier plugin has loaded.
  const followsOthers = host.initialOptions.plugins?.[0]?.name !== 'toolwright';
  if (followsOthers) host.initialOptions.metafile = true;
  if (isTsup(host.initialOptions)) loadPastSwc(host, build, messages);
  lowerBeforeSucrase(host.initialOptions);
  const edgesFor = leaveOutUnusedEdges(host, build.directory);

  host.onStart(() => {
    hasTools = false;
    offered.clear();
    build.start();
    const { stdin } = host.initialOptions;
    if (typeof stdin?.contents === 'string') refuseMarkers('stdin', stdin.contents);
    return messages();
  });
  host.onLoad({ filter: SOURCE_FILE, namespace: 'file' }, ({ path, with: attributes }) => {
    offered.add(path);
    const loader = loaderOf(path, host.initialOptions);
    if (!/^[jt]sx?$/.test(loader) || attributes?.type) return undefined;
    const text = readFileSync(path, 'utf8');
    const result = build.transform(path, text);
    // Only a callback for a file can add files to watch.
    const common = { ...messages(), watchFiles: build.takeWatchFiles() };
    if (result?.kind !== 'edited') {
      const ending = edgesFor(path, text);
      return ending ? { ...common, contents: text + ending, loader } : common;
    }
    hasTools = true;
    if (!contents.has(result))
      contents.set(result, host.initialOptions.sourcemap ? withInlineMap(path, result) : result.code);
    return { ...common, contents: contents.get(result)! + edgesFor(path, result.code), loader };
  });
  host.onEnd((result) => {
    if (result.errors.length > 0) return undefined;
    const inputs = followsOthers ? Object.keys(result.metafile?.inputs ?? {}) : [];
    const taken = inputs.filter((name) => {
      const path = resolve(realpathSync(directory), name);
      if (offered.has(path) || !SOURCE_FILE.test(path) || !existsSync(path)) return false;
      const kind = build.transform(path, readFileSync(path, 'utf8'))?.kind;
      return kind === 'edited' || kind === 'failed';
    });
    if (taken.length > 0) return { errors: taken.map(takenByAnother) };
    build.finish();
    if (isTsup(host.initialOptions) && result.metafile) addTypesToInputs(result.metafile, build, directory);
    const isForBrowser = esbuildIsForBrowser(host.initialOptions, hasTools);
    const path = output && manifestPath(options, resolve(directory, output), isForBrowser);
    if (path && write === false) addOutputFile(result, path, build.compilation.manifestText);
    else if (path) replaceFile(path, build.compilation.manifestText);
    return undefined;
  });
  host.onDispose(() => build.close());
}

function takenByAnother(file: string): PartialMessage {
  return {
    text:
      `The tools in ${file} were not compiled, because another plugin loaded the file, and esbuild lets only one do so. ` +
      'List toolwright() before that plugin.',
  };
}

function loaderOf(path: string, { loader = {} }: BuildOptions): Loader {
  const chosen = Object.keys(loader)
    .filter((ending) => path.endsWith(ending) && loader[ending] !== 'default')
    .sort((a, b) => b.length - a.length)[0];
  return chosen ? loader[chosen]! : loaderFor(extname(path));
}

function addOutputFile({ outputFiles }: BuildResult, path: string, text: string): void {
  const hash = createHash('sha256').update(text).digest('base64').slice(0, 11);
  outputFiles?.push({ path, text, contents: new TextEncoder().encode(text), hash });
}

function messageOf({ code, message, fix, location }: Diagnostic, directory: string): PartialMessage {
  const { line, column, lineText, length } = positionOf(location);
  // esbuild counts columns in bytes, from 0.
  const bytes = (from: number, to: number): number => Buffer.byteLength(lineText.slice(from, to));
  return {
    text: `${code}: ${message} ${fix}`,
    location: {
      file: relative(directory, location.source.path),
      line,
      column: bytes(0, column - 1),
      length: bytes(column - 1, column - 1 + length),
      lineText,
    },
  };
}
